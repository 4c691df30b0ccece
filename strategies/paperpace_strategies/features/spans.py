"""Turning a stream's bars into the samples that all of its strategies share."""

import math
from typing import NamedTuple

import numpy as np

from paperpace_strategies.evaluation.summary import Progress
from paperpace_strategies.features.bars import NO_BARS, Bars, check_sequence, joined
from paperpace_strategies.features.basic import FEATURE_COUNT, LOOKBACK, features, labels
from paperpace_strategies.features.samples import Floats, Samples
from paperpace_strategies.features.scalers import SCALERS
from paperpace_strategies.models.logistic import Logistic
from paperpace_strategies.plan.settings import ExperimentSettings
from paperpace_strategies.state import Stateful
from paperpace_strategies.warmup import first_part, warm_up


class Span(NamedTuple):
    """What some new bars give to learn and forecast from."""

    bars: Bars
    """Each is followed by a forecast. The first such bar is the last of the warm-up."""
    samples: Samples
    """Up to `start` the memory, or the whole warm-up if it ends here; then one a scored bar."""
    start: int
    newest: Floats
    """The last bar's row of features, which has no label yet."""


class Sampler(Stateful):
    saved = (
        *("_scaler", "_recent", "_rows", "_labels", "_reference_loss"),
        *("_bars", "_first_bar", "_up", "_flat", "_first_open"),
    )

    def __init__(self, settings: ExperimentSettings, period: int, memory: int) -> None:
        """`period` is a bar's length in milliseconds. Spans start with `memory` older samples."""
        self._settings, self._period, self._memory = settings, period, memory
        self._scaler = SCALERS[settings.scaling]()
        self._recent = NO_BARS  # The warm-up so far; after it, what the next features need.
        self._rows, self._labels = np.empty((0, FEATURE_COUNT)), np.empty(0)
        self._bars = self._first_bar = self._up = self._flat = 0
        self._reference_loss = self._first_open = math.nan

    def advance(self, bars: Bars) -> Span | None:
        """None until the warm-up ends.

        Raises ValueError, and changes nothing, if a bar is invalid or out of sequence.
        """
        if not len(bars):
            return None
        series = joined(self._recent, bars)
        check_sequence(series, self._period)
        self._first_bar = self._first_bar if self._bars else int(bars["time"][0])
        self._bars += len(bars)
        needed = self._settings.warmup_bars
        if self._bars < needed:
            self._recent = series
            return None

        self._recent = series[-LOOKBACK:].copy()
        if len(self._rows):
            return self._span(bars, bars, features(series))
        self._end_warm_up(series[:needed])
        later = series[needed - LOOKBACK :]
        return self._span(series[needed - 1 :], series[needed:], features(later))

    def progress(self) -> Progress:
        last = int(self._recent["time"][-1]) if self._bars else None
        scored = max(self._bars - self._settings.warmup_bars, 0)
        held = math.log(self._recent["close"][-1] / self._first_open) if scored else None
        return Progress(
            first_bar=self._first_bar if self._bars else None,
            last_bar=last,
            bars=self._bars,
            warmup_bars=self._settings.warmup_bars,
            scored=scored,
            gaps=0 if last is None else (last - self._first_bar) // self._period + 1 - self._bars,
            up=self._up,
            flat=self._flat,
            reference_loss=self._reference_loss if len(self._rows) else None,
            buy_and_hold_log_return=held,
        )

    def _end_warm_up(self, bars: Bars) -> None:
        rows = features(bars)
        self._scaler.fit(rows[: first_part(len(rows) - 1)])
        self._rows, self._labels = self._scaler.scale(rows), labels(bars[LOOKBACK + 1 :])
        samples = Samples(self._rows[:-1], self._labels)
        self._reference_loss = warm_up(Logistic(self._settings), samples)

    def _span(self, bars: Bars, scored: Bars, rows: Floats) -> Span:
        start, new_labels = len(self._labels), labels(scored)
        rows = np.concatenate((self._rows, self._scaler.scale(rows)))
        samples = Samples(rows[:-1], np.concatenate((self._labels, new_labels)))
        forgotten = max(len(samples) - self._memory, 0)
        self._rows, self._labels = rows[forgotten:].copy(), samples.labels[forgotten:].copy()

        self._up += int(np.count_nonzero(new_labels))
        self._flat += int(np.count_nonzero(scored["close"] == scored["open"]))
        if len(scored) and math.isnan(self._first_open):
            self._first_open = float(scored["open"][0])
        return Span(bars, samples, start, rows[-1:])
