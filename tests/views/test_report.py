"""What a report says, on markets whose truth is known."""

import re

import numpy as np
import pytest

from paperpace.bar_files import Series
from paperpace.demo.synthetic import echo_market
from paperpace.research.replay import replay
from paperpace.research.start_points import start_points
from paperpace.views.html import starts
from paperpace.views.html.report import report
from paperpace.views.wording import format_minute
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.trading.facts import Facts, Fill
from parts.figures import cells, figures, text
from parts.journal import command, session, stored_run
from parts.machine import shared
from parts.markets import MINUTE, REFERENCE, START, csv_text, market, rough_market
from parts.process import paperpace


def reported(bars, **plan):
    return report("bars", replay(Series(bars, MINUTE), Plan(**plan)))


def echoing(strength, count=6000):
    return echo_market(np.full(count, strength), period=MINUTE, start=START, seed=1).bars


def headline(document):
    return text(re.search("<h1.*?</h1>", document)[0])


def findings(document, section):
    found = cells(
        document.partition(f'data-key="{section}"')[2].partition("</table>")[0] + "</table>"
    )
    return {
        name.split()[0]: cell for (name, heading), cell in found.items() if heading == "Finding"
    }


def test_the_reference_year_answers_the_questions_in_order(tmp_path):
    command("replay", shared(REFERENCE), "--report", tmp_path / "out.html")
    document = (tmp_path / "out.html").read_text("utf-8")

    assert headline(document) == "auto forecasts better than a coin."
    assert re.findall("<h2>(.*?)</h2>", document)[:3] == [
        "Does anything beat a coin?",
        "How fast should it learn?",
        "Does it pay?",
    ]
    assert findings(document, "Does anything beat a coin?") == {
        **dict.fromkeys(["fixed", "online", "rolling", "gated"], "worse than a coin"),
        "auto": "better than a coin",
    }
    assert findings(document, "Does it pay?")["gated"] == "a loss"
    assert cells(document)["gated", "After costs"].startswith("-98.0%")
    assert "Run again from 10 starts, auto beat a coin in 10." in text(document)
    assert 'class="notice' not in document
    assert len(figures(document)["Price"]["xs"]) == 33_333


def test_noise_earns_no_praise():
    document = reported(echoing(0))
    assert 'class="badge good"' not in document
    assert "so the best of them may be luck" in text(document)
    assert "nothing beat a coin in 10" in text(document)


def test_a_leak_replaces_the_headline_and_earns_no_praise():
    document = reported(echoing(0.9), experiment={"cost_bps": 0})
    assert headline(document).startswith("This is too good to be true")
    assert findings(document, "Does it pay?")["online"] == "too good to trust"
    assert not re.search('class="(badge|square) good"', document)


def test_a_gain_on_two_bars_is_no_profit_and_the_top_says_how_few_they_are():
    run = replay(Series(market(328, seed=1), MINUTE), Plan(experiment={"cost_bps": 0}))
    document = report("bars", run)
    assert max(strategy.net_log_return for strategy in run.summary.asked.values()) > 0
    assert "up, could be luck" in findings(document, "Does it pay?").values()
    assert 'class="badge good"' not in document
    assert "With only 2 bars scored" in text(document.partition("<h2>")[0])


def test_a_thin_market_with_gaps_says_so_at_the_top_and_its_columns_agree():
    run = replay(Series(rough_market(3000), MINUTE), Plan())
    document = report("bars", run)

    top, table = text(document.partition("<h2>")[0]), cells(document)
    missing = run.summary.gaps / (run.summary.gaps + 3000)
    assert f"{missing:.0%} of the bars in this span are missing" in top
    assert "This is a thin market" in top
    for name in (name for name, heading in table if heading == "Log loss"):
        skill = float(table[name, "Skill"].split()[0])
        assert float(table[name, "Log loss"]) + skill == pytest.approx(np.log(2), abs=0.00011)


def test_heikin_ashi_bars_are_named_before_there_are_enough_to_be_too_good():
    bars = market(330)
    for t in range(1, len(bars)):
        bars["open"][t] = (bars["open"][t - 1] + bars["close"][t - 1]) / 2
    assert "Heikin-Ashi" in text(reported(bars).partition("<h2>")[0])


def test_a_short_through_a_doubling_loses_everything():
    bars = market(340)
    for price in ("high", "close"):
        bars[price][-1] *= 3
    table = cells(reported(bars, experiment={"long_threshold": 1, "short_threshold": 1}))
    assert table["online", "After costs"] == table["online", "Before costs"] == "-100%"


def test_a_twin_that_fails_as_its_strategy_does_is_not_named_again():
    broken = {"model": "parts.plug_ins:Breaks", "arguments": {"how": "words", "after": 0}}
    assert re.findall(
        r"(\w+) failed after", text(reported(market(340), strategy={"mine": broken}))
    ) == ["mine"]


def test_the_count_of_starts_is_of_those_in_which_the_headline_holds(monkeypatch):
    run = replay(Series(echoing(0.25), MINUTE), Plan())
    noise = start_points(replay(Series(echoing(0), MINUTE), Plan()))
    monkeypatch.setattr(starts, "start_points", lambda *_: [*start_points(run)[:4], *noise[4:]])

    said = text(report("bars", run))

    assert f"{run.summary.winner} beat a coin in 4." in said
    assert "better than a coin in 4 of 10; cannot tell in 6" in said


