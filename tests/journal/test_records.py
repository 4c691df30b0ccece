"""What restarts and changes of the settings do to the record."""

import asyncio
import itertools
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperpace.research.verify import difference
from paperpace_strategies.learner import Learner
from paperpace_strategies.models.logistic import Logistic
from paperpace_strategies.plan.plan import Plan
from parts.journal import session, sql, stored_run
from parts.markets import market, replayed, rough_market

BARS = market(500)
HISTORY, LIVE = BARS[:400], np.split(BARS[400:450], 50)
SLOW = {"slow": {"policy": "rolling", "window": 300}}
FORECASTS = "SELECT * FROM forecasts"


def is_a_replay(summary, bars, plan=None):
    expected = replayed(bars, plan=plan)
    return summary.model_dump(mode="json", include={*expected}) == expected


def live(summary):
    return {name: score.scored for name, score in summary.live.items() if "auto" not in name}


@pytest.fixture
async def folder(tmp_path):
    """400 bars of history, and then 50 that were forecast live."""
    await session(tmp_path, HISTORY, *LIVE)
    return tmp_path


@pytest.fixture
def learned(monkeypatch):
    """How many bars each call to a learner taught it."""
    counts, advance = [], Learner.advance

    def counted(learner, span):
        counts.extend([len(made)] if len(made := advance(learner, span)) else [])
        return made

    monkeypatch.setattr(Learner, "advance", counted)
    return counts


plans = st.builds(
    lambda cost, window, samples, names: Plan(
        experiment={
            "cost_bps": cost,
            "window": window,
            "warmup_samples": samples,
            "strategies": names,
        },
        strategy=SLOW | {"picky": {"policy": "rolling", "long_threshold": 0.6}},
    ),
    st.sampled_from([5, 1]),
    st.sampled_from([240, 20]),
    st.sampled_from([30, 30, 100]),
    st.sampled_from([["rolling"], ["rolling", "picky"], ["gated", "slow", "picky"], ["auto"]]),
)
accidents = st.sampled_from(
    [
        "SELECT 1",
        "SELECT 1",
        "DELETE FROM checkpoints",
        "UPDATE checkpoints SET state = substr(state, 1, 300), summary = '{}'",
        "UPDATE records SET learner = zeroblob(99) WHERE id % 2",
        "UPDATE records SET learned = learned - 60000 WHERE id % 3",
    ]
)


@settings(max_examples=25)
@given(st.integers(0, 99), st.lists(st.tuples(plans, st.integers(0, 80), accidents), max_size=7))
def test_any_history_of_restarts_equals_a_replay_and_rewrites_nothing(seed, sessions):
    bars, taken, published = rough_market(560, seed), 0, set()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for plan, count, accident in sessions:
            batches = np.array_split(bars[taken : taken + count], 3)
            taken += count

            summary = asyncio.run(session(folder, *batches, plan=plan))

            assert is_a_replay(summary, bars[:taken], plan)
            assert difference(stored_run(folder)) is None
            assert published <= (published := set(sql(folder, FORECASTS)))
            sql(folder, accident)
        if sessions:
            assert not sql(
                folder, "SELECT 1 FROM records GROUP BY strategy, recipe HAVING count(*) > 1"
            )


async def test_a_restart_does_no_learning_and_catch_up_is_counted_apart(folder, learned, logs):
    assert set(live(await session(folder)).values()) == {50}
    assert (learned, [line["event"] for line in logs]) == ([], ["resumed from the checkpoint"])

    summary = await session(folder, BARS[450:])

    # The forecast that stood at the stop was made in time. The other 49 were not.
    assert (summary.scored, set(live(summary).values())) == (174, {51})
    frame = stored_run(folder).frame("online").filter("live")
    assert frame["time"].to_list() == BARS["time"][400:451].tolist()
    assert summary.live["online"].log_loss == pytest.approx(frame["log_loss"].mean())


