"""Checking a stored run against a replay of its bars."""

import math
from collections.abc import Iterator

from paperpace.bar_files import Series
from paperpace.errors import InputError
from paperpace.journal.recovery import TOLERANCE, first_difference
from paperpace.research.replay import replay
from paperpace.results import Run
from paperpace.times import format_time


def difference(stored: Run) -> str | None:
    """Describe the first difference, if there is any beyond the tolerance."""
    try:
        stored.plan.check()
    except ValueError as error:
        raise InputError(f"{error}; give the daemon's --config") from None
    try:
        recomputed = replay(Series(stored.bars, stored.period), stored.plan)
    except ValueError as error:
        return str(error)
    followed = stored.bars[stored.summary.warmup_bars - 1 :]
    for name, again in recomputed.forecasts.items():
        if (index := first_difference(stored.forecasts[name], again)) is not None:
            return (
                f"after the bar at {format_time(followed['time'][index])}, {name} forecast "
                f"{stored.forecasts[name]['probability'][index]}, "
                f"but the bars give {again['probability'][index]}"
            )
    return next(_differences(stored.summary.model_dump(), recomputed.summary.model_dump()), None)


def _differences(stored: object, again: object, path: tuple[object, ...] = ()) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(again, dict):
        for key in again:
            yield from _differences(stored.get(key), again[key], (*path, key))
    elif stored != again and not _close(stored, again):
        yield f"{'.'.join(map(str, path))} is recorded as {stored}, but the bars give {again}"


def _close(one: object, other: object) -> bool:
    return (
        isinstance(one, float)
        and isinstance(other, float)
        and math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    )
