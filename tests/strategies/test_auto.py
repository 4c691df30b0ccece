"""`auto` finds the pace of a planted signal, and loses next to nothing where there is none."""

import math

import numpy as np
import pytest

from paperpace.demo.synthetic import echo_market
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.auto import Auto
from paperpace_strategies.models.filters import MEMORIES
from paperpace_strategies.plan.plan import Plan
from parts.markets import MINUTE

PERIOD, COUNT = 15 * MINUTE, 30_000
NEVER = COUNT


def echoes(strength, turns_every, seed):
    echo = np.where(np.arange(COUNT) // turns_every % 2, -strength, strength)
    return echo_market(echo, period=PERIOD, start=0, seed=seed).bars


def outcome(bars):
    experiment = Experiment(Plan(experiment={"strategies": ["auto"]}), PERIOD)
    experiment.advance_through(bars)
    return experiment.summary().strategies["auto"]


def new_model(size):
    return Auto(Auto.Settings(), [f"x{index}" for index in range(size)])


def random_samples(count, size):
    random = np.random.default_rng(0)
    features = random.normal(size=(count, size))
    return Samples(features, 0.4 * features[:, 0] + random.normal(size=count))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("turns_every", "best"), [(300, {128}), (1_500, {512}), (NEVER, {8_192, 32_768, 131_072})]
)
def test_the_best_memory_follows_a_planted_signal_and_auto_keeps_up_with_it(
    turns_every, best, seed
):
    auto = outcome(echoes(0.25, turns_every, seed))

    assert auto.pace.best_bars in best
    assert auto.vs_coin.low > 0
    assert auto.vs_coin.advantage > max(each.advantage for each in auto.pace.memories) - 0.0003
    assert sum(each.weight for each in auto.pace.memories) == pytest.approx(1)


def test_the_weight_moves_to_a_short_memory_when_a_steady_signal_begins_to_turn():
    echo = np.where(np.arange(COUNT) // 300 % 2 & (np.arange(COUNT) > 20_000), -0.4, 0.4)
    bars = echo_market(echo, period=PERIOD, start=0, seed=0).bars

    before, after = (
        max(outcome(seen).pace.memories, key=lambda each: each.weight).bars
        for seen in (bars[:20_000], bars)
    )

    assert before >= 2_048
    assert after == 128


@pytest.mark.parametrize("count", [1_000, COUNT])
@pytest.mark.parametrize("seed", range(5))
def test_on_a_random_walk_it_loses_at_most_two_nats_in_all(seed, count):
    auto = outcome(echoes(0.0, NEVER, seed)[:count])

    assert auto.vs_coin.low < 0
    assert auto.vs_coin.advantage * auto.updates > -2


def test_a_flat_bar_teaches_it_nothing():
    samples, with_flat, without = random_samples(500, 3), new_model(3), new_model(3)
    moved = np.arange(500) % 3 > 0

    seen = with_flat.test_then_train(Samples(samples.features, samples.moves * moved))
    unseen = without.test_then_train(Samples(samples.features[moved], samples.moves[moved]))

    assert seen.forecasts[moved].tolist() == unseen.forecasts.tolist()
    np.testing.assert_equal(with_flat.save(), without.save())


def plain_filter(samples, memory):
    """One filter's probabilities, as docs/concepts/pace.md gives it, in whole matrices."""
    size = samples.features.shape[1] + 1
    w, covariance, usual = np.zeros(size), 0.0002 * np.eye(size), 0
    fade = math.hypot(0.005, 1 / memory) - 0.005
    for n, (x, move) in enumerate(zip(samples.features, samples.moves, strict=True)):
        u = np.append(x, 1)
        s, v = w @ u, u @ covariance @ u
        lean = s / math.sqrt(1 + s**2 + v)
        yield (1 + lean) / 2
        usual += max(2 / 21, 1 / (n + 1)) * (abs(move) - usual)
        k = covariance @ u / (1 + v)
        w = (1 - fade) * (w + k * (move / math.hypot(move, usual / 5) - lean))
        noise = 0.01 * fade * (0.25 + 0.75 * w**2 / np.mean(w**2)) + 3000 * w**2 / (n + 1000) ** 2
        covariance = (1 - fade) ** 2 * (covariance - np.outer(k, covariance @ u)) + np.diag(noise)


@pytest.mark.parametrize("size", [1, 20])
def test_the_lanes_agree_with_the_documented_recipe(size):
    samples, model = random_samples(300, size), new_model(size)
    up = np.array([*(list(plain_filter(samples, m)) for m in MEMORIES), [0.5] * 300]).T
    given = np.where(samples.moves[:, None] > 0, up, 1 - up)
    first = weights = np.array([0.75 / 7] * 7 + [0.25])
    mixed = []
    for chances, scores in zip(up, given, strict=True):
        mixed.append(weights @ chances)
        weights = (1 - 1e-5) * weights * scores / (weights @ scores) + 1e-5 * first

    assert model.test_then_train(samples).forecasts == pytest.approx(mixed, abs=1e-9)
    advantages = [each.advantage for each in model.pace().memories]
    assert advantages == pytest.approx(np.log(2 * given[:, :7]).mean(axis=0), abs=1e-9)
