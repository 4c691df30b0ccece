import json
import subprocess
import sys
import threading
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from river import naive_bayes

from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.basic import NAMES, Basic
from paperpace_strategies.features.spans import Sampler
from paperpace_strategies.models import plug_in
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.user_code.guard import Guard
from parts.markets import MINUTE, csv_text, market
from parts.plans import run
from parts.plug_ins import Spy

EXAMPLES = Path(__file__).parents[2] / "examples"


def plan(model, policy="online", **arguments):
    return Plan(strategy={"mine": {"model": model, "policy": policy, "arguments": arguments}})


def span_of(bars):
    return Sampler({"basic": Basic("fixed")}, 320, MINUTE).advance(bars, {})


def test_a_river_classifier_forecasts_as_it_does_in_river():
    bars, settings = market(500), plan("river.naive_bayes:GaussianNB")
    samples, _ = span_of(bars).select(NAMES)
    classifier, expected = naive_bayes.GaussianNB(), []
    for row, label in zip(samples.features, samples.labels, strict=True):
        x = dict(zip(NAMES, row, strict=True))
        expected.append(classifier.predict_proba_one(x).get(True))
        classifier.learn_one(x, bool(label))

    made = Experiment(settings, MINUTE).advance(bars)["mine"]["probability"]

    assert made[:-1] == pytest.approx(expected[320:], abs=1e-6)


def test_a_random_classifier_is_seeded_so_that_its_twin_and_its_replays_agree():
    settings, bars = plan("river.forest:ARFClassifier", n_models=2), market(340)
    _, forecasts = run(settings, [bars])
    assert run(settings, [bars])[1] == forecasts
    assert forecasts["mine"][:8] == forecasts["mine_fixed"][:8]


@pytest.mark.parametrize("policy", ["fixed", "online", "rolling", "ddm"])
def test_it_is_asked_once_for_each_bar_in_order_and_before_any_later_row(policy, monkeypatch):
    monkeypatch.setattr(Spy, "calls", [])
    table = {"model": "parts.plug_ins:Spy", "policy": policy, "ddm_threshold": 1}
    settings, bars = Plan(strategy={"mine": table}), market(700)
    span = span_of(bars)
    index = {x: i for i, x in enumerate(span.rows["basic"][:, 0])}

    Experiment(settings, MINUTE).new_learner("mine").advance(span)

    asked, newest = [], 255
    for _, call, x in Spy.calls:
        if call == "forecast":
            asked.append(newest := index[x])
        assert index[x] <= newest
    assert asked == list(range(256, len(index)))


@pytest.mark.parametrize(
    ("how", "error"),
    [
        ("learn", "learn_one: RuntimeError: out of ideas"),
        ("raise", "predict_proba_one: KeyError: '(hidden)'"),
        ("exit", "predict_proba_one: SystemExit: goodbye"),
        ("nan", "gave {True: nan}, not {False: 1 - p, True: p}"),
        ("over", "gave {True: 1.5}"),
        ("words", "gave {'up': 1}"),
        ("bare", "gave 1,"),
    ],
)
@pytest.mark.parametrize(("after", "scored"), [(10, 0), (330, 10)])
def test_one_that_breaks_is_marked_failed_and_the_others_go_on(how, error, after, scored):
    settings, bars = plan("parts.plug_ins:Breaks", how=how, after=after), market(350)

    summary, forecasts = run(settings, [bars])

    assert error in summary.strategies["mine"].error
    assert summary.strategies["mine"].scored == scored
    assert run(Plan(), [bars])[1].items() <= forecasts.items()
    assert run(settings, np.split(bars, range(320, 350))) == (summary, forecasts)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"model": "nowhere:Mine"}, "No module named 'nowhere'; put it beside the settings"),
        ({"model": "parts.plug_ins:Nothing"}, r"plug_ins\.py has no Nothing"),
        ({"model": "parts.plug_ins:Breaks"}, "missing 2 required positional arguments"),
        ({"model": "parts.plug_ins:Spy", "arguments": {"a": 1}}, "takes no arguments"),
        ({"model": "river.linear_model:LinearRegression"}, "needs predict_proba_one"),
        ({"model": "parts.plug_ins:Spy", "policy": "gated"}, "has no rate to reduce"),
        ({"model": "math:sqrt"}, "a plug-in needs"),
        ({"model": "mine.py:Mine"}, "without .py"),
        ({"model": object()}, "a plug-in needs"),
        ({"model": "mine.py"}, "or a plug-in as module:Class"),
        ({"model": "bayes", "arguments": {"a": 1}}, "sets arguments, which bayes does not"),
        ({"model": "parts.plug_ins:Spy", "learning_rate": 1}, "it reads arguments"),
    ],
)
def test_a_mistake_is_named_at_the_start(table, cause):
    with pytest.raises(ValueError, match=cause):
        Plan(strategy={"mine": table})


