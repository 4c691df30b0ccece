import numpy as np

from paperpace.views.charts.figures import axis, chart, heat_map, level, line
from paperpace.views.charts.palette import pens
from paperpace.views.html.blocks import facts, grid, headline, named, section, table
from paperpace.views.html.document import document
from parts.browser import PHONE, drawn, overflows, visiting

ODD = """<b>A&amp;B</b> "%{y}" </script><!--"""


def saved(folder, name):
    pen = pens([name, "other"])
    lines = [line(n, range(3), [1, np.nan, i], pen[n]) for i, n in enumerate(pen)]
    text = document(
        name,
        headline(name, name, name),
        section(
            name,
            table([name] * 9, [[named(name, pen[name])] * 9]),
            facts({name: name}),
            grid(
                chart(name, name, lines, xaxis=axis(name), shapes=[level(1, name)]),
                heat_map(name, name, [[1, np.nan]], rows=[name], columns=["1", "2"]),
            ),
        ),
    )
    (folder / "report.html").write_text(text, "utf-8")
    return (folder / "report.html").as_uri()


async def test_names_stay_text_in_the_page_and_in_the_charts_and_fit_a_phone(tmp_path):
    async with visiting(saved(tmp_path, ODD), **PHONE) as page:
        assert await drawn(page) == [ODD, ODD]
        for place in ("h1", "td", "dd", ".legend button", ".xtitle", ".shape-label-text"):
            assert await page.locator(place).first.text_content() == ODD
        assert await page.locator(".ytick").last.text_content() == ODD.replace(
            " ", "", 1
        )  # Wrapped.
        assert await page.title() == f"{ODD} · paperpace"
        assert not await overflows(page)


async def test_charts_follow_the_theme_and_the_legend_singles_a_line_out(tmp_path):
    async with visiting(saved(tmp_path, "fixed")) as page:
        await drawn(page)
        await page.emulate_media(color_scheme="dark")
        await page.locator(".main-svg[style*='rgb(24, 28, 36)']").first.wait_for()

        lines = page.locator(".scatterlayer .trace")
        assert await lines.count() == 2
        await page.get_by_role("button", name="other").click()
        await lines.nth(1).wait_for(state="detached")
        assert await page.get_by_role("button", pressed=True).all_text_contents() == ["other"]


def test_a_strategy_keeps_its_pen_whatever_joins_it_and_no_two_share_one():
    many = pens([*"abcdefghijklmnopqrst", "gated"])
    assert many["gated"] == pens(["fixed", "online", "rolling", "gated"])["gated"]
    assert len(set(many.values())) == len(many)
