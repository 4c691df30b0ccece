import gc
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperpace.bar_files import Series
from paperpace.research.replay import replay
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import VALUES, first_fault
from paperpace_strategies.plan.line_up import PUBLISHED
from paperpace_strategies.plan.plan import Plan
from parts import method
from parts.markets import MINUTE, market, rough_market
from parts.plans import BARS, plans, run, seeds

any_plan = st.sampled_from(PUBLISHED).flatmap(lambda policy: plans({"policy": policy}))


def test_one_bar_at_a_time_gives_identical_results():
    bars = rough_market(3000)
    assert run(Plan(), np.split(bars, len(bars))) == run(Plan(), [bars])


@given(any_plan, seeds, st.integers(100, BARS - 1))
def test_the_standing_forecast_is_the_one_that_gets_scored(plan, seed, cut):
    bars, experiment = rough_market(BARS, seed), Experiment(plan, MINUTE)
    experiment.advance(bars[:cut])
    standing = {name: s.probability for name, s in experiment.summary().strategies.items()}

    scored = replay(Series(bars, MINUTE), plan).frame().filter(time=bars["time"][cut])

    assert dict(scored.select("strategy", "probability").rows()) == standing


@given(any_plan.filter(lambda plan: plan.experiment.scaling == "fixed"), seeds)
def test_learning_follows_the_method_at_any_settings(plan, seed):
    bars, experiment = rough_market(160, seed), Experiment(plan, MINUTE)
    forecasts = experiment.advance(bars)

    for name, own in plan.line_up().items():
        expected, drift, moves = method.learn(bars.tolist(), plan.experiment, own.settings)
        summary = experiment.summary().strategies[name]
        assert forecasts[name]["probability"] == pytest.approx(expected, abs=1e-9)
        assert summary.parameter_drift == pytest.approx(drift, abs=1e-9)
        assert (summary.updates, summary.parameter_path) == (len(moves), pytest.approx(sum(moves)))


def test_nothing_is_scored_until_after_the_warm_up():
    bars, experiment = market(327), Experiment(Plan(), MINUTE)

    def progress(piece):
        experiment.advance(piece)
        summary = experiment.summary()
        online = summary.strategies["online"]
        return summary.scored, online.probability is not None, online.log_loss is not None

    assert progress(bars[:325]) == (0, False, False)
    assert progress(bars[325:326]) == (0, True, False)
    assert progress(bars[326:]) == (1, True, True)


def test_missing_bars_are_counted_and_not_invented():
    summary, _ = run(Plan(), [np.delete(market(500), [3, 400, 401, 402])])
    assert (summary.bars, summary.gaps, summary.scored) == (496, 4, 170)


@pytest.mark.parametrize(
    ("field", "change", "cause"),
    [
        ("close", np.nan, "not a finite number"),
        ("open", -1e3, "not positive"),
        ("volume", -1e9, "negative"),
        ("high", -10, "below the low"),
        ("volume", 1e300, "outside"),
        ("time", -MINUTE, "does not follow"),
        ("time", 1, "does not follow"),
    ],
)
@pytest.mark.parametrize("index", [0, 5])
def test_a_bad_bar_is_refused_and_changes_nothing(field, change, cause, index):
    bars, experiment = market(420), Experiment(Plan(), MINUTE)
    experiment.advance(bars[:400])
    spoiled = bars[400:].copy()
    spoiled[field][index] += change

    with pytest.raises(ValueError, match=cause):
        experiment.advance(spoiled)

    experiment.advance(bars[400:])
    assert experiment.summary() == run(Plan(), [bars])[0]


@pytest.mark.parametrize(("price", "factor"), [("close", 1000), ("open", 1.12), ("close", 0.88)])
def test_a_price_far_outside_its_bar_is_invalid_though_a_stored_one_is_still_taken(price, factor):
    bars = market(400)
    bars[price][350] *= factor
    bars["close"][10] *= 1.05
    assert first_fault(bars) == (
        350,
        "the open or the close is more than 10% outside the low and the high",
    )
    assert run(Plan(), [bars])[0].bars == 400


def test_recorded_forecasts_stand_and_only_a_contradiction_is_a_disagreement():
    bars, experiment = market(400), Experiment(Plan(), MINUTE)
    recorded = {n: f[:50] for n, f in Experiment(Plan(), MINUTE).advance(bars, lambda: 7).items()}
    recorded["online"]["probability"][20:30] = np.nan
    recorded["gated"]["probability"][40] = 0.9

    forecasts = experiment.advance(bars, lambda: 8, recorded=recorded)

    assert forecasts["online"]["made"].tolist() == [7] * 50 + [8] * 25
    assert experiment.summary().strategies["online"].scored == 74 - 10
    assert {n: d[:2] for n, d in experiment.disagreements.items()} == {
        "gated": (bars["time"][365], 0.9)
    }


def test_rescoring_stored_forecasts_gives_the_same_summary():
    bars, learned, rescored = rough_market(900), *(Experiment(Plan(), MINUTE) for _ in range(2))
    for piece in np.array_split(bars, 7):
        rescored.rescore(piece, learned.advance(piece))
    learnings = {name: totals.learning for name, totals in learned.totals().items()}
    assert rescored.summary(learnings) == learned.summary()


def test_a_market_that_never_moves_gives_finite_scores():
    bars = market(400)
    for name in VALUES:
        bars[name] = 7
    summary, _ = run(Plan(), [bars])
    assert (summary.flat, summary.up) == (74, 0)
    assert all(0 < summary.strategies[name].log_loss < 0.1 for name in PUBLISHED)
    assert summary.strategies["auto"].probability == pytest.approx(0.5)


def test_forecasts_stay_short_of_certainty_at_a_wild_learning_rate():
    experiment = Experiment(Plan(experiment={"learning_rate": 1000}), MINUTE)
    forecasts = experiment.advance(rough_market(600))["online"]["probability"]
    assert (forecasts.min(), forecasts.max()) == (1e-6, 1 - 1e-6)


def test_memory_does_not_grow_with_the_bars_seen():
    bars, experiment = market(100_000), Experiment(Plan(), MINUTE)
    experiment.advance(bars[:1000])
    tracemalloc.start()
    experiment.advance(bars[1000:].copy())
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 100_000
