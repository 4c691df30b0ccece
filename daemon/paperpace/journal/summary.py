"""A stream's summary. The stored one is a cache, of what follows from the bars and the records."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version

from paperpace.journal.packing import unpack_learner
from paperpace.journal.tables import Checkpoint, Tables
from paperpace.status import StreamSummary, live_results
from paperpace.stream import Stream
from paperpace_strategies.evaluation.summary import Learning
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import Bars, pieces
from paperpace_strategies.trading.facts import Facts
from paperpace_strategies.trading.forward import ForwardAccounts

_REBUILT_AT_ONCE = 1 << 16


@cache
def this_version() -> str:
    return version("paperpace")


def stream_summary(
    stream: Stream,
    experiment: Experiment,
    accounts: ForwardAccounts,
    revisions: int,
    learnings: Mapping[str, Learning] | None = None,
) -> StreamSummary:
    """`learnings` stand in for those of learners that have not run."""
    return StreamSummary(
        **vars(experiment.summary(learnings or {})),
        **stream._asdict(),
        revisions=revisions,
        live=live_results(experiment.live_scores(), accounts),
    )


def forward_accounts(
    names: Iterable[str], period: int, facts: Facts, bars: Bars
) -> ForwardAccounts:
    """The bars must reach back to the first fill."""
    accounts = ForwardAccounts(names, period)
    accounts.add(facts)
    if facts.fills:
        first = bisect_left(bars["time"], facts.fills[0].time - period)
        for piece in pieces(bars[first:]):
            accounts.advance(piece)
    return accounts


def last_published(checkpoint: Checkpoint) -> StreamSummary | None:
    """Whichever version wrote it, if this one can read it."""
    with suppress(ValueError):
        return StreamSummary.model_validate_json(checkpoint.summary)
    return None


def stored_summary(tables: Tables, checkpoint: Checkpoint) -> StreamSummary:
    """It imports no plug-in. Raises ValueError if the summary must be rebuilt, and cannot be."""
    cached = last_published(checkpoint)
    if cached and cached.settings.get("version") == this_version():
        return cached
    return _rebuilt(tables, checkpoint)


def _rebuilt(tables: Tables, checkpoint: Checkpoint) -> StreamSummary:
    (plan, records), stream, bars = checkpoint.read(), tables.stream, tables.bars()
    experiment = Experiment(plan, stream.period)
    for start in range(0, len(bars), _REBUILT_AT_ONCE):
        followed = experiment.counts.followed(piece := bars[start : start + _REBUILT_AT_ONCE])
        forecasts = {name: tables.every_forecast(id_, followed) for name, id_ in records.items()}
        experiment.rescore(piece, forecasts)

    learnings = {}
    for name, record in records.items():
        if learning := _cached_learning(checkpoint.summary, name):
            learnings[name] = learning
        elif learner := unpack_learner(experiment.new_learner(name), tables.record(record)):
            learnings[name] = learner.learning()
    accounts = forward_accounts(records, stream.period, tables.facts(records), bars)
    return stream_summary(stream, experiment, accounts, len(tables.revised_times()), learnings)


def _cached_learning(summary: str, name: str) -> Learning | None:
    """Forecasts do not tell how many updates there were, or why a strategy failed."""
    with suppress(ValueError, TypeError, LookupError):
        cached = json.loads(summary)["strategies"][name]
        return Learning(**{key: cached[key] for key in Learning.model_fields if key in cached})
    return None
