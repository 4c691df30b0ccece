"""One stream of bars, fed to every strategy alike."""

from collections.abc import Mapping

from paperpace_strategies.evaluation.forecasts import HINDSIGHT, NO_FORECASTS, Forecasts
from paperpace_strategies.evaluation.scorecard import Scorecard
from paperpace_strategies.evaluation.scores import mean
from paperpace_strategies.evaluation.summarise import summarise
from paperpace_strategies.evaluation.summary import LiveScore, Summary
from paperpace_strategies.features.bars import Bars
from paperpace_strategies.features.spans import Sampler
from paperpace_strategies.learner import Learner
from paperpace_strategies.plan.line_up import Plan
from paperpace_strategies.trading.account import Rule


class Experiment:
    """The engine behind both live streams and replays.

    However a series is split between calls to `advance`, and wherever the sampler, learners and
    scorecards are saved and restored, every forecast and total is bit-identical. Memory does not
    grow with the number of bars seen.
    """

    def __init__(self, plan: Plan, period: int) -> None:
        """`period` is the length of a bar in milliseconds."""
        self.line_up = line_up = plan.line_up()
        self.learners = {name: Learner(s.settings, s.start) for name, s in line_up.items()}
        self.scorecards = {name: Scorecard(Rule.of(plan.experiment), period) for name in line_up}
        memory = max(learner.memory for learner in self.learners.values())
        self.sampler = Sampler(plan.experiment, period, memory)

    def advance(self, bars: Bars, now: int = HINDSIGHT) -> dict[str, Forecasts]:
        """Take any number of closed bars, oldest first, and give the forecasts made after each.

        Raises ValueError, and changes nothing, if a bar is invalid or out of sequence.
        """
        span = self.sampler.advance(bars)
        if span is None:
            return dict.fromkeys(self.learners, NO_FORECASTS)
        forecasts = {name: learner.advance(span, now) for name, learner in self.learners.items()}
        self.score(span.bars, forecasts)
        return forecasts

    def score(self, bars: Bars, forecasts: Mapping[str, Forecasts]) -> None:
        for name, strategy in self.line_up.items():
            twin = forecasts[strategy.twin] if strategy.twin else NO_FORECASTS
            self.scorecards[name].add(bars, forecasts[name], twin)

    def summary(self) -> Summary:
        learnings = {name: learner.learning() for name, learner in self.learners.items()}
        return summarise(self.line_up, self.sampler.progress(), learnings, self.scorecards)

    def live_scores(self) -> dict[str, LiveScore]:
        sums = {name: scorecard.totals["live"] for name, scorecard in self.scorecards.items()}
        return {
            name: LiveScore(scored=int(live["count"]), log_loss=mean(live, "log_loss"))
            for name, live in sums.items()
        }
