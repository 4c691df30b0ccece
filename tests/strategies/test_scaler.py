import numpy as np
import pytest

from paperpace_strategies.features.bars import PRICES, VALUES
from paperpace_strategies.features.basic import NAMES, features
from paperpace_strategies.features.scalers import SCALERS
from paperpace_strategies.plan.line_up import PUBLISHED
from paperpace_strategies.plan.plan import Plan
from parts.markets import market, replayed, rough_market


def scaled(scaling, bars):
    rows, scaler = features(bars), SCALERS[scaling](NAMES)
    scaler.fit(rows[:100])
    return scaler.scale(rows)


def test_online_scaling_uses_the_rows_so_far():
    rows = features(bars := rough_market(400))
    known = [rows[: max(i + 1, 100)] for i in range(len(rows))]
    expected = [(row - k.mean(axis=0)) / k.std(axis=0) for row, k in zip(rows, known, strict=True)]
    assert scaled("online", bars) == pytest.approx(np.clip(expected, -6, 6), abs=1e-9)


def test_volatility_scaling_makes_a_wild_market_look_like_a_calm_one():
    calm, wild = market(1000), market(1000)
    for name in PRICES:
        wild[name][300:] = wild["open"][300] * (wild[name][300:] / wild["open"][300]) ** 10

    def difference(scaling):
        return abs(scaled(scaling, wild) - scaled(scaling, calm))[500:].max()

    assert difference("volatility") < 0.2
    assert difference("fixed") > 5
    assert abs(scaled("volatility", wild)).max() == 3


@pytest.mark.parametrize("scaling", SCALERS)
@pytest.mark.parametrize("dead", [slice(0, 9000), slice(200, 9000)])
def test_a_market_that_stands_still_and_then_moves_gives_finite_features(scaling, dead):
    bars = market(9100)
    for name in VALUES:
        bars[name][dead] = 100
    assert np.isfinite(scaled(scaling, bars)).all()


@pytest.mark.parametrize("scaling", ["online", "volatility"])
def test_the_choice_reaches_every_strategy_and_its_recipe(scaling):
    usual, other = Plan(), Plan(experiment={"scaling": scaling})
    before, after = (replayed(market(500), plan=plan)["strategies"] for plan in (usual, other))
    for name in PUBLISHED:
        assert before[name]["log_loss"] != after[name]["log_loss"]
        assert usual.line_up()[name].recipe != other.line_up()[name].recipe


def test_one_strategy_cannot_have_a_scaling_of_its_own():
    with pytest.raises(ValueError, match="scaling"):
        Plan(strategy={"online": {"scaling": "volatility"}})
