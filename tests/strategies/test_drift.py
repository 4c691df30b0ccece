import re
import subprocess
import sys

import numpy as np
import pytest
from river import drift

from paperpace_strategies.features.basic import NAMES
from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.logistic import Logistic, LogisticSettings
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.policies import POLICIES


@pytest.mark.parametrize(("name", "detector"), [("adwin", drift.ADWIN), ("ddm", drift.binary.DDM)])
def test_it_refits_on_the_window_exactly_when_rivers_detector_says(name, detector):
    random = np.random.default_rng(1)
    x = random.normal(size=(2500, 8))
    sign = np.where(np.arange(len(x)) < 1200, 1, -1)
    samples = Samples(x, 1.0 * (sign * x[:, 0] + random.normal(size=len(x)) > 0))
    model, plain = (Logistic(LogisticSettings(), NAMES) for _ in range(2))
    policy = POLICIES[name](POLICIES[name].Settings())
    model.fit(samples[:300])
    plain.fit(samples[:300])
    policy.begin(reference_loss=0.7)

    learned = policy.learn(model, samples, 300)

    detector, forecasts, alarms = detector(), [], []
    for i in range(300, len(x)):
        forecasts.append(plain.forecast(x[i : i + 1]).item())
        detector.update((forecasts[-1] >= 0.5) != bool(samples.labels[i]))
        if detector.drift_detected:
            alarms.append(i)
            plain.fit(samples[i - 239 : i + 1])
    assert (learned.forecasts.tolist(), (learned.updated + 300).tolist()) == (forecasts, alarms)
    assert any(1200 < alarm < 1500 for alarm in alarms)


@pytest.mark.parametrize(
    "plan",
    [
        {"experiment": {"strategies": ["adwin"]}},
        {"strategy": {"mine": {"model": "bayes", "policy": "ddm"}}},
        {"strategy": {"mine": {"model": "river.naive_bayes:GaussianNB"}}},
    ],
)
def test_without_river_the_error_says_what_to_install(plan, monkeypatch):
    monkeypatch.setitem(sys.modules, "river", None)
    with pytest.raises(ValueError, match=r"strategy \w+ .*needs River.*pip install river"):
        Plan(**plan)


def test_what_is_not_used_is_not_imported():
    script = (
        "import sys; from paperpace_strategies import experiment as e;"
        "e.Experiment(e.Plan(), 1); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert not re.search(r"\b(river|sklearn|polars)\b", modules)
