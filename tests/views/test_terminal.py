import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from paperpace.status import LiveResult
from paperpace.views.terminal.scoreboard import scoreboard
from paperpace.views.wording import FLAGS, STREAM_FLAGS, percent
from paperpace_strategies.evaluation.summary import Flag, StreamFlag
from parts.markets import status


def printed(summary, width=200, title="title"):
    console = Console(width=width)
    with console.capture() as capture:
        console.print(scoreboard(title, summary))
    return capture.get()


def changed(summary, **online):
    strategies = summary.strategies | {
        "online": summary.strategies["online"].model_copy(update=online)
    }
    return summary.model_copy(update={"strategies": strategies})


@pytest.mark.parametrize("width", [50, 60, 70, 80])
def test_a_narrow_terminal_breaks_no_word_and_loses_none(width):
    assert {*printed(status(900), width).split()} == {*printed(status(900)).split()}


def test_it_gives_the_conclusion_and_the_pace_and_no_identifier_or_unasked_twin():
    summary = status(900)
    text = printed(summary)
    assert summary.conclusion in " ".join(text.split())
    assert all(f"{memory.advantage:+.4f}" in text for memory in summary.asked["auto"].pace.memories)
    assert "5 bps a side" in text
    assert "_" not in text


def test_a_forecast_is_shown_on_the_side_of_the_threshold_that_it_is_on():
    out, long = (
        printed(changed(status(), probability=p, position=q)) for p, q in ((0.54999, 0), (0.55, 1))
    )
    assert ["online", "54.9%", "out"] in [line.split() for line in out.splitlines()]
    assert ["online", "55.0%", "long"] in [line.split() for line in long.splitlines()]


@pytest.mark.parametrize(("low", "finding"), [(-0.01, "up, could be luck"), (0.01, "a profit")])
def test_the_forward_account_has_a_scoreboard_that_needs_a_low_above_zero(low, finding):
    account = {"position": -1, "entry_price": 3012.5, "turnover": 3, "net_log_return": 0.05}
    costs = {"fees": 0.0015, "funding": -0.0002, "slippage_bps": 1.2, "missed_fills": 2}
    profit = {"total": 0.05, "low": low, "high": 0.1}
    live = LiveResult(scored=7, log_loss=0.7, profit=profit, **account, **costs)

    text = printed(status().model_copy(update={"live": {"online": live}}))

    row = " ".join(text.partition("Since it went live")[2].splitlines()[2].split())
    assert row.startswith(f"online {finding} +5.13%")
    assert row.endswith("short from 3,012.5 - 0 (2 missed) 0.15% (0.02% funding received) 1.2 bps")


def test_every_flag_is_explained():
    text = printed(changed(status(900), flags=tuple(Flag)))
    assert all(f"online {FLAGS[flag]}." in text for flag in Flag)
    assert {*STREAM_FLAGS} == {*StreamFlag}


def test_escapes_and_markup_in_stored_text_stay_text():
    odd = "\x1b]0;x\x07\x9b2J[red]"
    summary = changed(status(900), error=odd)
    summary.strategies[odd] = summary.strategies["fixed"]
    text = printed(summary, title=odd)
    assert text.replace("\n", "").isprintable()
    assert text.count(r"\x1b]0;x\x07\x9b2J[red]") >= 3


@given(st.floats(-5000, 5000))
def test_a_return_reads_back_as_what_it_was_and_never_as_a_total_loss(log_return):
    shown = percent(log_return).replace(",", "")
    if shown.startswith("x"):
        digits, power = shown[1:].split("e")
        read = math.log(float(digits)) + int(power) * math.log(10)
    else:
        read = math.log1p(float(shown[:-1]) / 100)
    assert read == pytest.approx(log_return, abs=0.06)
