"""The simulations behind docs/concepts/verdict.md, on fewer and shorter runs."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

simulation, profit = (
    SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / f"benchmarks/{name}.py"))
    for name in ("verdict", "profit")
)


def test_looked_at_after_every_bar_the_intervals_hold_where_a_t_interval_does_not():
    runs = [simulation.outcome(*simulation.signal_market(seed, 3000, 0.25)) for seed in range(60)]
    assert sum(run.missed for run in runs) / len(runs) <= 0.05
    assert sum(run.t_missed for run in runs) / len(runs) > 0.2


def test_a_signal_that_changes_sign_is_learned_bar_by_bar():
    runs = [simulation.outcome(*simulation.signal_market(seed, 20_000, 0.3)) for seed in range(3)]
    assert {run.answer for run in runs} == {"per_bar"}


@pytest.mark.parametrize(
    "market",
    [
        lambda *size: simulation.signal_market(*size, 0),
        simulation.heavy_tailed_market,
        simulation.thin_market,
    ],
)
def test_noise_has_no_winner_at_any_look(market):
    assert not any(simulation.outcome(*market(seed, 8000)).first_winner for seed in range(10))


def test_random_positions_are_seldom_called_a_profit():
    bars, *_ = simulation.heavy_tailed_market(0, 5000)
    assert sum(profit.ever_called_a_profit(bars, 16, seed) for seed in range(100)) <= 5
