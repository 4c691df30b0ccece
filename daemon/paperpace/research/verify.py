"""Checking a stored run against what its bars, fills and funding give."""

import math
from collections.abc import Iterator

from paperpace.errors import InputError
from paperpace.journal.summary import forward_accounts, stream_summary
from paperpace.results import Run, recorded_pieces
from paperpace.status import StreamSummary
from paperpace.times import format_time
from paperpace_strategies.evaluation.forecasts import TOLERANCE
from paperpace_strategies.evaluation.summary import Learning
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.plan.settings import StrategySettings


def unchecked(run: Run) -> list[str]:
    """The strategies whose forecasts are taken on trust, as the user's settings lack their code."""
    if run.plan.may_run_users_code:
        return []
    return [name for name, strategy in run.plan.line_up().items() if strategy.runs_users_code]


def difference(run: Run) -> str | None:
    """Describe the first difference in a journal's run, if there is any beyond the tolerance."""
    stored, trusted = run.summary, unchecked(run)
    assert isinstance(stored, StreamSummary)
    _check_it_can_run(run, trusted)
    experiment = Experiment(run.plan, run.period)
    try:
        if found := _forecast_difference(run, experiment) or _broken_position(run):
            return found
        accounts = forward_accounts(run.forecasts, run.period, run.facts, run.bars)
    except (ValueError, ZeroDivisionError) as error:
        return str(error)
    # What made a strategy fail need not happen again.
    learnings = {
        name: Learning(**{key: getattr(own, key) for key in Learning.model_fields})
        for name, own in stored.strategies.items()
        if own.error or name in trusted
    }
    again = stream_summary(stored.stream, experiment, accounts, stored.revisions, learnings)
    results = (each.model_dump(mode="json", exclude={"settings"}) for each in (stored, again))
    return next(_differences(*results), None)


def _check_it_can_run(run: Run, trusted: list[str]) -> None:
    for name, strategy in run.plan.line_up().items():
        try:
            if name not in trusted:
                strategy.check(StrategySettings())
        except ValueError as error:
            raise InputError(f"strategy {name} {error}") from None


def _forecast_difference(run: Run, experiment: Experiment) -> str | None:
    first = run.plan.experiment.warmup_bars - 1
    experiment.advance(run.bars[:first])
    for bars, recorded in recorded_pieces(run.bars[first:], run.forecasts):
        experiment.advance(bars, recorded=recorded)
        for name, (time, stored, made) in experiment.disagreements.items():
            return (
                f"after the bar at {format_time(time)}, {name} forecast {stored}, "
                f"but the bars give {made}"
            )
    return None


def _broken_position(run: Run) -> str | None:
    held = dict.fromkeys(run.forecasts, 0)
    for fill in run.facts.fills:
        if fill.before != held[fill.strategy]:
            return (
                f"{fill.strategy} traded from {fill.before} at {format_time(fill.time)}, "
                f"but its earlier fills leave it at {held[fill.strategy]}"
            )
        held[fill.strategy] = fill.after
    return None


def _differences(stored: object, again: object, *, path: tuple[object, ...] = ()) -> Iterator[str]:
    if isinstance(stored, list) and isinstance(again, list) and len(stored) == len(again):
        stored, again = dict(enumerate(stored)), dict(enumerate(again))
    if isinstance(stored, dict) and isinstance(again, dict):
        for key in again:
            yield from _differences(stored.get(key), again[key], path=(*path, key))
    elif stored != again and not _close(stored, again):
        yield f"{'.'.join(map(str, path))} is recorded as {stored}, but recomputes as {again}"


def _close(one: object, other: object) -> bool:
    return (
        isinstance(one, float)
        and isinstance(other, float)
        and math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    )
