"""Turning a stream's bars into the samples that its strategies learn from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from paperpace_strategies.features.bars import NO_BARS, Bars, check_sequence, joined
from paperpace_strategies.features.base import Columns, FeatureSet, Inputs
from paperpace_strategies.features.basic import LOOKBACK
from paperpace_strategies.features.catalogue import set_of
from paperpace_strategies.features.samples import Floats, Samples, first_part, moves
from paperpace_strategies.state import Stateful


def warmup_bars(warmup_samples: int) -> int:
    """The first sample needs its features' bars, and the last its label's."""
    return LOOKBACK + warmup_samples + 1


class Span(NamedTuple):
    """What some new bars give to learn and forecast from."""

    bars: Bars
    """Each is followed by a forecast. The first such bar of a stream is the last of its warm-up."""
    sets: Mapping[str, FeatureSet]
    rows: Mapping[str, Floats]
    """By set. They end with the last bar's, and reach back over the set's memory or the warm-up."""
    moves: Floats
    """They end with the last bar's too."""

    def select(self, features: Sequence[str]) -> tuple[Samples, Floats]:
        """The samples with these features, and the last bar's row, which has no label yet."""
        whole = set_of(features[0])
        if features == self.sets[whole].names:
            rows = self.rows[whole]
        else:
            places = [
                (set_of(name), self.sets[set_of(name)].names.index(name)) for name in features
            ]
            count = min(len(self.rows[owner]) for owner, _ in places)
            rows = np.column_stack([self.rows[owner][-count:, index] for owner, index in places])
        return Samples(rows[:-1], self.moves[len(self.moves) - len(rows) + 1 :]), rows[-1:]

    def failure(self, features: Sequence[str]) -> tuple[int, str | None]:
        """How many of the last rows lack one of these features, and why."""
        failed = (each for each in self.sets.values() if each.lost and each.names[0] in features)
        return max(((each.lost, each.failure) for each in failed), default=(0, None))


class Sampler(Stateful):
    saved = ("_sets", "_recent", "_values", "_moves", "_begun")

    def __init__(self, sets: dict[str, FeatureSet], warmup_samples: int, period: int) -> None:
        self._sets, self._warmup_samples, self._period = sets, warmup_samples, period
        self._columns = sorted({name for each in sets.values() for name in each.columns})
        self._lookback = max([LOOKBACK, *(each.lookback for each in sets.values())])
        self._memory = max((each.memory for each in sets.values()), default=0)
        # The warm-up so far; after it, what the next features need.
        self._recent, self._values = NO_BARS, np.empty((len(self._columns), 0))
        self._moves, self._begun = np.empty(0), False

    def advance(self, bars: Bars, columns: Columns) -> Span | None:
        """None until the warm-up ends.

        Raises ValueError, and changes nothing, if a bar is invalid or out of sequence.
        """
        if not len(bars):
            return None
        if missing := [name for name in self._columns if name not in columns]:
            raise ValueError(f"a feature needs the column {missing[0]!r}, which these bars lack")
        new_values = np.reshape(
            [columns[name] for name in self._columns], (len(self._columns), len(bars))
        )
        series, values = joined(self._recent, bars), np.hstack((self._values, new_values))
        check_sequence(series, self._period)
        needed = warmup_bars(self._warmup_samples)
        if not self._begun and len(series) < needed:
            self._recent, self._values = series, values
            return None

        first = len(self._recent) if self._begun else LOOKBACK
        inputs = Inputs(series, dict(zip(self._columns, values, strict=True)))
        fitted = first_part(self._warmup_samples)
        rows = {name: each.advance(inputs, first, fitted) for name, each in self._sets.items()}
        all_moves = np.concatenate((self._moves, moves(series[first:])))
        span = Span(bars if self._begun else series[needed - 1 :], self._sets, rows, all_moves)

        self._recent = series[-self._lookback :].copy()
        self._values = values[:, -self._lookback :].copy()
        self._moves, self._begun = all_moves[-self._memory - 1 :].copy(), True
        return span
