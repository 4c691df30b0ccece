"""The forward account's facts, stored and recomputed."""

import io
import math

import polars as pl
import pytest

from paperpace.research.verify import difference
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.trading.facts import Facts, Fill, Funding, Miss
from parts.journal import command, session, sql, stored_run
from parts.markets import market

BARS = market(345)
TIME = BARS["time"].tolist()
BUY = Fill(TIME[330] + 2500, "online", 0, 1, 99.0, 100.0, 5.0)
SELL = Fill(TIME[340] + 2500, "online", 1, 0, 102.0, 103.0, 5.0)
NET = math.log(102 / 100 * (1 - 0.0005) ** 2 * (1 - 0.001))


@pytest.fixture
async def folder(tmp_path):
    """A purchase, a miss, a restart, funding and a sale."""
    opening = Facts(fills=[BUY], misses=[Miss(TIME[330], "fixed")])
    await session(tmp_path, BARS[:330], opening, BARS[330:335])
    closing = Facts(fills=[SELL], funding=[Funding(TIME[333], 0.001)])
    await session(tmp_path, BARS[335:340], closing, BARS[340:])
    return tmp_path


@pytest.mark.parametrize(
    ("accident", "plan"),
    [
        ("SELECT 1", Plan()),
        ("DELETE FROM checkpoints", Plan()),
        ("SELECT 1", Plan(experiment={"fee_bps": 50, "long_threshold": 0.9, "window": 9})),
    ],
)
async def test_the_account_is_the_same_after_any_restart(folder, accident, plan):
    before = stored_run(folder).summary.live
    sql(folder, accident)

    live = (await session(folder, plan=plan)).live

    assert live["online"] == before["online"]
    assert live["online"].net_log_return == pytest.approx(NET)
    assert (live["online"].funding, live["fixed"].missed_fills) == (0.001, 1)
    assert difference(stored_run(folder)) is None


async def test_a_new_record_starts_flat_and_the_old_one_keeps_its_trades(folder):
    changed = await session(folder, plan=Plan(experiment={"learning_rate": 0.01}))
    undone = await session(folder)
    assert (changed.live["online"].turnover, undone.live["online"].turnover) == (0, 2)


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("UPDATE fills SET ask = 101", "live.online."),
        ("UPDATE fills SET fee_bps = 0", "live.online."),
        ("UPDATE funding SET rate = 0.002", "live.online."),
        ("DELETE FROM misses", "live.fixed.missed_fills"),
        ('DELETE FROM fills WHERE "after" = 1', "its earlier fills leave it at 0"),
    ],
)
def test_verify_recomputes_the_account(folder, change, found):
    sql(folder, change)
    assert found in difference(stored_run(folder))


def test_the_trades_are_exported_at_the_side_of_the_quote_that_they_took(folder):
    table = pl.read_csv(io.StringIO(command("export", "--trades", "--data-dir", folder)))
    assert ",".join(table.columns) == "time,strategy,before,after,price,bid,ask,fee_bps"
    assert table.rows() == [
        (BUY.time, "online", 0, 1, 100, 99, 100, 5),
        (SELL.time, "online", 1, 0, 102, 102, 103, 5),
    ]


@pytest.mark.parametrize(
    "summary",
    [
        "json_remove(summary, '$.winner', '$.live.online.fees')",
        "json_set(summary, '$.retired', 1, '$.strategies.online.retired', 2)",
        "json_set(summary, '$.settings.version', '0.0.1', '$.up', 1)",
        "'not JSON'",
    ],
)
def test_a_summary_that_this_version_did_not_write_is_rebuilt(folder, summary):
    before = stored_run(folder).summary
    sql(folder, f"UPDATE checkpoints SET summary = {summary}")
    assert stored_run(folder).summary == before
