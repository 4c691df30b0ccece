"""Debian's Chromium, which fails a test on any console error or any request to another place."""

from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from playwright.async_api import async_playwright

from parts.machine import program

DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
CUT_OFF = """() => [...document.querySelectorAll("main *")].flatMap((element) => {
    const box = element.getBoundingClientRect();
    const frame = (element.parentElement.closest("svg, figure, .table") ?? document.body)
        .getBoundingClientRect();
    const outside = box.width && (box.left < frame.left - 1 || box.right > frame.right + 1);
    const spills = element.matches("td, th") && element.scrollWidth > element.clientWidth + 1;
    return outside || spills ? [element.outerHTML.slice(0, 100)] : [];
})"""


@asynccontextmanager
async def visiting(url, tolerated=(), **device):
    """Open a page. Console messages that contain one of `tolerated` are let pass."""
    faults = []

    def on_message(message):
        if message.type in ("error", "warning") and not any(t in message.text for t in tolerated):
            faults.append(message.text)

    def on_request(request):
        if urlsplit(request.url)[:2] != urlsplit(url)[:2]:
            faults.append(f"asked for {request.url}")

    async with async_playwright() as playwright:
        path = program("chromium")
        browser = await playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        page = await browser.new_page(**DESKTOP | device)
        page.set_default_timeout(120_000)
        page.on("console", on_message)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", on_request)
        await page.goto(url)
        yield page
        await browser.close()
    assert faults == []


async def drawn(page):
    """Wait until there are charts, open every section, wait until all are drawn, and name them."""
    await page.locator("figure").first.wait_for(state="attached")
    await page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    await page.locator("line-chart:not([drawn])").last.wait_for(state="detached")
    return await page.locator("figure h3").all_text_contents()


async def overflows(page):
    """All that sticks out of its card or of the screen."""
    return await page.evaluate(CUT_OFF)


def figure(page, title):
    return page.locator(f'figure[data-key="{title}"]')


async def readout(chart):
    """The place that a chart's legend gives values for, and those values by name."""
    return await chart.evaluate("""chart => [
        chart.querySelector(".place").textContent,
        Object.fromEntries([...chart.querySelectorAll(".legend button")].map(
            (button) => [...button.children].map((part) => part.textContent))),
    ]""")


async def point_at(chart, share):
    """Move the mouse to a share of the way across a chart."""
    await chart.locator("svg").scroll_into_view_if_needed()
    box = await chart.locator("svg").bounding_box()
    await chart.page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)


async def drag(chart, first, last):
    await point_at(chart, first)
    await chart.page.mouse.down()
    await point_at(chart, last)
    await chart.page.mouse.up()


async def swipe(chart, first, last):
    """As `drag`, with a finger."""
    box = await chart.locator("svg").bounding_box()
    session = await chart.page.context.new_cdp_session(chart.page)
    for kind, shares in ("touchStart", [first]), ("touchMove", [last]), ("touchEnd", []):
        points = [{"x": box["x"] + s * box["width"], "y": box["y"] + 50} for s in shares]
        await session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