async def test_an_added_strategy_gets_the_stored_bars_as_history(folder, learned, logs):
    summary = await session(folder, plan=Plan(strategy=SLOW))

    assert live(summary) == {"fixed": 50, "online": 50, "rolling": 50, "gated": 50, "slow": 0}
    assert sum(learned) == 125
    assert is_a_replay(summary, BARS[:450], Plan(strategy=SLOW))
    assert [line["strategy"] for line in logs if "new record" in line["event"]] == ["slow"]


async def test_other_costs_and_thresholds_recompute_only_the_accounts(folder, learned):
    plan = Plan(experiment={"cost_bps": 1, "long_threshold": 0.6})
    summary = await session(folder, plan=plan)
    assert (learned, set(live(summary).values())) == ([], {50})
    assert is_a_replay(summary, BARS[:450], plan)


async def test_a_changed_strategy_starts_a_new_record_and_undoing_resumes_the_old(folder, logs):
    changed = await session(
        folder, BARS[450:451], BARS[451:452], plan=Plan(experiment={"window": 9})
    )
    assert live(changed) == {"fixed": 52, "online": 52, "rolling": 1, "gated": 52}

    undone = await session(folder)

    assert live(undone) == {"fixed": 52, "online": 52, "rolling": 51, "gated": 52}
    assert is_a_replay(undone, BARS[:452])
    assert [line["event"][:17] for line in logs if line.get("strategy") == "rolling"] == [
        "new record: the s",
        "an earlier record",
    ]


async def test_a_learner_that_cannot_be_saved_is_replayed_and_keeps_its_record(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(Logistic, "opaque", True)
    await session(tmp_path, HISTORY, *LIVE)
    summary = await session(tmp_path, BARS[450:])
    assert sql(tmp_path, "SELECT count(*), count(learner) FROM records") == [(6, 2)]
    assert set(live(summary).values()) == {51}
    assert is_a_replay(summary, BARS)


async def test_a_learner_that_does_not_repeat_itself_starts_a_new_record(folder, logs):
    sql(folder, "UPDATE records SET learner = NULL")
    sql(
        folder, f"UPDATE forecasts SET probability = 0.5 WHERE (record, time) = (2, {BARS[440][0]})"
    )
    before = set(sql(folder, FORECASTS))

    summary = await session(folder)

    assert live(summary) == {"fixed": 50, "online": 0, "rolling": 50, "gated": 50}
    assert is_a_replay(summary, BARS[:450])
    assert before < set(sql(folder, FORECASTS))
    assert [line["strategy"] for line in logs if line["log_level"] == "warning"] == ["online"]


async def test_a_long_journal_is_rebuilt_across_pieces(tmp_path):
    bars = rough_market(20_000)
    for plan, (start, end) in zip(
        (Plan(), Plan(experiment={"window": 9}), Plan()),
        itertools.pairwise((0, 9000, 19_000, 20_000)),
        strict=True,
    ):
        summary = await session(tmp_path, bars[start:end], plan=plan)
    assert is_a_replay(summary, bars)


async def test_a_revised_bar_is_counted_once_and_keeps_the_values_used(folder):
    revised = BARS[448:450].copy()
    revised["volume"] += 1
    await session(folder, BARS[450:451], BARS[451:452], revised=revised[:1])

    summary = await session(folder, BARS[:0], revised=revised)

    assert summary.revisions == 2
    assert stored_run(folder).bars.tolist() == BARS[:452].tolist()
    assert [row[1:] for row in sql(folder, "SELECT * FROM revisions")] == revised.tolist()


async def test_random_learners_each_start_one_new_record(tmp_path):
    tables = {
        f"r{n}": {"model": "parts.plug_ins:Unseeded", "arguments": {"number": n}} for n in range(3)
    }
    plan = Plan(strategy=tables)
    await session(tmp_path, market(3000), plan=plan)
    ((before,),) = sql(tmp_path, "SELECT count(*) FROM records")

    summary = await session(tmp_path, plan=plan)

    assert sql(tmp_path, "SELECT count(*) FROM records") == [(before + 2 * len(tables),)]
    assert {strategy.scored for strategy in summary.strategies.values()} == {summary.scored}
