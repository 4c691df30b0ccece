import re
import subprocess

import numpy as np
import polars as pl
import pytest
from rich.console import Console

import paperpace
from paperpace.views.terminal.sweep import sweep_findings
from paperpace.views.wording import percent
from parts.browser import PHONE, drawn, overflows, visiting
from parts.figures import cells, text
from parts.machine import program
from parts.markets import market

AWKWARD = "<b>[red]ETH</b> & co"


def echoing(echo, flat=0.0, count=8000):
    """Each bar repeats this much of the last bar's news."""
    random, bars = np.random.default_rng(3), market(count)
    news = random.normal(0, 0.01, count + 1)
    moves = (news[1:] + echo * news[:-1]) * (random.random(count) >= flat)
    bars["close"] = 100 * np.exp(moves.cumsum())
    bars["open"] = np.append(100, bars["close"][:-1])
    bars["high"] = np.maximum(bars["open"], bars["close"])
    bars["low"] = np.minimum(bars["open"], bars["close"])
    return pl.DataFrame(bars)


@pytest.fixture(scope="module")
def found():
    markets = {AWKWARD: echoing(0.27), "noise": echoing(0), "leak": echoing(1)}
    markets["thin"] = echoing(0, flat=0.5)
    grid = {"gated.learning_rate": [0.01, 0.04], "cost_bps": [0, 200]}
    found = paperpace.sweep(*markets.values(), grid=grid, strategies=["gated", "auto"])
    named = [m.model_copy(update={"name": n}) for m, n in zip(found.markets, markets, strict=True)]
    return found.model_copy(update={"markets": named})


def only(found, *numbers):
    markets = [found.markets[number] for number in numbers]
    return found.model_copy(update={"markets": markets, "overall": markets[0]})


def printed(found):
    console = Console(width=80)
    with console.capture() as capture:
        console.print(sweep_findings(found))
    return capture.get()


@pytest.mark.parametrize(
    ("number", "said"),
    [
        (0, "Learning from every bar beats a coin, "),
        (0, "beats a coin in 1"),
        (0, "The best memory of auto is"),
        (0, "At 0 bps a side, the advantage pays for "),
        (0, "At 200 bps a side, no advantage is shown to pay."),
        (1, "No strategy is shown to beat a coin in any run."),
        (2, "Too good to be true, in every run"),
        (2, "Suspect a feature that looks ahead"),
        (3, "No strategy is shown to beat a coin in any run."),
        (3, "This is a thin market"),
    ],
)
def test_a_market_gets_the_conclusion_that_it_has_earned(found, number, said):
    assert said in text(only(found, number).report())
    assert said in " ".join(printed(only(found, number)).split())


@pytest.mark.parametrize("number", [1, 2, 3])
def test_noise_a_leak_and_a_thin_market_get_no_pace_and_no_profit(found, number):
    assert not re.search("best memory|pays for|>pays<|_fixed", only(found, number).report())


def test_markets_are_compared_after_costs_and_a_leak_counts_for_nothing(found):
    shown = printed(found)
    free, dear = re.findall(r"auto after costs of \d+ bps a side\n(.*?)\n\n", shown, re.DOTALL)
    auto = found.markets[0].cells[0].summary.strategies["auto"]

    assert re.search(rf"{re.escape(AWKWARD)} +pays +1 of 1", free)
    assert percent(auto.net_log_return) in free
    assert f"{auto.break_even_bps:+.1f} bps" in free
    assert re.search("co +does not pay.*noise +no advantage.*leak +too good to", dear, re.DOTALL)
    assert re.search(r"\w+ beats a coin on 1 of 3 markets", shown)
    assert "leak is too good to be true, and is not counted." in shown
    assert "No clear answer, on 2 of 3 markets" in shown
    assert "auto beats a coin on only 1 of 3 markets: frame 1" in found.overall.fragile


def test_settings_are_mapped_against_the_coin_and_only_where_they_matter(found):
    report = only(found, 0).report()
    maps = dict(re.findall(r'<figure data-key="([^"]*) by setting">(.*?)</figure>', report))
    gated = [cell.summary.strategies["gated"] for cell in found.markets[0].cells]

    assert [*maps] == ["Skill of gated", "Net return of gated", "Net return of auto"]
    assert cells(maps["Skill of gated"]) == {
        ("gated", rate): f"{own.vs_coin.advantage:+.4f}"
        for rate, own in zip(("0.01", "0.04"), gated[::2], strict=True)
    }
    assert cells(maps["Net return of gated"])["0.04", "200"] == percent(gated[3].net_log_return)


@pytest.mark.parametrize(("count", "strategies"), [(326, None), (400, ["fixed"])])
def test_a_sweep_with_nothing_to_compare_still_has_a_report(count, strategies):
    found = paperpace.sweep(echoing(0)[:count], grid={"l2": [0, 1]}, strategies=strategies)
    assert "<h1>No clear answer, in every run</h1>" in found.report()
    assert "No clear answer, in every run" in printed(found)


def test_a_strategy_that_fails_at_one_setting_is_named():
    own = {"model": "parts.plug_ins:Breaks", "arguments": {"how": "nan", "after": 9999}}
    grid = {"own.arguments.after": [9999, 330]}
    found = paperpace.sweep(echoing(0)[:343], grid=grid, strategy={"own": own})
    assert "own failed at some settings" in text(found.report())


async def test_nothing_is_cut_off_on_a_phone_or_on_paper(found, tmp_path):
    (file := tmp_path / "sweep.html").write_text(found.report(), "utf-8")
    async with visiting(file.as_uri(), **PHONE) as page:
        await page.pdf(path=tmp_path / "sweep.pdf", format="A4")
        await drawn(page)
        assert await overflows(page) == []
        assert await page.locator("summary").first.text_content() == AWKWARD
        values = await page.locator("td").all_text_contents()

    command = [program("pdftotext"), "-raw", tmp_path / "sweep.pdf", "-"]
    paper = subprocess.check_output(command, text=True)  # noqa: ASYNC221
    assert {word for value in values for word in value.split()} <= {*paper.split()}
