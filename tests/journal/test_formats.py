"""Journals that earlier versions wrote. These files are never written again."""

import shutil
from pathlib import Path

import pytest

from paperpace.journal.formats import FORMAT_VERSION
from paperpace.journal.reader import Reader
from paperpace.research.verify import difference
from paperpace_strategies.plan.plan import Plan
from parts.journal import STREAM, session, sql, stored_run

PLAN = Plan(
    experiment={"warmup_samples": 20, "window": 16, "retrain_every": 8, "gate_batch": 4},
    strategy={"slow": {"policy": "online", "learning_rate": 0.002}},
)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
async def test_it_opens_whole_and_its_records_go_on(tmp_path, version):
    """It has 60 synthetic bars with gaps, the last 10 live, a revision, and an earlier record."""
    shutil.copy(Path(__file__).with_name(f"format-{version}.sqlite"), tmp_path / "journal.sqlite")
    run, forecasts = stored_run(tmp_path), set(sql(tmp_path, "SELECT * FROM forecasts"))
    assert (len(run.bars), difference(run)) == (60, None)
    assert run.plan.line_up()["slow"] == PLAN.line_up()["slow"]

    later = run.bars[-1:].copy()
    later["time"] += run.period
    summary = await session(tmp_path, later, plan=PLAN)

    assert (summary.bars, summary.revisions) == (61, 1)
    assert (summary.live["slow"].scored, summary.live["rolling"].scored) == (12, 11)
    assert forecasts < set(sql(tmp_path, "SELECT * FROM forecasts"))
    in_use = "SELECT count(*) FROM records JOIN streams ON stream = streams.id WHERE NOT set_aside"
    assert sql(tmp_path, in_use) == [(len(PLAN.line_up()) + 1,)]
    assert difference(stored_run(tmp_path)) is None


def test_format_2_has_forward_facts_notes_and_blocks_that_were_set_aside(tmp_path):
    shutil.copy(Path(__file__).with_name("format-2.sqlite"), tmp_path / "journal.sqlite")
    live, aside = stored_run(tmp_path).summary.live, Reader(tmp_path, set_aside=1).run(STREAM)

    assert (live["slow"].position, live["slow"].funding, live["online"].missed_fills) == (
        1,
        1e-4,
        1,
    )
    assert Reader(tmp_path).notes() == {"example": "kept"}
    assert (len(aside.bars), difference(aside)) == (1400, None)
    assert sql(tmp_path, "SELECT count(*) FROM bar_blocks, forecast_blocks") == [(1,)]
