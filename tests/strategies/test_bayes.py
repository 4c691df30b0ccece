import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperpace_strategies.features.bars import BAR
from paperpace_strategies.features.basic import NAMES
from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.bayes import Bayes, BayesSettings
from paperpace_strategies.plan.plan import Plan
from parts.machine import shared
from parts.markets import REFERENCE, replayed
from parts.plans import seeds


def sigmoid(score):
    return 1 / (1 + np.exp(-score))


def drawn(count, weights, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 8))
    return Samples(x, 1.0 * (random.random(count) < sigmoid(x @ weights)))


@given(seeds, st.floats(1e-4, 1), st.floats(0, 1e-3), st.floats(0, 5), st.floats(0.1, 2))
def test_it_is_the_kalman_filter_in_information_form(seed, prior, noise, damping, weight):
    samples = drawn(40, np.ones(8), seed)
    model = Bayes(
        BayesSettings(prior_variance=prior, process_noise=noise, outlier_damping=damping), NAMES
    )
    mean, covariance = np.zeros(9), prior * np.eye(9)

    for i, (x, y) in enumerate(zip(samples.features, samples.labels, strict=True)):
        u = np.append(x / np.sqrt((1 + damping * np.mean(x**2)) / (1 + damping)), 1)
        expected = sigmoid(mean @ u / np.sqrt(1 + np.pi * (u @ covariance @ u) / 8))
        assert model.forecast(x[None]) == pytest.approx(expected, abs=1e-9)

        p = sigmoid(mean @ u)
        information = np.linalg.inv(covariance) + weight * p * (1 - p) * np.outer(u, u)
        mean = mean + weight * (y - p) * np.linalg.solve(information, u)
        covariance = np.linalg.inv(information) + noise * np.eye(9)
        model.step_through(samples[i : i + 1], weight)


def test_steps_shrink_with_evidence_and_process_noise_keeps_them_up():
    def steps(noise):
        model = Bayes(BayesSettings(process_noise=noise, outlier_damping=0), NAMES)
        path = model.test_then_train(drawn(100_000, np.full(8, 0.05))).path
        assert path[50_000:].mean(axis=0)[:8] == pytest.approx(0.05, abs=0.03)
        lengths = np.linalg.norm(np.diff(path, axis=0), axis=1)
        return lengths[-1000:].mean() / lengths[:100].mean()

    assert steps(0) < 0.03
    assert steps(1e-6) > 0.9


@pytest.mark.parametrize("file", [REFERENCE, "data/series/btc-usdt-perp-15m.csv.gz"])
def test_it_beats_the_coin_on_liquid_markets_and_loses_after_costs(file):
    bars = np.loadtxt(shared(file), dtype=BAR, delimiter=",", skiprows=1)
    plan = Plan(experiment={"strategies": ["bayes"]})
    bayes = replayed(bars, 900_000, plan)["strategies"]["bayes"]
    assert bayes["vs_coin"]["advantage"] > 0.002
    assert bayes["vs_coin"]["low"] > 0 > bayes["net_log_return"]
    assert bayes["twin"] == "bayes_fixed"
