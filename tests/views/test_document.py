import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperpace.views.charts.figure import Axis, Figure, Guide, Line, chart
from paperpace.views.charts.palette import PLAIN, line_styles
from paperpace.views.html.blocks import facts, grid, headline, named, section, table
from paperpace.views.html.document import document
from paperpace.views.html.heat_map import heat_map
from parts.browser import PHONE, drawn, overflows, visiting
from parts.figures import figures, heat_maps

ODD = """<b>A&amp;B</b> "%{y}" </script><!--"""


async def test_names_stay_text_everywhere_and_many_of_them_fit_a_phone(tmp_path):
    styles = line_styles([ODD, *(f"{'long_' * 7}{i}" for i in range(11))])
    lines = [Line(name, [1, np.nan, i], styles[name]) for i, name in enumerate(styles)]
    blocks = section(
        ODD,
        table([ODD] * 9, [[named(ODD, styles[ODD])] * 9]),
        facts({ODD: ODD}),
        grid(
            chart(ODD, ODD, Figure(Axis(ODD), Axis(ODD), range(3), lines, [Guide(1, ODD)])),
            heat_map(ODD, ODD, [range(12)], rows=[ODD], columns=list(styles)),
        ),
    )
    (tmp_path / "odd.html").write_text(document(ODD, headline(ODD, ODD, ODD), blocks), "utf-8")

    async with visiting((tmp_path / "odd.html").as_uri(), **PHONE) as page:
        assert await drawn(page) == [ODD, ODD]
        for place in ("h1", "td", "dd", ".legend .named", ".x.title", ".y.title", ".label"):
            assert await page.locator(place).first.text_content() == ODD
        assert await page.title() == f"{ODD} · paperpace"
        assert await overflows(page) == []


@given(st.lists(st.floats(-1e6, 1e6) | st.just(np.nan), min_size=1), st.integers(0, 6))
def test_a_chart_holds_each_value_to_the_digits_that_it_shows(rest, digits):
    values = [1.0, *rest, 2.0]
    figure = Figure(Axis(), Axis(digits=digits), range(len(values) + 1), [Line("a", values, PLAIN)])

    held = figures(chart("title", "", figure))["title"]["lines"]["a"]["values"]

    np.testing.assert_allclose(held, [*values, np.nan], rtol=0, atol=0.51 * 10**-digits)


@pytest.mark.parametrize("values", [[1], [np.nan, np.nan], [np.nan, 1, np.nan]])
def test_a_chart_with_nothing_to_join_is_left_out(values):
    figure = Figure(Axis(), Axis(), range(len(values)), [Line("a", values, PLAIN)])
    assert chart("title", "", figure) is None


@given(st.integers(1, 23))
def test_a_heat_map_keeps_every_cell_however_it_is_wrapped(count):
    columns = [f"c{i}" for i in range(count)]
    markup = heat_map("title", "", [range(count), [np.nan] * count], rows="ab", columns=columns)
    assert heat_maps(markup)["title"] == {("b", column): None for column in columns} | {
        ("a", column): i for i, column in enumerate(columns)
    }


def test_a_strategy_keeps_its_style_whatever_joins_it_and_no_two_share_one():
    many = line_styles([*"abcdefghijklmnopqrst", "gated"])
    assert many["gated"] == line_styles(["fixed", "online", "rolling", "gated"])["gated"]
    assert len(set(many.values())) == len(many)
