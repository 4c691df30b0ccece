from math import log, sqrt

import numpy as np
import pytest

from paperpace.demo.synthetic import echo_market
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.features.bars import PRICES
from paperpace_strategies.plan.plan import Plan
from parts.forecasts import performance, summary_of
from parts.markets import MINUTE, market, replayed, rough_market


def settled(forecasts, closes, opens=None, **settings):
    bars = market(len(closes) + 1)
    bars["close"] = [100, *closes]
    bars["open"][1:] = opens or bars["close"][:-1]
    return performance(bars, [*forecasts, 0.5], **settings)


def test_a_worked_example():
    # Long, still long, flipped to short, out.
    account = settled([0.55, 0.9, 0.45, 0.5], [110, 99, 103.95, 150], cost_bps=100)

    assert (account.turnover, account.flips, account.cost) == (4, 1, 0.04)
    assert account.net_log_return_at_bps[0] == pytest.approx(log(1.1 * 0.9 * 0.95))
    assert account.net_log_return_at_bps[10] == pytest.approx(log(1.099 * 0.9 * 0.948 * 0.999))
    assert account.net_log_return == pytest.approx(log(1.09 * 0.9 * 0.93 * 0.99))
    assert account.max_drawdown == pytest.approx(1 - 0.9 * 0.93 * 0.99)
    assert (account.trades, account.win_rate) == (2, 0)
    returns = np.log([1.09, 0.9, 0.93, 0.99])
    assert account.sharpe == pytest.approx(returns.mean() / returns.std() * sqrt(365 * 1440))
    variance = 0.01 + sum(returns**2)
    radius = sqrt(variance * log(variance / (0.01 * 0.05**2)))
    assert account.profit.low == pytest.approx(sum(returns) - radius)


def test_a_trade_wins_only_after_its_costs_and_the_move_to_the_next_open():
    account = settled(
        [0.9, 0.5, 0.9, 0.5], [101, 102, 102.1, 9], [100, 102, 102, 102.1], cost_bps=60
    )
    assert (account.trades, account.win_rate) == (2, 0.5)


def test_always_long_at_no_cost_is_buying_and_holding():
    bars = rough_market(500)
    bars["open"] *= np.random.default_rng(0).uniform(0.95, 1.05, len(bars))
    summary = summary_of(bars, {"fixed": [0.9] * len(bars)}, cost_bps=0)
    assert summary.strategies["fixed"].net_log_return == pytest.approx(
        summary.buy_and_hold_log_return
    )


def test_the_first_peak_is_the_starting_equity():
    assert settled([0.9], [80], cost_bps=0).max_drawdown == pytest.approx(0.2)


@pytest.mark.parametrize("opens", [[100, 100, 300, 100], [100, 300, 300, 100]])
def test_a_short_through_a_doubling_is_ruined_and_never_trades_again(opens):
    account = settled([0.1, 0.1, 0.1, 0.9], [100, 300, 100, 200], opens, cost_bps=0)
    assert (account.flags, account.turnover, account.position) == (("ruined",), 1, 0)
    assert account.net_log_return == account.gross_log_return == pytest.approx(log(1e-9))


def test_cost_aware_earns_on_an_edge_above_the_cost_and_stays_out_below_it():
    bars = echo_market(np.full(12_000, 0.25), period=MINUTE, start=0, seed=0).bars
    for price in PRICES:  # A usual move is now 100 bps, and a usual edge 20.
        bars[price] = (bars[price] / 100) ** 10

    cheap, dear = (
        replayed(bars, plan=Plan(experiment={"strategies": ["auto"], "cost_bps": bps}))
        for bps in (5, 100)
    )

    assert cheap["strategies"]["auto"]["profit"]["low"] > 0
    assert cheap["conclusion"].endswith("auto makes a profit at 5 bps a side.")
    assert dear["strategies"]["auto"]["turnover"] == 0


def test_a_pickier_strategy_shares_its_learner():
    picky = {"model": "auto", "long_threshold": 0.58, "short_threshold": 0.42}
    tables = {"picky": picky, "eager": {"model": "auto", "rule": "threshold"}}
    experiment = Experiment(Plan(experiment={"strategies": [*tables]}, strategy=tables), MINUTE)
    experiment.advance(market(3000))
    picky, eager, _ = experiment.summary().strategies.values()
    assert (len(experiment.learners), picky.log_loss) == (2, eager.log_loss)
    assert 0 < picky.turnover < eager.turnover


def test_at_its_break_even_cost_a_strategy_ends_where_it_began():
    bars = market(1001)
    forecasts = [0.5 + 0.1 * side for side in np.sign(bars["close"] - bars["open"])]
    free = performance(bars, forecasts, cost_bps=0)

    charged = performance(bars, forecasts, cost_bps=free.break_even_bps)

    assert abs(charged.net_log_return) < free.gross_log_return / 1000
