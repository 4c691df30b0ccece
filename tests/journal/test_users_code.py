"""Plug-ins and feature functions that a journal names: their failures, edits and secrets."""

# ruff: noqa: ASYNC240

import importlib
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from paperpace.config.sources import load
from paperpace.errors import FatalError, InputError
from paperpace.journal.writer import writing
from paperpace.live.recorder import Recorder
from paperpace.research.verify import difference
from paperpace_strategies.plan.plan import Plan
from parts.journal import STREAM, command, entry, session, sql, stored_run
from parts.markets import market

BARS = market(400)
CODE = """
import random
from pathlib import Path

Path("imported").touch()


class Model:
    def __init__(self, api_key=""):
        self.api_key, self.ups, self.count = api_key, 1, 2

    def predict_proba_one(self, x):
        return {True: self.ups / self.count}

    def learn_one(self, x, y):
        if Path("broken").exists():
            raise OSError(f"\\x1b[2Jrefused {self.api_key}")
        self.ups, self.count = self.ups + y, self.count + 1


class Unrepeatable(Model):
    def __init__(self):
        super().__init__()
        self.ups = random.random()

    def save_state(self):
        return {"ups": float(self.ups), "count": self.count}

    def restore_state(self, state):
        self.ups, self.count = float(state["ups"]), int(state["count"])


def spread(bars):
    return bars.high.max() / bars.low.min()
"""
SETTINGS = """
experiment.strategies = ["online", "model", "featured"]
feature.spread = { function = "own_code:spread", lookback = 20 }
strategy.model = { model = "own_code:Model", arguments = { api_key = "hunter2" } }
strategy.featured = { policy = "online", features = ["basic", "spread"] }
"""
DATA, CONFIG, REPORT = Path("data"), Path("own.toml"), Path("report.html")
IMPORTED, BROKEN = Path("imported"), Path("broken")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write_code(CODE)
    CONFIG.write_text(SETTINGS)
    yield
    sys.modules.pop("own_code", None)


def write_code(text):
    """And forget that it was ever imported."""
    Path("own_code.py").write_text(text)
    IMPORTED.unlink(missing_ok=True)
    sys.modules.pop("own_code", None)
    importlib.invalidate_caches()


async def live_session(start, stop, plan=None):
    """Take bars one by one, and give the live counts."""
    batches = [BARS[i : i + 1] for i in range(start, stop)]
    history = [] if DATA.exists() else [BARS[:start]]
    summary = await session(DATA, *history, *batches, plan=plan or load(CONFIG))
    return {name: score.scored for name, score in summary.live.items()}


@pytest.mark.parametrize("model", ["Model", "Unrepeatable"])
async def test_a_plug_in_that_failed_goes_on_with_its_record_once_mended(model):
    plan = Plan(
        experiment={"strategies": ["own"]}, strategy={"own": {"model": f"own_code:{model}"}}
    )
    with writing(DATA) as writer:
        recorder = Recorder(writer.database, STREAM, plan)
        recorder.resume()
        for bars in np.split(BARS[:370], range(340, 370)):
            if bars["time"][0] == BARS["time"][361]:
                BROKEN.touch()
            writer.add(last := entry(recorder, bars))
        await writer.commit()
    BROKEN.unlink()

    mended = await live_session(370, 380, plan)

    assert (last.summary.live["own"].scored, mended["own"]) == (22, 31)
    assert sql(DATA, "SELECT count(*) FROM records") == [(2,)]
    table = pl.read_csv(command("export").encode())
    assert table["own_probability"][-11:].is_null().to_list() == [True] * 2 + [False] * 9
    assert len(stored_run(DATA).frame("own")) == table["own_log_loss"].count()
    assert model == "Unrepeatable" or difference(stored_run(DATA, own=plan)) is None


async def test_a_feature_function_goes_on_across_a_restart_until_it_is_edited():
    await live_session(340, 345)
    write_code(CODE + "\n# A comment changes nothing.\n")
    assert (await live_session(345, 350))["featured"] == 10
    assert difference(stored_run(DATA, own=load(CONFIG))) is None

    write_code(CODE.replace("bars.low.min()", "bars.close[-1]"))
    live = await live_session(350, 353)

    assert (live["online"], live["model"], live["featured"]) == (13, 13, 2)


@pytest.mark.parametrize("summary", ["summary", "'stale'"])
async def test_commands_run_only_code_that_the_users_own_settings_name(summary):
    await live_session(399, 400)
    sql(DATA, f"UPDATE checkpoints SET summary = {summary}")
    write_code(CODE)

    for name in ("status", "export", "report"):
        command(name)
    with pytest.raises(InputError, match=r"do not name the code of featured, .*model.* --config"):
        command("verify")
    assert not IMPORTED.exists()

    if summary == "summary":
        assert command("verify", "--config", CONFIG).endswith("give the recorded results\n")
        assert IMPORTED.exists()


async def test_a_failure_shows_no_secret_and_moves_no_cursor():
    await live_session(340, 341)
    BROKEN.touch()
    await live_session(341, 342)
    sql(DATA, "UPDATE checkpoints SET summary = json_set(summary, '$.conclusion', char(27, 155))")
    command("report", "--config", CONFIG)

    with pytest.raises(FatalError, match="differ") as failure:
        command("verify", "--config", CONFIG)
    shown = command("status") + command("status", "--json") + failure.value.stdout
    assert "refused" in shown
    assert not {"\x1b", "\x9b"} & {*shown}
    assert "hunter2" not in shown + REPORT.read_text()
    stored = (DATA / "journal.sqlite").read_bytes()
    assert not any("hunter2".encode(code) in stored for code in ("utf-8", "utf-32-le"))
