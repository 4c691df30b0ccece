import asyncio
import math
import re
import subprocess
from pathlib import Path

import pytest

from paperpace.health import ExchangeHealth
from paperpace.outputs.metrics import Exposition
from paperpace.status import Board
from paperpace_strategies.plan.plan import Plan
from parts.machine import program
from parts.markets import market, replayed, status
from parts.process import samples
from parts.statuses import changed

STREAM = {"exchange": "binance", "symbol": "ETH/USDT", "timeframe": "1m"}
AWKWARD = 'A"\\\n# HELP a\n# TYPE 币/USDT'


async def read(exposition):
    return b"".join([part async for part in exposition.scrape()]).decode()


def scrape(*statuses):
    board = Board(exchanges={"binance": ExchangeHealth(lambda: 0.25)}, broker_connected=True)
    for each in statuses:
        board.post(each)
    return asyncio.run(read(Exposition(board)))


def test_promtool_accepts_every_metric():
    text = scrape(status(), status(symbol=AWKWARD), status(3, "NEW/USDT", "warming_up"))
    command = [program("promtool"), "check", "metrics"]
    result = subprocess.run(command, input=text, text=True, capture_output=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_the_docs_list_exactly_the_metrics_there_are():
    docs = (Path(__file__).parents[2] / "docs" / "reference/outputs.md").read_text()
    exported = set(re.findall(r"# TYPE (paperpace_\w+)", scrape(status())))
    assert set(re.findall(r"paperpace_\w+", docs)) == exported


def test_the_docs_name_every_key_of_a_status():
    docs = (Path(__file__).parents[2] / "docs" / "reference/outputs.md").read_text()
    shown = status().model_dump()
    keys = {*shown, *shown["strategies"]["auto"], *shown["live"]["online"]}
    assert keys <= set(re.findall(r"`(\w+)`", docs))


def test_a_stream_with_every_value_defined_has_under_300_series():
    forward = {"position": 1, "entry_price": 9.5, "slippage_bps": 2, "net_log_return": -0.25}
    base = status(2000)
    score = {"scored": 9, "log_loss": 0.7, "vs_coin": base.strategies["auto"].vs_coin}
    full = changed(
        base,
        winner="auto",
        publish_delay_seconds=2,
        live=dict.fromkeys(base.strategies, score | forward),
    )
    text = scrape(full)
    value, auto = samples(text), full.strategies["auto"]

    assert 250 < text.count('symbol="ETH/USDT"') < 300
    assert value("paperpace_winner", **STREAM, strategy="auto") == 1
    assert value("paperpace_pace_best_bars", **STREAM, strategy="auto") == auto.pace.best_bars
    for memory in auto.pace.memories:
        labels = STREAM | {"strategy": "auto", "memory": str(memory.bars)}
        assert value("paperpace_pace_advantage", **labels) == memory.advantage
    for key, expected in forward.items():
        assert value(f"paperpace_live_{key}", **STREAM, strategy="gated") == expected
    for name, strategy in full.strategies.items():
        assert value("paperpace_log_loss", **STREAM, strategy=name) == strategy.log_loss


def test_a_chosen_rival_is_a_third_comparison():
    plan = Plan(strategy={"mine": {"policy": "online", "learning_rate": 0.1, "against": "online"}})
    rivalled = changed(status(), **replayed(market(400), plan=plan))
    value, labels = samples(scrape(rivalled)), STREAM | {"rival": "rival"}
    low = rivalled.strategies["mine"].vs_rival.low
    assert value("paperpace_advantage_low", **labels, strategy="mine") == low
    assert value("paperpace_advantage_low", **labels, strategy="online") is None


def test_a_symbol_stays_text_in_its_label():
    value = samples(scrape(status(symbol=AWKWARD)))
    assert value("paperpace_bars_total", **STREAM | {"symbol": AWKWARD}) == 400


def test_a_score_not_yet_defined_is_absent_while_counters_start_at_zero():
    value = samples(scrape(status(3, state="warming_up")))
    assert value("paperpace_log_loss", **STREAM, strategy="fixed") is None
    assert value("paperpace_log_loss_nats_total", **STREAM, strategy="fixed") == 0
    assert value("paperpace_feed_errors_total", exchange="binance", kind="timeout") == 0
    assert value("paperpace_stream_state", **STREAM, state="warming_up") == 1
    assert value("paperpace_stream_state", **STREAM, state="live") == 0


def test_the_counters_give_the_loss_of_a_recent_window():
    before, after = status(400), status(401)
    old, new = samples(scrape(before)), samples(scrape(after))
    labels = STREAM | {"strategy": "online"}
    forecast = before.strategies["online"].probability
    error = abs(forecast - (after.up - before.up))

    def increase(name):
        return new(name, **labels) - old(name, **labels)

    assert increase("paperpace_log_loss_nats_total") == pytest.approx(-math.log(1 - error))
    assert increase("paperpace_squared_error_total") == pytest.approx(error**2)


def test_only_a_gated_strategy_has_gate_metrics():
    gated = status(2000)
    value = samples(scrape(gated))
    labels, summary = STREAM | {"strategy": "gated"}, gated.strategies["gated"]
    assert value("paperpace_gate_threshold", **labels) == 1.1 * gated.reference_loss
    assert value("paperpace_gate_ema", **labels) == summary.gate.ema
    assert value("paperpace_gate_events_total", **labels) == summary.updates > 0
    assert value("paperpace_gate_events_total", **STREAM, strategy="online") is None


async def test_bars_go_on_during_a_scrape_which_shows_the_state_at_its_start():
    board, symbols = Board(), [f"A{number}/USDT" for number in range(10)]
    exposition, old, new = Exposition(board), status(400), status(401)

    def post(model):
        for symbol in symbols:
            board.post(model.model_copy(update={"symbol": symbol}))

    def bars(text):
        value = samples(text)
        return {value("paperpace_bars_total", **STREAM | {"symbol": s}) for s in symbols}

    post(old)
    first = asyncio.create_task(read(exposition))
    for _ in symbols:
        await asyncio.sleep(0)
        assert not first.done()
        post(new)
    assert bars(await first) == {400}
    assert bars(await read(exposition)) == {401}

    del board.statuses[old.stream._replace(symbol=symbols[0])]
    assert bars(await read(exposition)) == {None, 401}
