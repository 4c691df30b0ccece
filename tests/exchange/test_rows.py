import pytest

from paperpace.exchange.rows import on_grid, parse_rows
from parts.markets import MINUTE, market

GOOD = [60_000, 10.0, 12.0, 9.0, 11.0, 5.0]


@pytest.mark.parametrize(
    "row",
    [
        None,
        [None] * 6,
        [None, *GOOD[1:]],
        [0, None, *GOOD[2:]],
        [0, *GOOD[1:5]],
        [0, *GOOD[1:5], float("nan")],
        [0, *GOOD[1:5], "much"],
        [10**30, *GOOD[1:]],
        [0, 10, 8, 9, 11, 5],
    ],
)
def test_an_invalid_row_is_rejected_alone(row):
    bars, rejected = parse_rows([row, GOOD])
    assert (bars.tolist(), rejected) == ([tuple(GOOD)], 1)


def test_rows_are_sorted_and_repeats_collapse():
    bars, rejected = parse_rows([GOOD, [0, *GOOD[1:]], GOOD])
    assert (bars["time"].tolist(), rejected) == ([0, 60_000], 0)


def test_rows_that_disagree_are_both_rejected():
    bars, rejected = parse_rows([[0, *GOOD[1:]], GOOD, [*GOOD[:5], 6.0]])
    assert (bars["time"].tolist(), rejected) == ([0], 2)


def test_the_grid_is_that_of_most_bars_until_there_is_an_anchor():
    bars = market(4, start=7)
    bars["time"][0] = 3
    assert on_grid(bars, MINUTE, anchor=None).tolist() == bars[1:].tolist()
    assert on_grid(bars, MINUTE, anchor=3 + MINUTE).tolist() == bars[:1].tolist()
