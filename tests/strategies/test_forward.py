from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperpace_strategies.features.bars import BAR
from paperpace_strategies.trading.facts import Facts, Fill, Funding, Miss
from paperpace_strategies.trading.forward import ForwardAccounts, ForwardScore
from parts.markets import MINUTE, market


def bars_of(*prices, minutes=None):
    """A bar a minute from time 0, each given as its open and close."""
    rows = zip(minutes or range(len(prices)), prices, strict=True)
    return np.array([(n * MINUTE, o, max(o, c), min(o, c), c, 1) for n, (o, c) in rows], BAR)


def score(bars, **facts):
    accounts = ForwardAccounts(["a"], MINUTE)
    accounts.add(Facts(**facts))
    accounts.advance(bars)
    return accounts.scores()["a"]


def test_an_account_that_never_traded_has_no_results():
    assert score(market(9), funding=[Funding(1, 0.01)]) == ForwardScore()


def test_a_long_and_a_short_give_the_sums_worked_out_on_paper():
    found = score(
        bars_of((100, 104), (104, 110), (110, 100), (100, 99)),
        fills=[
            Fill(2000, "a", 0, 1, 99, 101, 10),
            Fill(2 * MINUTE + 2000, "a", 1, -1, 109, 111, 20),
        ],
        misses=[Miss(3 * MINUTE, "a")],
        funding=[Funding(0, 0.5), Funding(2 * MINUTE, 0.001), Funding(3 * MINUTE, 0.003)],
    )

    prices = log(109 / 101) + log(1 - (99 / 109 - 1))
    net = prices + log(1 - 0.001) + log(1 - 2 * 0.002) + log(1 - 0.001) + log(1 + 0.003)
    assert (found.position, found.entry_price, found.turnover) == (-1, 109, 3)
    assert (found.trades, found.win_rate, found.missed_fills) == (1, 1, 1)
    assert (found.net_log_return, found.fees, found.funding) == pytest.approx((net, 0.005, -0.002))
    assert found.slippage_bps == pytest.approx((100 + 10_000 / 110) / 2)


def test_the_interval_and_the_sharpe_ratio_are_of_each_bars_return():
    bars = bars_of((90, 100), (100, 102), (102, 101), (101, 104))
    found = score(bars, fills=[Fill(MINUTE, "a", 0, 1, 100, 100, 0)])

    returns = np.diff(np.log([100, 102, 101, 104]))
    variance = 0.01 + (returns**2).sum()
    radius = np.sqrt(variance * np.log(variance / (0.01 * 0.05**2)))
    assert (found.profit.low, found.profit.high) == pytest.approx(
        log(1.04) + np.r_[-radius, radius]
    )
    assert found.sharpe == pytest.approx(returns.mean() / returns.std() * np.sqrt(365 * 24 * 60))


def test_a_fill_costs_its_fee_at_once_and_earns_nothing_of_the_bars_before_it():
    found = score(bars_of((50, 100)), fills=[Fill(MINUTE + 1, "a", 0, 1, 99, 101, 10)])
    assert (found.position, found.entry_price, found.slippage_bps) == (1, 101, None)
    assert found.net_log_return == pytest.approx(log(0.999))


def test_a_fill_in_a_missing_bar_is_compared_with_the_next_open():
    bars = bars_of((90, 90), (100, 100), minutes=[0, 5])
    found = score(bars, fills=[Fill(MINUTE, "a", 0, -1, 98, 102, 0)])
    assert found.slippage_bps == pytest.approx(200)


def test_a_gain_smaller_than_its_fees_is_no_win():
    fills = [Fill(1, "a", 0, 1, 100, 100, 10), Fill(MINUTE, "a", 1, 0, 100.15, 100.15, 10)]
    found = score(bars_of((100, 100)), fills=fills)
    assert (found.trades, found.win_rate, found.entry_price) == (1, 0, None)


def test_a_short_through_a_doubling_loses_everything():
    found = score(bars_of((100, 250)), fills=[Fill(1, "a", 0, -1, 100, 100, 0)])
    assert found.net_log_return == pytest.approx(log(1e-9))


@given(st.integers(0, 2**32))
def test_late_funding_splits_and_restarts_change_no_bit(seed):
    dice, bars, names = np.random.default_rng(seed), market(40, start=0), ["a", "b"]
    fills, held = [], dict.fromkeys(names, 0)
    for bar in bars:
        for name in names:
            if (wanted := int(dice.integers(-1, 2))) != held[name] and dice.random() < 0.4:
                time, bid = int(bar["time"] + dice.integers(2) * 2000), float(bar["open"])
                fills.append(Fill(time, name, held[name], wanted, bid, bid * 1.001, 5))
                held[name] = wanted
    fills.sort()
    funding = [Funding(n * MINUTE, dice.normal(0, 0.001)) for n in range(1, 40, 3)]
    at_once = ForwardAccounts(names, MINUTE)
    at_once.add(Facts(fills=fills, funding=funding))
    at_once.advance(bars)

    live, seen, unpaid = ForwardAccounts(names, MINUTE), 0, funding
    for count, end in enumerate((bars["time"] + MINUTE).tolist(), 1):
        live.add(Facts(fills=[fill for fill in fills if end - MINUTE <= fill.time < end]))
        if unpaid and (count == len(bars) or dice.random() < 0.2):
            due = [rate for rate in unpaid if rate.time < end]
            since = [fill for fill in fills if unpaid[0].time <= fill.time < end]
            live.add(Facts(funding=due), since)
            unpaid = unpaid[len(due) :]
        if count == len(bars) or dice.random() < 0.5:
            live.advance(bars[seen:count])
            saved, live, seen = live.save(), ForwardAccounts(names, MINUTE), count
            live.restore(saved)

    assert live.scores() == at_once.scores()
