"""The simulation behind docs/concepts/verdict.md, on fewer and shorter runs."""

import runpy
from pathlib import Path
from types import SimpleNamespace

simulation = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "benchmarks/verdict.py"))


def test_looked_at_after_every_bar_the_intervals_hold_where_a_t_interval_does_not():
    runs = [simulation.outcome(*simulation.signal_market(seed, 3000, 0.25)) for seed in range(100)]
    comparisons, alpha = 7 * len(runs), 0.05 / 7
    assert sum(run.misses for run in runs) / comparisons <= alpha
    assert sum(run.t_misses for run in runs) / comparisons > 5 * alpha


def test_a_signal_that_changes_sign_is_adapting():
    runs = [simulation.outcome(*simulation.signal_market(seed, 20_000, 0.5)) for seed in range(5)]
    assert {run.verdict for run in runs} == {"adapting"}


def test_learning_that_a_thin_market_is_flat_is_not_adapting():
    runs = [simulation.outcome(*simulation.thin_market(seed, 20_000)) for seed in range(10)]
    assert {(run.any_adapting, run.verdict) for run in runs} == {(False, "better_than_fixed")}
