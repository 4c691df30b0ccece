import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.basic import NAMES, Basic
from paperpace_strategies.features.spans import Sampler
from paperpace_strategies.plan.plan import Plan
from parts.markets import MINUTE, market
from parts.plans import run

BARS = market(500)
SAMPLES, _ = Sampler({"basic": Basic("fixed")}, 320, MINUTE).advance(BARS, {}).select(NAMES)


def plan(model, policy="rolling", **table):
    table |= {"model": model, "policy": policy}
    return Plan(experiment={"strategies": ["mine"]}, strategy={"mine": table})


def forecasts(own, pieces=1):
    experiment = Experiment(own, MINUTE)
    made = [experiment.advance(piece)["mine"] for piece in np.array_split(BARS, pieces)]
    assert experiment.summary().strategies["mine"].error is None
    return np.concatenate(made)["probability"]


def test_a_refit_forecasts_its_span_in_one_call_as_scikit_learn_would(monkeypatch):
    fit = LogisticRegression().fit(SAMPLES.features[112:352], SAMPLES.labels[112:352])
    expected = fit.predict_proba(SAMPLES.features[352:384])[:, 1]
    sizes, predict = [], LogisticRegression.predict_proba
    monkeypatch.setattr(
        LogisticRegression, "predict_proba", lambda s, x: sizes.append(len(x)) or predict(s, x)
    )

    made = forecasts(plan("sklearn.linear_model:LogisticRegression"))

    assert made[32:64] == pytest.approx(expected, abs=1e-9)
    assert sizes.count(32) == 5


def test_one_with_partial_fit_learns_from_every_bar():
    classifier = SGDClassifier("log_loss", alpha=0.1, random_state=0)
    classifier.fit(SAMPLES.features[:256], SAMPLES.labels[:256])
    for i in range(256, 330):
        classifier.partial_fit(SAMPLES.features[i : i + 1], SAMPLES.labels[i : i + 1])
    made = forecasts(plan(SGDClassifier, "online", arguments={"loss": "log_loss", "alpha": 0.1}))
    assert made[10] == pytest.approx(classifier.predict_proba(SAMPLES.features[330:331])[0, 1])


@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        ("lightgbm:LGBMClassifier", {"n_estimators": 5, "verbose": -1, "n_jobs": 1}),
        (make_pipeline(RandomForestClassifier(2, max_depth=2)), {}),
        (make_pipeline(PolynomialFeatures(), LogisticRegression(C=0.01)), {}),
    ],
)
def test_any_split_gives_the_same_forecasts(model, arguments):
    own = plan(model, arguments=arguments)
    made = forecasts(own)
    assert forecasts(own, pieces=13) == pytest.approx(made, abs=1e-9)
    assert made.std() > 0.01


def test_one_that_looks_across_rows_is_shown_one_at_a_time():
    assert abs(forecasts(plan("parts.plug_ins:Peeks")) - 0.5).max() <= 0.01


def test_a_window_of_one_class_is_no_failure():
    summary, _ = run(plan(LogisticRegression, window=2, retrain_every=8), [BARS])
    assert (summary.strategies["mine"].error, summary.strategies["mine"].scored) == (None, 174)


@pytest.mark.parametrize(
    ("model", "policy", "cause"),
    [
        (LogisticRegression, "online", 'no partial_fit; set policy = "rolling"'),
        (SGDClassifier, "online", "with these arguments it has no predict_proba"),
        (LogisticRegression, "gated", "cannot be gated"),
    ],
)
def test_a_policy_that_does_not_suit_it_is_refused(model, policy, cause):
    with pytest.raises(ValueError, match=cause):
        plan(model, policy)
