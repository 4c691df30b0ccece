"""A finished run, from a replay or a journal, and its results bar by bar."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from paperpace.errors import InputError
from paperpace_strategies.choices import unknown
from paperpace_strategies.evaluation.evidence import interval
from paperpace_strategies.evaluation.forecasts import NO_FORECASTS, Forecasts
from paperpace_strategies.evaluation.scorecard import Scorecard
from paperpace_strategies.evaluation.summary import Interval, Summary
from paperpace_strategies.features.bars import PIECE, Bars
from paperpace_strategies.features.basic import labels
from paperpace_strategies.plan.line_up import Plan
from paperpace_strategies.trading.account import Rule


@dataclass(frozen=True, repr=False)
class Run:
    plan: Plan
    period: int
    """The length of a bar in milliseconds."""
    bars: Bars
    """All of them, the warm-up included."""
    forecasts: Mapping[str, Forecasts]
    """By strategy, one after each bar from the last of the warm-up on."""
    summary: Summary

    def __repr__(self) -> str:
        return f"<Run of {self.summary.scored:,} scored bars: {self.summary.conclusion}>"

    def frame(self, *strategies: str) -> pl.DataFrame:
        """A row for each scored bar of each strategy, or of those named, strategy by strategy.

        `time` is the bar's open in Unix milliseconds. `probability`, `position` and
        `parameter_drift` are those that stood during the bar, and `live` says whether they were
        known before it ended. `up` and `log_loss` are the bar's own. The rest are totals so far.
        """
        for name in map(str, strategies):
            if name not in self.forecasts:
                raise InputError(unknown("strategy", name, self.forecasts))
        pieces = (piece for name in strategies or self.forecasts for piece in self._pieces(name))
        return pl.concat(pieces).fill_nan(None)

    def _pieces(self, name: str) -> Iterator[pl.DataFrame]:
        line_up = self.plan.line_up()
        twin, names = line_up[name].twin, pl.Enum(list(line_up))
        scorecard = Scorecard(Rule.of(self.plan.experiment), self.period)
        bars = self.bars[self.plan.experiment.warmup_bars - 1 :]
        own, twins = self.forecasts[name], self.forecasts[twin] if twin else NO_FORECASTS
        for start in range(0, len(bars) or 1, PIECE):
            span = slice(start, start + PIECE)
            totals = scorecard.trace(bars[span], own[span], twins[span])
            account = totals["account"]
            columns = {
                "time": totals["time"],
                "strategy": pl.repeat(name, len(totals), dtype=names, eager=True),
                "up": labels(bars[span][np.searchsorted(bars[span]["time"], totals["time"])]) > 0,
                "probability": totals["probability"],
                "live": totals["was_live"] > 0,
                "log_loss": totals["loss"],
                "position": account["position"].astype(np.int8),
                "parameter_drift": totals["drift"],
                "turnover": account["turnover"],
                "gross_log_return": account["at_levels"][:, 0],
                "net_log_return": account["net"],
            }
            for rival in ("vs_fixed", "vs_coin"):
                with np.errstate(divide="ignore", invalid="ignore"):
                    bounds = interval(totals[rival], line_up.alpha)
                for key, values in zip(Interval.model_fields, bounds, strict=True):
                    columns[f"{rival}_{key}"] = np.where(totals[rival]["count"], values, np.nan)
            yield pl.DataFrame(columns)