def test_starts_use_only_the_first_bars_of_a_very_long_run_and_say_so(monkeypatch):
    monkeypatch.setattr(starts, "MOST_BARS", 1000)
    assert "on the first 1,000 bars" in text(reported(market(2000)))


def test_a_twin_that_nobody_asked_for_stays_out_and_a_rival_is_named():
    mine = {"model": "bayes", "against": "online"}
    document = reported(market(900), strategy={"mine": mine})
    assert "_fixed" not in text(document.partition("What this rests on")[0])
    assert "mine is not shown to forecast better or worse than online." in text(document)


@pytest.mark.parametrize(("bars", "more"), [(40_000, 1), (12_000, 15), (400_000, 0)])
def test_a_report_is_under_8_mb_however_many_bars_and_strategies(monkeypatch, bars, more):
    monkeypatch.setattr(starts, "MOST_BARS", 1000)
    rates = {f"rate{i}": {"policy": "online", "learning_rate": (i + 1) / 1000} for i in range(more)}
    assert len(reported(market(bars), strategy=rates).encode()) < 8_000_000


@pytest.mark.parametrize(("after", "lines"), [(0, False), (400, True)])
def test_a_failed_strategy_is_named_and_its_lines_stop_and_no_argument_is_shown(after, lines):
    broken = {"model": "parts.plug_ins:Breaks", "arguments": {"how": "words", "after": after}}
    document = reported(market(900), strategy={"mine": broken})

    turnover = figures(document)["Turnover"]["lines"]
    assert re.search(r"mine failed after \d+ bars: predict_proba_one", text(document))
    assert findings(document, "Does anything beat a coin?")["mine"] == "failed"
    assert "failed in 10 of 10" in text(document)
    assert "words" not in text(document)
    assert ("mine" in turnover) == lines
    assert not lines or np.isnan(turnover["mine"]["values"][-1])


def test_with_only_the_warm_up_it_says_that_nothing_is_scored():
    assert headline(reported(market(326))) == "Nothing is scored yet"


async def test_a_journal_that_is_still_warming_up_says_so(tmp_path):
    await session(tmp_path, market(100))
    command("report", "--data-dir", tmp_path, "-o", tmp_path / "out.html")
    assert "100 of the 326 bars" in text((tmp_path / "out.html").read_text("utf-8"))


async def test_a_journals_report_marks_the_first_live_bar(tmp_path):
    bars = market(620)
    await session(tmp_path, bars[:600], *(bars[i : i + 1] for i in range(600, 620)))

    command("report", "--data-dir", tmp_path, "-o", tmp_path / "out.html")

    document = (tmp_path / "out.html").read_text("utf-8")
    assert [mark["at"] for mark in figures(document)["Turnover"]["marks"]] == [bars["time"][600]]
    assert "20 bars had a forecast before closing" in text(document)


async def test_forward_trades_stand_at_the_close_that_led_to_them_and_are_listed(tmp_path):
    bars = market(620)
    closed = (bars["time"] + MINUTE + 2500).tolist()
    fills = [
        Fill(closed[599], "online", 0, 1, 99.5, 100.25, 5),
        Fill(closed[619], "online", 1, -1, 101.125, 102, 5),
    ]
    await session(tmp_path, bars[:600], Facts(fills[:1]), bars[600:], Facts(fills[1:]))

    document = report("stream", stored_run(tmp_path))

    chart = figures(document)["Price and trades"]
    trades = chart["lines"]["online"]
    shown = ~np.isnan(trades["sides"])
    assert chart["xs"][shown].tolist() == bars["time"][[599, 619]].tolist()
    assert trades["sides"][shown].tolist() == [1, -1]
    assert np.exp(trades["values"][shown]) == pytest.approx([100.25, 101.125])
    assert f"{format_minute(closed[619])}sold at 101.125 (long to short)" in text(document)
    assert cells(document)["online", "Position"] == "short from 101.125"


async def test_a_report_runs_no_code_that_only_the_journal_names(tmp_path, monkeypatch):
    plan = Plan(strategy={"mine": {"model": "parts.plug_ins:Spy"}})
    await session(tmp_path, market(500), plan=plan)
    monkeypatch.setattr("parts.plug_ins.Spy.calls", calls := [])

    command("report", "--data-dir", tmp_path, "-o", tmp_path / "out.html")

    document = (tmp_path / "out.html").read_text("utf-8")
    assert "that your settings do not name" in text(document)
    assert "mine" in figures(document)["Against a coin"]["lines"]
    assert calls == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("other.csv", "must end in .html"),
        ("link.html", "one of the inputs"),
        ("nowhere/out.html", "there is no folder"),
    ],
)
def test_a_bad_destination_is_refused_before_the_work_and_nothing_is_lost(tmp_path, name, cause):
    bars = csv_text(market(400))
    for file in ("bars.csv", "other.csv"):
        (tmp_path / file).write_text(bars)
    (tmp_path / "link.html").symlink_to(tmp_path / "bars.csv")

    result = paperpace("replay", "--report", tmp_path / name, tmp_path / "bars.csv")

    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout, cause in line) == (2, "", True)
    assert {file.read_text() for file in tmp_path.iterdir()} == {bars}
