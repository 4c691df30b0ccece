"""A finished run, from a replay or a journal, and its results bar by bar."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from paperpace.errors import InputError
from paperpace_strategies.choices import unknown
from paperpace_strategies.evaluation.evidence import interval
from paperpace_strategies.evaluation.forecasts import Forecasts
from paperpace_strategies.evaluation.summary import Interval, Summary
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import Bars, slices
from paperpace_strategies.features.samples import labels, moves
from paperpace_strategies.plan.line_up import Plan
from paperpace_strategies.trading.account import at_levels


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
        names = pl.Enum(list(line_up))
        experiment = Experiment(self.plan, self.period, line_up=line_up.only([name]))
        followed = self.bars[self.plan.experiment.warmup_bars - 1 :]
        for span in slices(len(followed) or 1):
            forecasts = {each: self.forecasts[each][span] for each in experiment.line_up}
            scores, account = experiment.score(followed[span], forecasts, [name])[name]
            scored = ~np.isnan(scores["loss"])
            bars, scores, account = followed[span][scored], scores[scored], account[scored]
            columns = {
                "time": bars["time"],
                "strategy": pl.repeat(name, len(bars), dtype=names, eager=True),
                "up": labels(moves(bars)) > 0,
                "probability": scores["standing"]["probability"],
                "live": scores["was_live"] > 0,
                "log_loss": scores["loss"],
                "position": account["position"].astype(np.int8),
                "parameter_drift": scores["standing"]["drift"],
                "turnover": account["turnover"],
                "gross_log_return": at_levels(account)[:, 0],
                "net_log_return": account["net"],
            }
            for rival in ("vs_fixed", "vs_coin", "vs_rival"):
                with np.errstate(divide="ignore", invalid="ignore"):
                    bounds = interval(scores[rival], line_up.alpha)
                for key, values in zip(Interval.model_fields, bounds, strict=True):
                    columns[f"{rival}_{key}"] = np.where(scores[rival]["count"], values, np.nan)
            yield pl.DataFrame(columns)
