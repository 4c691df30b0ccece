"""The optional strategies in the daemon and its journal."""

import json
import shutil
import signal
import time
from pathlib import Path

import pytest

from paperpace.demo.stand_in import StandIn
from paperpace.stream import Stream
from paperpace_strategies.plan.plan import Plan
from parts.journal import session, sql
from parts.markets import MINUTE, market, replayed
from parts.process import running, samples

STREAM = Stream("binance", "ETH/USDT", "1s")
EXAMPLE = Path(__file__).parents[2] / "examples" / "last_move.py"
OPTIONAL = {"bayes": {}, "mlp_lm": {}, "mlp_sgd": {}, "adwin": {}, "ddm": {"ddm_threshold": 1}}
TABLES = OPTIONAL | {
    "saves": {"model": "parts.plug_ins:Saves"},
    "river": {"model": "river.naive_bayes:GaussianNB", "policy": "rolling"},
    "breaks": {"model": "parts.plug_ins:Breaks", "arguments": {"how": "learn", "after": 350}},
}


def now():
    return int(time.time() * 1000)


async def test_they_run_live_survive_a_kill_and_equal_a_replay(tmp_path, monkeypatch):
    tables = OPTIONAL | {"mine": {"model": "last_move:LastMove"}}
    shutil.copy(EXAMPLE, tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    bars = market(1500, period=1000, start=(now() // 1000 - 700) * 1000)
    arguments = ["run", "--exchange", "binance", "--symbol", "ETH/USDT", "--timeframe", "1s"]

    async def one_life(url, after):
        async with running(
            tmp_path,
            *arguments,
            history="300s",
            strategy=json.dumps(tables),
            experiment__scaling="volatility",
            exchanges__binance__base_url=url,
            exchanges__binance__settle_seconds=0.1,
        ) as daemon:
            (status,) = await daemon.until_all(lambda s: s["live"]["mine"]["scored"] > after)
            value = samples((await daemon.get("/metrics"))[1])
            await daemon.stop(signal.SIGKILL)
        assert not any("new record" in line["event"] for line in daemon.log)
        assert all(value("paperpace_log_loss", **STREAM._asdict(), strategy=n) for n in tables)
        return status

    async with StandIn({STREAM: bars}, now).serving() as url:
        first = await one_life(url, after=0)
        status = await one_life(url, after=first["live"]["mine"]["scored"] + 1)

    seen = bars[(bars["time"] >= first["first_bar"]) & (bars["time"] <= status["last_bar"])]
    plan = Plan(experiment={"scaling": "volatility"}, strategy=tables)
    assert replayed(seen, 1000, plan).items() <= status.items()


@pytest.mark.parametrize("scaling", ["fixed", "online"])
async def test_they_join_a_stream_late_and_go_on_across_restarts(tmp_path, scaling):
    bars, plan = market(700), Plan(experiment={"scaling": scaling}, strategy=TABLES)
    await session(tmp_path, bars[:340], plan=Plan(experiment={"scaling": scaling}))
    for piece in (bars[340:345], bars[345:600], bars[600:]):
        summary = await session(tmp_path, piece, plan=plan)

    assert replayed(bars, MINUTE, plan).items() <= json.loads(summary.model_dump_json()).items()
    assert summary.strategies["breaks"].scored == 30
    assert sql(tmp_path, "SELECT count(*) FROM records") == [(len(plan.line_up()),)]


async def test_those_that_can_save_their_state_resume_without_a_replay(tmp_path, logs):
    tables = {"saves": TABLES["saves"]}
    plan = Plan(experiment={"strategies": ["bayes", "mlp_lm", "mlp_sgd", "saves"]}, strategy=tables)
    await session(tmp_path, market(400), plan=plan)
    await session(tmp_path, plan=plan)
    assert [line["event"] for line in logs] == ["resumed from the checkpoint"]


async def test_a_plug_in_that_changed_its_mind_starts_a_new_record(tmp_path, logs, monkeypatch):
    bars, plan = market(400), Plan(strategy={"mine": {"model": "parts.plug_ins:Restless"}})
    await session(tmp_path, bars[:380], plan=plan)
    monkeypatch.setattr("parts.plug_ins.Restless.learn_one", lambda *_: None)

    summary = await session(tmp_path, bars[380:], plan=plan)

    anew = {line["strategy"] for line in logs if "new record" in line["event"]}
    assert anew == {"mine", "mine_fixed"}
    assert replayed(bars, MINUTE, plan).items() <= json.loads(summary.model_dump_json()).items()
