import pytest
from rich.console import Console

from paperpace.views.terminal.scoreboard import scoreboard
from paperpace_strategies.evaluation.summary import Flag, StreamFlag
from parts.markets import status


def printed(summary, width):
    console = Console(width=width)
    with console.capture() as capture:
        console.print(scoreboard("title", summary))
    return capture.get()


def words(width):
    return set(printed(status(900), width).split())


@pytest.mark.parametrize("width", [40, 60, 70, 80])
def test_a_narrow_terminal_breaks_no_word_and_loses_none(width):
    assert words(width) == words(200)


def test_every_flag_is_explained():
    summary = status(900)
    online = summary.strategies["online"].model_copy(update={"flags": tuple(Flag)})
    flagged = {"strategies": {"online": online}, "flags": tuple(StreamFlag), "flat": summary.scored}

    text = printed(summary.model_copy(update=flagged), 200)

    assert "flat_market: This is a thin market: 100% of its bars closed where they opened" in text
    assert "churning: online trades over a quarter more than its frozen twin." in text
    assert all(f"{flag}: " in text for flag in (*Flag, *StreamFlag))
