import json

import numpy as np
import pytest

from paperpace.bar_files import Series
from paperpace.research.replay import replay
from paperpace_strategies.plan.line_up import PUBLISHED
from paperpace_strategies.plan.plan import Plan
from parts.machine import shared
from parts.markets import MINUTE, REFERENCE, market, reference_bars
from parts.process import paperpace

GOLDEN = {
    "fixed": (0.726384863154, 0.0, -2.142967852619, 4305, 0),
    "online": (0.692066272229, 131.485469888792, -1.408159414376, 3859, 4674),
    "rolling": (0.700131402593, 37.811338663443, -1.53576971352, 4037, 146),
    "gated": (0.696767002363, 0.86458612761, -1.096862391114, 2535, 17),
}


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


def test_a_synthetic_market_gives_what_the_first_release_gave():
    """This needs no real bars. The values are from version 0.1.0, which matches the reference."""
    summary = replay(Series(market(5000), MINUTE), Plan()).summary
    found = {
        name: (own.log_loss, own.parameter_path, own.net_log_return, own.turnover, own.updates)
        for name, own in summary.strategies.items()
        if name in PUBLISHED
    }
    assert found == {name: pytest.approx(values, abs=1e-9) for name, values in GOLDEN.items()}


def test_the_first_forecasts_match_the_reference():
    expected = np.genfromtxt(shared("reference/first-forecasts.csv"), delimiter=",", names=True)

    run = replay(Series(reference_bars()[: 326 + len(expected)], 15 * MINUTE), Plan())

    for name in ("fixed", "online", "rolling", "gated"):
        frame = run.frame(name)
        assert frame["time"].to_list() == expected["time"].tolist()
        np.testing.assert_allclose(frame["probability"], expected[name], atol=1e-9, rtol=0)
