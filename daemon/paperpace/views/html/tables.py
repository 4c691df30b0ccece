"""A scoreboard as HTML."""

from collections.abc import Callable, Mapping

from paperpace.views.charts.palette import line_styles
from paperpace.views.html.blocks import badge, named, note, table, with_aside
from paperpace.views.html.markup import Html, join
from paperpace.views.scoreboards import Cell, Scoreboard
from paperpace_strategies.evaluation.summary import Summary


def scoreboard_table(board: Scoreboard, label: Callable[[str], str] = str) -> Html | None:
    """`label` gives what stands for a row's name."""
    if not board.rows:
        return None
    rows = [[label(name), *map(_cell, cells)] for name, cells in board.rows.items()]
    words = 1 + sum(cell.tone is not None for cell in next(iter(board.rows.values())))
    key = note(board.key) if board.key else None
    return join(table([board.corner, *board.headings], rows, words), key)


def strategy_table(
    summary: Summary, board: Scoreboard, asides: Mapping[str, str] | None = None
) -> Html | None:
    """Each name has a sample of its line. `asides` go under the names."""
    styles, asides = line_styles(summary.asked), asides or {}
    return scoreboard_table(board, lambda n: with_aside(named(n, styles[n]), asides.get(n)))


def _cell(cell: Cell) -> Html:
    return with_aside(badge(cell.text, cell.tone) if cell.tone else cell.text, cell.aside)
