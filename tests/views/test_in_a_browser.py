"""A report as a reader meets it: with a mouse, a finger or a keyboard, and on paper."""

import asyncio
import re
import subprocess
from datetime import datetime

import numpy as np
import pytest

from paperpace.bar_files import Series
from paperpace.research.replay import replay
from paperpace.times import DAY
from paperpace.views.html.report import report
from paperpace_strategies.plan.plan import Plan
from parts.browser import PHONE, drag, drawn, figure, overflows, point_at, readout, swipe, visiting
from parts.figures import cells
from parts.machine import program
from parts.markets import MINUTE, market

PERIOD = 15 * MINUTE
GROSS = "Equity before costs"


@pytest.fixture(scope="module")
def run():
    """Ten months of bars, and then ten weeks with none before the last three weeks."""
    bars = market(30_000, period=PERIOD, start=19_000 * DAY)
    bars["time"][-2000:] += 70 * DAY
    return replay(Series(bars, PERIOD), Plan())


@pytest.fixture(scope="module")
def saved(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(report("bars", run), "utf-8")
    return path


async def bar_read(chart):
    place, values = await readout(chart)
    minute = re.fullmatch(r"Bar of (.*) UTC", place)[1]
    return int(datetime.fromisoformat(f"{minute}Z").timestamp() * 1000), values


async def test_every_value_read_is_that_bars_at_any_zoom_and_in_any_time_zone(run, saved):
    exported = run.frame()

    async def checked(chart):
        time, values = await bar_read(chart)
        for name in run.summary.asked:
            true = np.exp(exported.filter(time=time, strategy=name)["gross_log_return"].item())
            assert float(values[name].replace(",", "")) == float(f"{true:.5g}")
        return time

    async with visiting(saved.as_uri(), timezone_id="Asia/Tokyo") as page:
        await drawn(page)
        chart, times = figure(page, GROSS), []
        for _ in range(3):
            for share in (0.2, 0.55):
                await point_at(chart, share)
                times.append(await checked(chart))
            await drag(chart, 0.3, 0.4)
        assert times[1] - times[0] > 50 * (times[5] - times[4]) > 0

        await chart.get_by_role("button", name="Day").click()
        await chart.locator("svg").press("Home")
        day = []
        for _ in range(97):
            day.append((await bar_read(chart))[0])
            await page.keyboard.press("ArrowRight")
        assert day == run.bars["time"][-97:].tolist()
        assert await checked(chart) == day[-1]
        await figure(page, "Drift").locator("svg").press("Home")
        assert (await bar_read(figure(page, "Drift")))[0] == day[0]


async def test_in_the_dark_gaps_break_lines_any_width_fits_and_a_name_is_singled_out(saved):
    async with visiting(saved.as_uri(), color_scheme="dark") as page:
        titles = await drawn(page)
        chart = figure(page, GROSS)
        assert titles[:2] == ["Skill by length of memory", "Weights over time"]
        assert "rolling: 240" in await figure(page, titles[0]).locator("svg").text_content()
        assert await chart.locator(".gap").count() == 1
        assert (await chart.locator(".line").first.get_attribute("d")).count("M") == 2
        colour = await chart.locator(".wide .line").evaluate("l => getComputedStyle(l).stroke")
        assert colour == "rgb(180, 189, 204)"

        for width in (1060, 940, 720, 600, 320):
            await page.set_viewport_size({"width": width, "height": 900})
            assert await overflows(page) == []

        await chart.get_by_role("button", name="online").click()
        others = page.locator(".legend button", has_text=re.compile("^(gated|auto)"))
        pressed = await others.evaluate_all("all => all.map(one => one.ariaPressed)")
        assert pressed == ["true", *["false"] * 16]  # The pace is auto's alone.
        assert await figure(page, "Turnover").locator(".line").count() == 1


async def test_a_phone_cuts_nothing_off_and_a_finger_chooses_a_range(run, saved):
    async with visiting(saved.as_uri(), **PHONE) as page:
        await drawn(page)
        chart = figure(page, GROSS)
        for span in ("All", "Month", "Week", "Day"):
            await chart.get_by_role("button", name=span).tap()
            assert await overflows(page) == []
            for labels in await page.locator("line-chart svg").evaluate_all(TICKS):
                assert len(labels) >= 2
                assert not any(overlap(a, b) for i, a in enumerate(labels) for b in labels[:i])
        await chart.locator("svg").tap()
        assert DAY / 4 < run.summary.last_bar - (await bar_read(chart))[0] < DAY
        await swipe(chart, 0.3, 0.6)
        assert run.summary.last_bar > (await bar_read(chart))[0]
        assert await chart.locator(".spans [aria-pressed=true]").count() == 0


TICKS = """all => all.flatMap(svg => ["x", "y"].map(axis =>
    [...svg.querySelectorAll(`.${axis}.tick`)].map(t => t.getBoundingClientRect().toJSON())))"""


def overlap(a, b):
    sides = (("left", "right"), ("top", "bottom"))
    return all(a[low] < b[high] and b[low] < a[high] for low, high in sides)


async def test_paper_gets_every_cell_and_every_chart_of_the_closed_sections_too(saved, tmp_path):
    async with visiting(saved.as_uri()) as page:
        await page.pdf(path=tmp_path / "report.pdf", format="A4")
        assert await page.locator("details[open]").count() == 0
        await drawn(page)
        legends = await page.locator(".legend data, .y.title, figure h3").all_text_contents()

    command = [program("pdftotext"), "-raw", tmp_path / "report.pdf", "-"]
    printed = "".join(
        (await asyncio.to_thread(subprocess.check_output, command, text=True)).split()
    )
    table = cells(saved.read_text("utf-8"))
    expected = {*table.values(), *(heading for _, heading in table), *legends}
    assert len(expected) > 150
    assert [text for text in expected if "".join(text.split()) not in printed] == []
