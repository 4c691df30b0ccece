"""What can be said of a stream's bars, whatever the strategies make of them."""

import math

import numpy as np

from paperpace_strategies.evaluation.summary import Progress
from paperpace_strategies.features.bars import NO_BARS, Bars, joined
from paperpace_strategies.features.basic import NAMES, Basic
from paperpace_strategies.features.samples import Floats, labels, moves
from paperpace_strategies.features.spans import Sampler
from paperpace_strategies.models.logistic import Logistic, LogisticSettings
from paperpace_strategies.models.warm_up import warm_up
from paperpace_strategies.plan.settings import ExperimentSettings
from paperpace_strategies.state import Stateful

_FEWEST_TELLING = 30
_SMOOTHED_SHARE = 0.8


class BarCounts(Stateful):
    saved = (
        *("_warm_up", "_reference_loss", "_bars", "_first_bar", "_last_bar", "_up", "_flat"),
        *("_first_open", "_open", "_close", "_telling", "_midway"),
    )

    def __init__(self, settings: ExperimentSettings, period: int) -> None:
        self._settings, self._warmup_bars, self._period = settings, settings.warmup_bars, period
        self._warm_up = NO_BARS
        self._bars = self._first_bar = self._last_bar = self._up = self._flat = 0
        self._telling = self._midway = 0
        self._reference_loss = self._first_open = self._open = self._close = math.nan

    def followed(self, bars: Bars) -> Bars:
        """Of the next bars, those that a forecast follows: from the last of the warm-up on."""
        return bars[max(self._warmup_bars - 1 - self._bars, 0) :]

    def add(self, bars: Bars) -> None:
        if not len(bars):
            return
        if self._bars < self._warmup_bars:
            self._warm_up = joined(self._warm_up, bars[: self._warmup_bars - self._bars])
        if len(self._warm_up) == self._warmup_bars:
            self._reference_loss, self._warm_up = self._reference(self._warm_up), NO_BARS
        scored = bars[max(self._warmup_bars - self._bars, 0) :]
        scored_moves = moves(scored)
        self._up += int(np.count_nonzero(labels(scored_moves)))
        self._flat += len(scored) - int(np.count_nonzero(scored_moves))
        if math.isnan(self._first_open) and len(scored):
            self._first_open = float(scored["open"][0])
        self._first_bar = self._first_bar if self._bars else int(bars["time"][0])
        self._bars, self._last_bar = self._bars + len(bars), int(bars["time"][-1])
        self._count_opens(
            np.append(self._open, bars["open"]), np.append(self._close, bars["close"])
        )

    def progress(self) -> Progress:
        scored = max(self._bars - self._warmup_bars, 0)
        periods = (self._last_bar - self._first_bar) // self._period + 1 if self._bars else 0
        return Progress(
            period=self._period,
            first_bar=self._first_bar if self._bars else None,
            last_bar=self._last_bar if self._bars else None,
            bars=self._bars,
            warmup_bars=self._warmup_bars,
            scored=scored,
            gaps=periods - self._bars,
            up=self._up,
            flat=self._flat,
            heikin_ashi=self._midway > _SMOOTHED_SHARE * max(self._telling, _FEWEST_TELLING),
            reference_loss=None if math.isnan(self._reference_loss) else self._reference_loss,
            buy_and_hold_log_return=math.log(self._close / self._first_open) if scored else None,
        )

    def _reference(self, bars: Bars) -> float:
        """The loss of the published model in its warm-up, whatever the line-up."""
        settings = self._settings
        sampler = Sampler({"basic": Basic(settings.scaling)}, settings.warmup_samples, self._period)
        span = sampler.advance(bars, {})
        assert span
        return warm_up(Logistic(LogisticSettings.part_of(settings), NAMES), span.select(NAMES)[0])

    def _count_opens(self, opens: Floats, closes: Floats) -> None:
        """A real bar opens near the last close. A Heikin-Ashi bar opens midway up the last body."""
        bodies, midpoints = abs(closes - opens)[:-1], (closes + opens)[:-1] / 2
        self._telling += int(np.count_nonzero(bodies > 0))
        self._midway += int(np.count_nonzero(abs(opens[1:] - midpoints) < bodies / 4))
        self._open, self._close = float(opens[-1]), float(closes[-1])
