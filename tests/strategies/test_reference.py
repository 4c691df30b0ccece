import json

import numpy as np
import pytest

from paperpace.bar_files import Series
from paperpace.research.replay import replay
from paperpace_strategies.plan.line_up import PUBLISHED, Plan
from parts.machine import shared
from parts.markets import MINUTE, REFERENCE, reference_bars
from parts.process import paperpace


def flattened(summary, path=()):
    if not isinstance(summary, dict):
        return {path: summary}
    return {k: v for key in summary for k, v in flattened(summary[key], (*path, key)).items()}


def test_replay_matches_the_reference_summary(monkeypatch):
    summary, accounts = (
        json.loads(shared(f"reference/{name}.json").read_text()) for name in ("summary", "accounts")
    )
    expected = flattened(summary) | flattened({"strategies": accounts})
    monkeypatch.setenv("PAPERPACE_EXPERIMENT__STRATEGIES", json.dumps(PUBLISHED))

    actual = flattened(json.loads(paperpace("replay", shared(REFERENCE), "--json").stdout))

    assert {key: actual[key] for key in expected} == pytest.approx(expected, abs=1e-9)
    assert all(type(actual[key]) is type(expected[key]) for key in expected)


def test_the_first_forecasts_match_the_reference():
    expected = np.genfromtxt(shared("reference/first-forecasts.csv"), delimiter=",", names=True)

    run = replay(Series(reference_bars()[: 326 + len(expected)], 15 * MINUTE), Plan())

    for name in ("fixed", "online", "rolling", "gated"):
        frame = run.frame(name)
        assert frame["time"].to_list() == expected["time"].tolist()
        np.testing.assert_allclose(frame["probability"], expected[name], atol=1e-9, rtol=0)
