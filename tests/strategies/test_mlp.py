import numpy as np
import pytest

from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.basic import NAMES
from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.mlp import Mlp, MlpSettings
from paperpace_strategies.plan.plan import Plan
from parts.markets import MINUTE, market
from parts.plans import run


def test_lm_refits_after_every_bar_and_shares_a_start_with_its_controls():
    experiment = Experiment(Plan(experiment={"strategies": ["mlp_lm", "mlp_sgd"]}), MINUTE)
    forecasts = experiment.advance(market(1400))
    strategies = experiment.summary().strategies

    assert {name: (s.updates, s.twin) for name, s in strategies.items()} == {
        "mlp_lm": (1074, "mlp_fixed"),
        "mlp_sgd": (1074, "mlp_fixed"),
        "mlp_fixed": (0, None),
    }
    assert len({made["probability"][0] for made in forecasts.values()}) == 1
    assert strategies["mlp_lm"].vs_coin.advantage > 0.005


def test_it_learns_what_no_straight_line_can():
    x = np.random.default_rng(0).normal(size=(2000, 8))
    samples = Samples(x, 1.0 * (x[:, 0] * x[:, 1] > 0))
    model = Mlp(MlpSettings(hidden_units=6, weight_decay=0.01, lm_epochs=40), NAMES)
    model.fit(samples[:1500])
    assert np.mean(model.forecast(x[1500:]).round() == samples.labels[1500:]) > 0.9


def test_a_fit_that_would_take_gigabytes_is_refused():
    with pytest.raises(ValueError, match="mlp_lm is too large"):
        Plan(strategy={"mlp_lm": {"hidden_units": 50, "window": 1_000_000}})


def test_parameters_that_overflow_fail_the_strategy_alike_in_any_split():
    plan = Plan(strategy={"mlp_sgd": {"learning_rate": 100, "l2": 1}})
    bars = market(600)
    summary, forecasts = run(plan, [bars])
    assert "overflowed" in summary.strategies["mlp_sgd"].error
    assert np.isfinite(summary.strategies["mlp_sgd"].parameter_path)
    assert summary.strategies["online"].scored == 274
    assert run(plan, np.split(bars, len(bars))) == (summary, forecasts)
