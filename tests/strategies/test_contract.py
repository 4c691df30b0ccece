"""What holds for every pairing of a model and a policy, under every scaling."""

import gc
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperpace_strategies.evaluation.forecasts import FORECAST
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import joined
from paperpace_strategies.features.basic import NAMES
from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models import MODELS
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.policies import POLICIES
from parts.markets import MINUTE, market, rough_market
from parts.plans import BARS, plans, run, seeds

PLUG_INS = ("parts.plug_ins:Restless", "parts.plug_ins:Saves", "parts.plug_ins:Batches")
PAIRINGS = {
    f"{model}-{policy}": {"model": model, "policy": policy}
    for model in (*MODELS, *PLUG_INS)
    for policy in POLICIES
    if model in MODELS or policy != "gated"
}
cuts = st.lists(st.integers(0, BARS), max_size=20).map(sorted)
middles = st.integers(100, BARS - 1)
few = settings(max_examples=10)


@pytest.fixture(scope="module", params=PAIRINGS)
def pairing(request):
    return PAIRINGS[request.param]


@few
@given(st.data(), seeds, cuts)
def test_any_split_gives_identical_results(pairing, data, seed, cuts):
    plan, bars = data.draw(plans(pairing)), rough_market(BARS, seed)
    assert run(plan, np.split(bars, cuts)) == run(plan, [bars])


def test_one_bar_at_a_time_gives_identical_results_across_updates(pairing):
    eager = {"gate_multiplier": 0.9, "adwin_delta": 0.99, "ddm_threshold": 1, "window": 50}
    plan = Plan(
        experiment={"strategies": ["own"], "warmup_samples": 50, **eager}, strategy={"own": pairing}
    )
    bars = market(300)
    bars["open"] = bars["close"] * np.where(np.arange(300) < 150, 1.001, 0.999)

    summary, forecasts = run(plan, [bars])

    assert run(plan, np.split(bars, len(bars))) == (summary, forecasts)
    own = summary.strategies["own"]
    assert own.error is None
    assert own.updates or pairing["policy"] == "fixed" or pairing["model"] in PLUG_INS


@few
@given(st.data(), seeds, middles)
def test_changing_later_bars_never_changes_an_earlier_forecast(pairing, data, seed, cut):
    plan = data.draw(plans(pairing))
    bars, other = rough_market(BARS, seed), rough_market(BARS, seed + 1)
    other["time"] = bars["time"]

    summary, original = run(plan, [bars])
    changed_summary, changed = run(plan, [joined(bars[:cut], other[cut:])])

    # The forecast for the first changed bar was made before that bar, so it counts as earlier.
    earlier = slice(FORECAST.itemsize * (cut + 1 - plan.experiment.warmup_bars))
    assert all(original[name][earlier] == changed[name][earlier] for name in original)
    assert summary != changed_summary


@few
@given(st.data(), seeds, cuts)
def test_saving_and_restoring_anywhere_gives_identical_results(pairing, data, seed, cuts):
    plan, bars = data.draw(plans(pairing)), rough_market(BARS, seed)
    experiment, made = Experiment(plan, MINUTE), b""
    for start, end in zip([0, *cuts[::4]], [*cuts[::4], BARS], strict=True):
        experiment = restored(experiment, plan, bars[:start])
        made += experiment.advance(bars[start:end])["own"].tobytes()

    summary, forecasts = run(plan, [bars])
    assert (experiment.summary(), made) == (summary, forecasts["own"])


def restored(old, plan, bars):
    """From saved state, but for opaque learners, which go through the bars again."""
    new, replayed = Experiment(plan, MINUTE), Experiment(plan, MINUTE)
    new.restore(old.save())
    for recipe, learner in old.learners.items():
        if learner.opaque:
            new.learners[recipe] = replayed.learners[recipe]
        else:
            new.learners[recipe].restore(learner.save())
    replayed.advance(bars)
    return new


def test_memory_does_not_grow_with_the_bars_seen(pairing):
    plan = Plan(experiment={"strategies": ["own"], "window": 40}, strategy={"own": pairing})
    bars, experiment = market(4000), Experiment(plan, MINUTE)

    def held_after(piece):
        experiment.advance(piece.copy())
        gc.collect(0)
        return tracemalloc.get_traced_memory()[0]

    experiment.advance(bars[:400])
    tracemalloc.start()
    growth = -held_after(bars[400:1000]) + held_after(bars[1000:])
    tracemalloc.stop()
    assert growth < 8 * 3000


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=20)
@given(seeds, st.integers(1, 70))
def test_forecasting_changes_nothing_and_each_row_stands_alone(name, seed, count):
    random, model = np.random.default_rng(seed), MODELS[name](MODELS[name].Settings(), NAMES)
    rows = random.normal(size=(count, 8))
    model.fit(Samples(rows, random.normal(size=count)))
    before = model.save()

    together = model.forecast(rows)

    assert together.tolist() == [model.forecast(row[None]).item() for row in rows]
    np.testing.assert_equal(model.save(), before)
