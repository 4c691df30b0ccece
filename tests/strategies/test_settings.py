import pytest
from pydantic import ValidationError

from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.plan.recipe import Recipe


@pytest.mark.parametrize(
    ("experiment", "cause"),
    [
        ({"long_threshold": 0.4}, r"short_threshold \(0.45\) is above long_threshold \(0.4\)"),
        ({"warmup_samples": 1}, "too short to split"),
        ({"learning_rate": 0}, "greater than 0"),
        ({"l2": float("nan")}, "finite"),
        ({"window": 2.5}, "valid integer"),
        ({"window": True}, "no meaning"),
        ({"cost_bps": 201}, "less than or equal to 200"),
        ({"scaling": "vol"}, "unknown scaling 'vol'; choose from: volatility"),
        ({"strategies": ["mlp_fixed", "mlp_fixed2"]}, "unknown strategy 'mlp_fixed2'"),
        ({"strategies": []}, "at least 1"),
        ({"strategies": ["onlin"]}, "unknown strategy 'onlin'; choose from: online"),
    ],
)
def test_senseless_settings_are_refused(experiment, cause):
    with pytest.raises(ValidationError, match=cause):
        Plan(experiment=experiment)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("l2", 0),
        ("gate_multiplier", 1),
        ("retrain_every", 500),
        ("warmup_samples", 2),
        ("short_threshold", 0.55),
    ],
)
def test_unusual_settings_are_legal(name, value):
    assert getattr(Plan(experiment={name: value}).experiment, name) == value


def test_a_strategy_takes_what_it_does_not_set_from_the_experiment():
    line_up = Plan(
        experiment={"window": 99, "learning_rate": 0.5},
        strategy={"slow": {"policy": "rolling", "learning_rate": 0.02}, "gated": {"window": 7}},
    ).line_up()

    settings = {name: strategy.settings for name, strategy in line_up.items()}
    assert {name: (s.policy, s.learning_rate, s.window) for name, s in settings.items()} == {
        "fixed": ("fixed", 0.5, 99),
        "online": ("online", 0.5, 99),
        "rolling": ("rolling", 0.5, 99),
        "gated": ("gated", 0.5, 7),
        "auto": ("online", 0.5, 99),
        "slow": ("rolling", 0.02, 99),
        "auto_fixed": ("fixed", 0.5, 99),
    }


def test_a_list_of_strategies_is_the_whole_line_up():
    plan = Plan(experiment={"strategies": ["gated", "fixed"]}, strategy={"x": {"policy": "online"}})
    assert list(plan.line_up()) == ["gated", "fixed"]


@pytest.mark.parametrize(
    ("strategies", "tables", "twins"),
    [
        (["online"], {}, {"online": "fixed", "fixed": None}),
        (["online", "ice"], {"ice": {"policy": "fixed", "l2": 1}}, {"online": "ice", "ice": None}),
        (["fixed"], {"fixed": {"policy": "online"}}, {"fixed": "fixed_fixed", "fixed_fixed": None}),
        (["bayes"], {}, {"bayes": "bayes_fixed", "bayes_fixed": None}),
        (["adwin"], {}, {"adwin": "fixed", "fixed": None}),
        (
            ["bayes"],
            {"bayes": {"prior_variance": 1}},
            {"bayes": "bayes_fixed2", "bayes_fixed2": None},
        ),
        (["x", "x_fixed"], {"x": {"model": "mlp", "seed": 1}}, {"x": "x_fixed", "x_fixed": None}),
    ],
)
def test_the_frozen_twin_joins_if_it_is_missing(strategies, tables, twins):
    line_up = Plan(experiment={"strategies": strategies}, strategy=tables).line_up()
    assert {name: strategy.twin for name, strategy in line_up.items()} == twins
    assert line_up.alpha == 0.05 / 3


@pytest.mark.parametrize(
    ("change", "affected"),
    [
        ({"cost_bps": 1, "long_threshold": 0.6, "process_noise": 0, "seed": 1}, set()),
        ({"window": 100}, {"rolling"}),
        ({"gate_batch": 8}, {"gated"}),
        ({"learning_rate": 0.01}, {"fixed", "online", "rolling", "gated"}),
        ({"warmup_samples": 100}, {*Plan().line_up()}),
    ],
)
def test_a_recipe_changes_only_with_what_affects_the_forecasts(change, affected):
    before, after = Plan().line_up(), Plan(experiment=change).line_up()
    assert {name for name in before if before[name].recipe != after[name].recipe} == affected


def test_a_setting_that_a_stored_recipe_lacks_has_its_default():
    stored = """{"method": 1, "model": "logistic", "policy": "rolling", "warm_up": {"epochs": 6},
        "samples": {"scaling": "fixed", "warmup_samples": 320}, "updates": {"window": 240}}"""
    rolling = Plan().line_up()["rolling"].recipe
    assert {rolling: "found"}[Recipe.parse(stored)] == "found"
    assert Recipe.parse(rolling.text) == rolling != Recipe.parse(stored.replace("240", "24"))
    assert Recipe.parse(stored.replace("rolling", "unheard_of")) is None


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"model": "auto", "features": ["wid"]}, "unknown feature 'wid'; nearest: wide"),
        ({"model": "auto", "features": []}, "at least 1"),
        ({"model": "auto", "against": "mine"}, "cannot be against itself"),
        ({"model": "auto", "against": "aut"}, "unknown strategy 'aut'"),
        ({"model": "auto", "rule": "cost_aware", "long_threshold": 0.6}, "does not read"),
        ({"model": "auto", "long_threshold": 0.4}, "is above long_threshold"),
        ({"model": "auto", "learning_rate": 0.4}, "which auto does not read"),
        ({"rule": "threshold"}, "needs a policy"),
    ],
)
def test_a_senseless_strategy_is_refused(table, cause):
    with pytest.raises(ValidationError, match=cause):
        Plan(strategy={"mine": table})


def test_a_rival_joins_the_line_up_and_takes_a_share_of_the_false_alarms():
    line_up = Plan(
        experiment={"strategies": ["online"]}, strategy={"online": {"against": "gated"}}
    ).line_up()
    assert {n: s.asked for n, s in line_up.items()} == {
        "online": True,
        "gated": True,
        "fixed": False,
    }
    assert line_up.alpha == 0.05 / 6
