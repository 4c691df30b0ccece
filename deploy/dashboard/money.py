"""The two accounts of each strategy: forward at real quotes, and over every bar."""

from dashboard.panels import Query, Role, graph, grid
from dashboard.queries import PROFIT, each, gain, series
from paperpace_strategies.trading.account import COST_LEVELS_BPS

_PERCENT = {"unit": "percentunit", "decimals": 2}


def forward_panels():
    yield grid(
        "Forward accounts in detail",
        "Fees and funding are what was paid, as a share of equity. Slippage is how much worse "
        "the fills were than their bars' opens. A missed fill found no good quote during its bar.",
        Query(each("live_entry_price"), "entry price"),
        Query(each("live_fees_total"), "fees", **_PERCENT),
        Query(each("live_funding"), "funding", **_PERCENT),
        Query(each("live_slippage_bps"), "slippage", unit="suffix: bps", decimals=1),
        Query(each("live_missed_fills_total"), "missed fills"),
    )


def account_panels():
    holding = gain(f"max({series('buy_and_hold_log_return')})")
    for kind, when in ("gross", "before"), ("net", "after"):
        yield graph(
            f"Return {when} costs",
            "The account that books every scored bar at its open, history included.",
            Query(gain(each(f"{kind}_log_return"))),
            Query(holding, "buy and hold", Role.YARDSTICK),
            unit="percentunit",
            width=12,
        )
    yield grid(
        "Does it pay?",
        "A return is a profit only if its whole interval is above zero. Costs are for one side, "
        "so a round trip pays twice. An edge must break even above what trading really costs.",
        Query(each("profit_low") + " > bool 0", "a profit", words=PROFIT),
        *(
            Query(
                gain(each("net_log_return_at_bps", f'bps="{bps}"')), f"{bps} bps a side", **_PERCENT
            )
            for bps in COST_LEVELS_BPS
        ),
        Query(each("break_even_bps"), "breaks even at", unit="suffix: bps a side", decimals=2),
        Query(each("max_drawdown"), "largest net drawdown", **_PERCENT),
    )
