"""Text and scoreboards for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from paperpace.views.scoreboards import Cell, Scoreboard
from paperpace.views.wording import Tone, printable

STYLES: dict[Tone | None, str] = {"good": "green", "bad": "red", "warn": "yellow"}
_ANY_WIDTH = 1000


def section(title: str, board: Scoreboard) -> Iterator[RenderableType]:
    if board.rows:
        yield from ("", _FoldedTable(title, board))
    if board.rows and board.key:
        yield text(board.key, "dim")


def text(words: str, style: str = "") -> Text:
    """Neither rich's markup nor a terminal's escapes have any effect in it."""
    return Text(printable(words), style)


@dataclass
class _FoldedTable:
    """Columns that do not fit the terminal go on in another table, so that no word is broken."""

    title: str
    board: Scoreboard

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        def fits(columns: range) -> bool:
            size = console.measure(self._of(columns), options=options.update_width(_ANY_WIDTH))
            return size.maximum <= options.max_width

        yield text(self.title, "bold")
        left = range(len(self.board.headings))
        while left:
            count = next((n for n in range(len(left), 1, -1) if fits(left[:n])), 1)
            yield self._of(left[:count])
            left = left[count:]

    def _of(self, columns: Sequence[int]) -> Table:
        table = Table(box=None, pad_edge=False, header_style="dim")
        table.add_column(self.board.corner, overflow="fold")
        first = next(iter(self.board.rows.values()))
        for i in columns:
            table.add_column(self.board.headings[i], justify="left" if first[i].tone else "right")
        for name, cells in self.board.rows.items():
            table.add_row(text(name), *(_cell(cells[i]) for i in columns))
        return table


def _cell(cell: Cell) -> Text:
    main = text(cell.text, STYLES.get(cell.tone, ""))
    return main.append(text(f" {cell.aside}", "dim")) if cell.aside else main
