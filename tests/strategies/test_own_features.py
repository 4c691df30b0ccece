import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperpace.demo.synthetic import echo_market
from paperpace_strategies.evaluation.conclusion import rival_sentence
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.base import columns_in
from paperpace_strategies.features.samples import moves
from paperpace_strategies.plan.plan import Plan
from parts.markets import MINUTE, market, rough_market
from parts.plans import run, seeds

NOISE = echo_market(np.zeros(6000), period=MINUTE, start=0, seed=0).bars


def plan(feature, **table):
    table = {"model": "auto", "features": ["wide", "idea"], "against": "auto"} | table
    return Plan(feature={"idea": feature}, strategy={"mine": table})


def with_column(values, **table):
    experiment = Experiment(plan({"column": "hint"}, **table), MINUTE)
    experiment.advance_through(NOISE, {"hint": values})
    return experiment.summary()


def spread(bars):
    return bars.high.max() - bars["low"].min()


@settings(max_examples=15)
@given(seeds, st.integers(1, 120), st.lists(st.integers(0, 200), max_size=6).map(sorted))
def test_any_split_and_any_restore_give_identical_results(seed, lookback, cuts):
    bars, hint = rough_market(200, seed), np.random.default_rng(seed).normal(size=200)
    hint[: seed % 100] = np.nan
    own = Plan(
        experiment={"strategies": ["a", "b"], "warmup_samples": 40, "window": 30},
        feature={"f": {"function": spread, "lookback": lookback}, "c": {"column": "hint"}},
        strategy={
            "a": {"features": ["c", "body", "f"], "policy": "rolling"},
            "b": {"features": ["f", "wide"], "model": "bayes"},
        },
    )
    whole, old = Experiment(own, MINUTE), Experiment(own, MINUTE)
    whole.advance(bars, columns={"hint": hint})

    for piece in map(slice, [0, *cuts], [*cuts, 200]):
        new = Experiment(own, MINUTE)
        new.restore(old.save())
        for recipe, learner in old.learners.items():
            new.learners[recipe].restore(learner.save())
        new.advance(bars[piece], columns=columns_in({"hint": hint}, piece))
        old = new

    assert new.summary() == whole.summary()
    assert not any(strategy.error for strategy in new.summary().strategies.values())


def test_a_function_is_called_once_a_bar_and_can_reach_no_later_bar():
    bars, seen = market(400), []

    def spy(window):
        seen.append(window)
        return 0

    tables = {"a": {"features": ["f"]}, "b": {"features": ["basic", "f"], "model": "bayes"}}
    run(Plan(feature={"f": {"function": spy, "lookback": 50}}, strategy=tables), [bars])

    assert [w.tolist() for w in seen] == [bars[end - 50 : end].tolist() for end in range(50, 401)]
    assert {(len(w.base), w.flags.writeable) for w in seen} == {(bars[:50].nbytes, False)}


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (lambda: 1 / 0, "ZeroDivisionError: division by zero (test_own_features.py"),
        (lambda: np.nan, "it gave no number for the bar at 2023-11-15T04:04:00Z"),
        (lambda: np.inf, "it gave inf"),
        (lambda: None, "TypeError"),
    ],
)
def test_a_function_that_fails_stops_only_the_strategies_that_use_it(answer, error):
    bars = market(400)
    own = plan({"function": lambda last: answer() if last.time[-1] == bars["time"][350] else 1})

    summary, forecasts = run(own, [bars])

    mine = summary.strategies["mine"]
    assert (mine.scored, mine.error.startswith("the feature idea failed: ")) == (25, True)
    assert error in mine.error
    assert run(Plan(), [bars])[1].items() <= forecasts.items()
    assert run(own, np.split(bars, range(340, 360))) == (summary, forecasts)


def test_a_column_that_knows_a_little_helps_and_one_that_leaks_is_caught():
    ahead, noise = np.roll(moves(NOISE), -1), np.random.default_rng(1).normal(size=len(NOISE))
    helpful, useless, leaking = (
        with_column(values) for values in (ahead * 300 + noise, moves(NOISE), ahead)
    )

    assert rival_sentence("mine", helpful.strategies["mine"]) == "mine forecasts better than auto."
    assert "not shown" in rival_sentence("mine", useless.strategies["mine"])
    assert (helpful.winner, useless.winner, leaking.answer) == ("mine", None, "suspect")


def test_a_column_may_begin_late_but_a_later_hole_is_a_failure():
    values = np.ones(len(NOISE))
    values[:500] = values[1000] = np.nan
    mine = with_column(values).strategies["mine"]
    assert (mine.scored, "the column hint" in mine.error) == (1000 - 325, True)


def test_bars_without_the_column_are_refused():
    with pytest.raises(ValueError, match="needs the column 'hint'"):
        run(plan({"column": "hint"}), [NOISE])


def test_a_stored_plan_never_imports_its_function():
    stored = plan({"function": "math:sqrt"}).stored().replace("math:", "nowhere:")
    summary, _ = run(Plan.model_validate_json(stored), [market(330)])
    assert "your settings do not name this code" in summary.strategies["mine"].error


SOURCE = "N = 3\ndef helper(x): return x * N\ndef idea(bars): return helper(bars.close[-1])\n"


@pytest.mark.parametrize(
    ("edited", "same"),
    [
        (f"# A comment.\n{SOURCE}\ndef another(bars): return 1", True),
        (SOURCE.replace("close", "open"), False),
        (SOURCE.replace("x * N", "x + N"), False),
        (SOURCE.replace("3", "44"), False),
    ],
)
def test_editing_a_function_or_what_it_uses_changes_the_recipe(edited, same, tmp_path, monkeypatch):
    def recipe(text, folder):
        Path(folder).mkdir()
        Path(folder, "ideas.py").write_text(text)
        monkeypatch.syspath_prepend(folder)
        found = plan({"function": "ideas:idea"}).line_up()["mine"].recipe
        del sys.modules["ideas"]
        return found

    assert (recipe(SOURCE, tmp_path / "old") == recipe(edited, tmp_path / "new")) == same


@pytest.mark.parametrize(
    ("feature", "cause"),
    [
        ({}, "either a function"),
        ({"function": "math:sqrt", "column": "a"}, "either a function"),
        ({"function": "rsi"}, "as module:function"),
        ({"function": "math:pi"}, "not a function"),
        ({"function": "math:rsi"}, "has no rsi"),
        ({"column": "a", "lookback": 3}, "no lookback"),
    ],
)
def test_a_mistake_is_named_at_the_start(feature, cause):
    with pytest.raises(ValueError, match=cause):
        plan(feature)
