from itertools import pairwise

from paperpace.demo.synthetic import demo_bars
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import is_valid
from paperpace_strategies.plan.plan import Plan
from parts.markets import market

HISTORY = 4326


def test_a_synthetic_market_is_valid_and_set_by_its_seed():
    assert is_valid(market(10_000)).all()
    assert market(50, seed=1).tolist() == market(50, seed=1).tolist() != market(50, seed=2).tolist()


def test_on_the_demos_market_auto_wins_and_trades_and_is_never_too_good():
    bars, experiment, summaries = demo_bars(HISTORY + 20_000), Experiment(Plan(), 1000), []
    cuts = [0, HISTORY, HISTORY + 30, *range(5000, len(bars), 1000)]
    for start, end in pairwise(cuts):
        experiment.advance(bars[start:end])
        summaries.append(experiment.summary())

    assert {(summary.answer, summary.winner) for summary in summaries} == {("per_bar", "auto")}
    at_first, soon = (summary.strategies["auto"].turnover for summary in summaries[:2])
    assert soon - at_first >= 4
