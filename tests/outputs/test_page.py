import gzip
import json
import pickle
import subprocess
import sys
from contextlib import AsyncExitStack

import aiohttp
import pytest

from paperpace.config.settings import HttpSettings
from paperpace.health import ErrorKind
from paperpace.outputs.http import serving
from paperpace.outputs.page.jobs import Job, draw
from paperpace.status import Board, State, Status
from paperpace.stream import Stream
from paperpace.views.html.overview import OverviewQuery, overview
from paperpace_strategies.evaluation.summary import Interval, StreamFlag
from paperpace_strategies.plan.plan import Plan
from parts.browser import CUT_OFF, PHONE, drag, drawn, figure, overflows, readout, visiting
from parts.figures import cells, text
from parts.firefox import firefox
from parts.journal import STREAM, session
from parts.machine import until
from parts.markets import market, status
from parts.process import running

ODD = Stream("binance", """<b>A&amp;B</b> "#?+'""", "1m")
REFUSED = ["net::ERR_"]
OUTAGE = {"error": "no route", "error_kind": ErrorKind.UNREACHABLE}


async def take(board, bars, stream=ODD):
    summary = await session(board.data_dir, bars, stream=stream)
    board.post(Status(**vars(summary), state="live", error=None, publish_delay_seconds=None))


def board_of(*statuses):
    return Board({status.stream: status for status in statuses})


def copies(count, **changes):
    usual = status()
    return [usual.model_copy(update={"symbol": f"C{i}/USDT"} | changes) for i in range(count)]


async def test_a_page_left_open_follows_its_stream_and_keeps_what_the_reader_chose(tmp_path):
    board, bars = Board(data_dir=tmp_path), market(900)
    await take(board, bars[:800])
    async with AsyncExitStack() as daemon:
        url = await daemon.enter_async_context(serving(HttpSettings(port=0), board))
        async with visiting(url, tolerated=REFUSED) as page:
            await page.get_by_text("Run again from 10 starts").wait_for()
            await drawn(page)
            chart = figure(page, "Turnover")
            await drag(chart, 0.3, 0.6)

            async def view():
                ticks = await chart.locator(".x.tick").all_text_contents()
                return ticks, await readout(chart), await chart.is_visible()

            zoomed, drawing = (
                await view(),
                await chart.locator("line-chart").get_attribute("figure"),
            )

            board.post(status(symbol="ADDED"))
            await take(board, bars[800:])
            await page.get_by_text("574 bars scored;").wait_for()
            changed = "(chart, old) => chart.getAttribute('figure') !== old"
            await until(lambda: chart.locator("line-chart").evaluate(changed, drawing))
            assert await page.locator(".subject b").text_content() == str(ODD)
            assert await page.get_by_role("link", name="All streams").count() == 1
            assert await view() == zoomed

            board.post(board.statuses[ODD].model_copy(update=OUTAGE))
            outage = page.get_by_text("binance has been unreachable")
            assert 0 <= (await outage.bounding_box())["y"] < 50 < await page.evaluate("scrollY")
            assert await page.locator(".subject .badge").text_content() == "retrying"

            await daemon.aclose()
            await page.get_by_text("The daemon is not answering").wait_for()
            async with serving(HttpSettings(port=int(url.rpartition(":")[2])), board):
                await page.get_by_text("The daemon is not answering").wait_for(state="detached")
                assert (await view())[0] == zoomed[0]


async def test_an_overview_of_2000_streams_puts_trouble_first_and_leads_to_each():
    board = board_of(*copies(1999), status(10, ODD.symbol, "warming_up"))
    async with serving(HttpSettings(port=0), board) as url, visiting(url, **PHONE) as page:
        links, box = page.locator("td a"), page.get_by_role("searchbox")
        assert "1,999 of 2,000 streams are live" in await page.locator("h1").text_content()
        assert (await links.count(), await links.first.text_content()) == (100, str(ODD))
        assert await overflows(page) == []

        await box.fill("c123 LIVE")
        await page.get_by_role("link", name="C7/USDT").focus()
        for symbol in "C1500/USDT", "C7/USDT":
            stalled = {"symbol": symbol, "state": State.STALLED, "error": "<i>timed out"}
            board.post(*copies(1, **stalled))
            await page.locator("tbody tr:first-child", has_text=symbol).wait_for()
            assert await page.locator(":focus").text_content() == "binance C7/USDT 1m"
        await box.press("Enter")
        await page.wait_for_url("**/?q=*")
        assert await links.count() == 11

        await page.go_back()
        await page.get_by_text("1 to 100 of 2,000").wait_for()
        assert await box.input_value() == ""
        await page.get_by_role("link", name="Next").click()
        await page.get_by_text("101 to 200 of 2,000").wait_for()
        await page.get_by_role("link", name="Stream", exact=True).click()
        await page.get_by_role("link", name="A&amp;B").click()
        await page.get_by_text("10 of the 326 bars").wait_for()


def listed(statuses, **asked):
    rows = cells(overview(statuses, OverviewQuery(**asked)))
    return "".join(stream.split()[1] for stream, heading in rows if heading == "Bars")