def test_a_stored_plan_is_read_without_importing_its_plug_in():
    stored = Plan.model_validate_json('{"strategy": {"mine": {"model": "nowhere:Mine"}}}')
    assert "do not name this code" in run(stored, [market(330)])[0].strategies["mine"].error
    with pytest.raises(ValueError, match="strategy mine needs code that your settings do not"):
        stored.with_code_from(plan("parts.plug_ins:Spy")).check()


def test_a_secret_is_in_no_summary_recipe_stored_plan_or_error():
    own = plan("parts.plug_ins:Remote", api_key="sesame-123", pin=987_654, limit=340)
    summary, _ = run(own, [market(360)])
    shown = summary.model_dump_json() + own.stored() + own.line_up()["mine"].recipe.text

    assert "refused (hidden) and (hidden)" in summary.strategies["mine"].error
    assert "sesame" not in shown
    assert '"pin":"hidden:' in shown
    assert '"limit":340' in shown

    stored = Plan.model_validate_json(own.stored())
    assert stored.line_up()["mine"].recipe == own.line_up()["mine"].recipe
    assert run(stored.with_code_from(own), [market(360)])[0] == summary
    other = plan("parts.plug_ins:Remote", api_key="another", pin=987_654, limit=340)
    assert other.line_up()["mine"].recipe != own.line_up()["mine"].recipe


def test_an_endless_loop_is_ended():
    guard, threads = Guard(seconds=0.05), []

    def spin():
        threads.append(threading.current_thread())
        while True:
            pass

    guard.run(lambda: guard.call("spin", spin))

    threads[0].join(60)
    assert (guard.failure, threads[0].is_alive()) == ("spin gave no answer within 0.05 s", False)


@pytest.mark.parametrize("call", ["__init__", "predict_proba_one", "learn_one"])
def test_one_that_hangs_fails_alone(call, monkeypatch):
    settings, bars, release = plan("parts.plug_ins:Saves"), market(340), threading.Event()
    monkeypatch.setattr(f"parts.plug_ins.Saves.{call}", lambda *_, **__: release.wait() and None)

    experiment = Experiment(settings, MINUTE, seconds=0.2)
    experiment.advance(bars)
    release.set()

    strategies = experiment.summary().strategies
    assert strategies["mine"].error.endswith("gave no answer within 0.2 s")
    assert (strategies["mine"].scored, strategies["online"].scored) == (0, 14)


@pytest.mark.parametrize("fault", [None, "save", "objects", "restore", "edited"])
def test_saved_state_is_used_only_if_it_is_whole_and_the_code_is_unchanged(fault, monkeypatch):
    settings = plan("parts.plug_ins:Saves", fault=fault)
    old, new = Experiment(settings, MINUTE), Experiment(settings, MINUTE)
    old.advance(market(340))
    state = old.learners[recipe := old.line_up["mine"].recipe].save()
    if fault == "edited":
        monkeypatch.setattr(plug_in, "module_digest", lambda _: "another")

    assert not old.learners[recipe].opaque
    with pytest.raises(ValueError, match="cannot restore") if fault else nullcontext():
        new.learners[recipe].restore(state)


def test_saved_state_names_its_code_as_released_journals_do():
    experiment = Experiment(plan("parts.plug_ins:Saves"), MINUTE)
    source = (Path(__file__).parents[1] / "parts/plug_ins.py").read_bytes()
    assert experiment.new_learner("mine").save()["model.source"] == sha256(source).hexdigest()


def test_the_example_runs_as_the_manual_says(tmp_path):
    (bars := tmp_path / "bars.csv").write_text(csv_text(market(1500)))
    command = Path(sys.executable).with_name("paperpace")
    arguments = ["replay", bars, "--config", EXAMPLES / "plug-ins.toml", "--add", "bayes", "--json"]

    result = subprocess.run([command, *arguments], cwd=tmp_path, capture_output=True, check=True)

    strategies = json.loads(result.stdout)["strategies"]
    assert strategies["last_move"]["twin"] == "last_move_fixed"
    assert strategies["last_move"]["vs_coin"]["advantage"] > 0.005
    assert strategies["last_move"]["parameter_drift"] is None
    assert (strategies["tree"]["scored"], strategies["tree"]["error"]) == (1174, None)
