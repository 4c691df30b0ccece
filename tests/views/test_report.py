import re

import pytest

from paperpace.bar_files import Series
from paperpace.research.replay import replay
from paperpace.times import format_time
from paperpace.views.html.report import report
from paperpace.views.html.robustness import start_points_at_once
from paperpace_strategies.plan.line_up import Plan
from parts.browser import PHONE, drawn, overflows, visiting
from parts.figures import figures, text, traces
from parts.journal import session
from parts.machine import shared
from parts.markets import MINUTE, REFERENCE, csv_text, market, rough_market
from parts.plans import start_points
from parts.process import paperpace


def reported(bars, **plan):
    return report("bars", replay(Series(bars, MINUTE), Plan(**plan)))


async def test_the_reference_report_opens_offline_with_its_conclusion_first(tmp_path):
    result = paperpace("replay", shared(REFERENCE), "--json", "--report", tmp_path / "out.html")

    async with visiting((tmp_path / "out.html").as_uri(), **PHONE) as page:
        titles = await drawn(page)
        conclusion = await page.locator("h1").text_content()
        findings = await page.locator(".findings").text_content()
        assert not await overflows(page)

    assert f'"conclusion": "{conclusion}"' in result.stdout
    assert "online and rolling are worse than the same model left frozen" in findings
    assert "no strategy made money" in findings
    assert re.search(r"10 different starts, \d gave this answer", findings)
    assert {
        *("gated vs fixed better than fixed", "gated vs coin", "Rolling log loss", "Calibration"),
        *("Drift", "Turnover", "Equity before costs", "Equity after costs", "Cost levels"),
        *("Against frozen, by month", "After a change of volatility"),
    } <= {*titles}


async def test_a_journals_report_marks_the_first_live_bar_in_utc_wherever_it_is_read(tmp_path):
    bars = rough_market(700)
    await session(tmp_path, bars[:600], *(bars[i : i + 1] for i in range(600, 700)))

    result = paperpace("report", "--data-dir", tmp_path, "-o", tmp_path / "out.html")

    assert (result.returncode, result.stdout) == (0, "")
    async with visiting((tmp_path / "out.html").as_uri(), timezone_id="Asia/Tokyo") as page:
        await drawn(page)
        chart = page.locator("figure", has_text="Turnover").locator(".js-plotly-plot")
        layout = await chart.evaluate("plot => plot.layout")
        shown = await page.locator("main").text_content()
    assert layout["shapes"][0]["x0"] == minute(bars["time"][600])
    assert layout["xaxis"]["range"] == [minute(bars["time"][326]), minute(bars["time"][-1])]
    assert "This is a thin market" in shown
    assert f"{(bars['time'][-1] - bars['time'][0]) // MINUTE + 1 - 700:,} in " in shown


def minute(time):
    return format_time(time)[:16].replace("T", " ")


def test_a_million_bars_take_under_8_mb():
    document = reported(market(1_000_000), experiment={"strategies": ["online"]})
    assert len(document.encode()) < 8_000_000


def test_many_strategies_take_under_8_mb_too():
    rates = {f"rate{i}": {"policy": "online", "learning_rate": i / 1000} for i in range(1, 27)}
    assert len(reported(market(326 + 4700), strategy=rates).encode()) < 8_000_000


@pytest.mark.parametrize(("after", "lines"), [(0, False), (400, True)])
def test_a_failed_strategy_is_named_and_its_lines_stop(after, lines):
    broken = {"model": "parts.plug_ins:Breaks", "arguments": {"how": "nan", "after": after}}
    document = reported(market(900), strategy={"mine": broken})

    turnover = traces(figures(document)["Turnover"])
    assert re.search(r"mine failed after \d+ bars: predict_proba_one", text(document))
    assert "10 failed" in text(document)
    assert ("mine" in turnover) == lines
    assert not lines or turnover["mine"]["x"][-1] < turnover["online"]["x"][-1]


def test_with_only_the_warm_up_it_says_that_nothing_is_scored():
    assert "Nothing is scored yet" in text(reported(market(326)))


async def test_a_journal_that_is_still_warming_up_says_so(tmp_path):
    await session(tmp_path, market(100))
    paperpace("report", "--data-dir", tmp_path, "-o", tmp_path / "out.html")
    assert "100 of the 326 bars" in text((tmp_path / "out.html").read_text("utf-8"))


async def test_a_journal_is_reported_on_where_its_plug_in_is_missing(tmp_path):
    plan = Plan(strategy={"mine": {"model": "parts.plug_ins:Saves"}})
    await session(tmp_path, market(500), plan=plan)

    paperpace("report", "--data-dir", tmp_path, "-o", tmp_path / "out.html")

    document = (tmp_path / "out.html").read_text("utf-8")
    assert "other starts: strategy mine cannot import parts.plug_ins" in text(document)
    assert "mine vs coin" in figures(document)


def test_start_points_on_threads_are_those_of_one_thread():
    run = replay(Series(market(3000), MINUTE), Plan())
    assert start_points_at_once(run) == start_points(run.bars, run.plan, run.period)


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