def winning(symbol, skill):
    usual = status(symbol=symbol)
    interval = Interval(advantage=skill, low=skill / 2, high=3 * skill / 2)
    auto = usual.strategies["auto"].model_copy(update={"vs_coin": interval})
    return usual.model_copy(
        update={"winner": "auto", "strategies": usual.strategies | {"auto": auto}}
    )


def test_the_overview_compares_streams_and_those_with_no_figures_come_last():
    statuses = [status(10, "A", "warming_up"), winning("B", 0.002), winning("C", 0.004)]
    assert [listed(statuses, sort=key) for key in ("skill", "-skill", "?")] == ["CBA", "BCA", "ABC"]
    row = cells(overview(statuses, OverviewQuery()))
    assert row["binance C 1m", "Winner"] == "auto"
    assert row["binance C 1m", "Skill"] == "+0.0040 ±0.0020"
    assert f"{statuses[2].strategies['auto'].pace.best_bars:,} bars" in row["binance C 1m", "Pace"]


@pytest.mark.parametrize(
    ("words", "found"),
    [("error", "A"), ("UNREACHABLE", "A"), ("thin", "B"), ("flat_market", "B"), ("auto", "C")],
)
def test_the_filter_finds_errors_flags_and_winners(words, found):
    flagged = copies(1, symbol="B", flags=(StreamFlag.FLAT_MARKET,))
    assert listed([*copies(1, symbol="A", **OUTAGE), *flagged, winning("C", 1)], q=words) == found


@pytest.mark.parametrize(
    ("path", "code", "words"),
    [
        ("/?exchange=binance&symbol=<i>&timeframe=1m", 404, "binance <i> 1mNo such stream"),
        ("/?exchange=binance&symbol=B&timeframe=1m", 200, "Nothing is scored yet"),
        ("/?symbol=eth/usdt:usdt", 200, "74 bars scored"),
        ("/?symbol=ethusdt", 200, "74 bars scored"),
        ("/?symbol=eht/usdt", 404, "Did you mean:binance ETH/USDT:USDT 1m"),
        ("/?symbol=B&timeframe=1h", 404, "Did you mean:binance B 1m"),
        ("/?exchange=Binance", 404, "Which stream?"),
        ("/?page=-1", 200, "binance B 1m"),
        ("/?page=99999999", 200, "binance B 1m"),
        ("/?q=nonesuch", 200, "No stream matches"),
        ("/page/jobs.py", 404, "Not Found"),
    ],
)
async def test_odd_addresses_get_plain_answers(path, code, words):
    board = board_of(status(symbol="ETH/USDT:USDT"), status(326, "B"))
    async with (
        serving(HttpSettings(port=0), board) as url,
        aiohttp.request("GET", url + path) as response,
    ):
        assert (response.status, words in text(await response.text())) == (code, True)


async def test_what_has_not_changed_is_not_sent_again():
    board = board_of(status(400))
    async with serving(HttpSettings(port=0), board) as url, aiohttp.ClientSession(url) as client:
        async with client.get("/page/status", headers={"Accept-Encoding": "identity"}) as first:
            assert "74 bars scored" in await first.text()
        for count, code in (400, 304), (401, 200):
            board.post(status(count))
            known = {"If-None-Match": first.headers["ETag"]}
            async with client.get("/page/status", headers=known) as again:
                assert again.status == code


async def test_the_demo_can_be_explored_in_firefox_and_still_stops_cleanly(tmp_path):
    chart = '[data-key="Equity after costs"]'
    async with running(tmp_path, "demo") as demo, firefox(tmp_path / "firefox") as browser:

        def words(selector):
            return browser.evaluate(f"document.querySelector('{selector}')?.textContent")

        await demo.until_all(lambda status: status["state"] == "live")
        (url,) = (line["url"] for line in demo.log if line["event"] == "started")
        await browser.visit(url, width=390)
        assert "Its prices are made up" in await words("main")
        await until(lambda: words('[data-key="Price and trades"] .place'))
        await until(lambda: words('[data-key="Weights over time"] .place'))
        assert await browser.evaluate(f"({CUT_OFF})()") == []

        span = f'{chart} .spans [aria-pressed="true"]'
        assert await words(span) == "All"
        await browser.drag(f"{chart} svg", 0.4, 0.5)
        assert await words(span) is None
        await browser.drag(f"{chart} .legend button")
        assert await browser.evaluate(f"document.querySelectorAll('{chart} .line').length") == 2
        await browser.drag('[data-key="Skill over time"] summary')
        assert await until(lambda: words('[data-key="Against a coin"] .place'))
        assert await demo.stop() == 0
    assert "cannot draw" not in demo.stderr


@pytest.mark.parametrize("named", [True, False])
async def test_reruns_use_a_plug_in_only_if_the_daemons_own_settings_name_it(tmp_path, named):
    plan = Plan(strategy={"mine": {"model": "parts.plug_ins:Saves"}})
    await session(tmp_path, market(400), plan=plan)
    own = pickle.loads(pickle.dumps(plan if named else Plan()))  # As a worker gets it.

    parts = json.loads(gzip.decompress(draw(Job.RERUNS, tmp_path, STREAM, own).body))

    assert (("mine", "Against a coin") in cells(parts["starts"])) == named
    assert "Weights over time" in parts["weights"]


def test_the_daemon_does_not_load_polars():
    code = "import sys, paperpace.live.service; print('polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
