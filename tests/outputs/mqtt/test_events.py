import json
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from paperpace.clock import Clock
from paperpace.outputs.mqtt.events import MOST_WAITING, Event, EventKind, Events
from paperpace_strategies.experiment import Experiment
from paperpace_strategies.plan.plan import Plan
from parts.markets import MINUTE, market, status
from parts.statuses import changed, with_strategy


class StoppedClock(Clock):
    def monotonic(self):
        return 0


def found_in(statuses):
    events = Events({statuses[0].stream: statuses[0]}, StoppedClock())
    for each in statuses[1:]:
        events.see(each)
    return list(events.take(len(events)))


def in_states(statuses, *states):
    pairs = zip(statuses, states, strict=False)
    return [changed(each, state=state) for each, state in pairs]


@pytest.fixture(scope="module")
def statuses():
    """One for each bar of a live stream."""
    plan = Plan(experiment={"learning_rate": 0.5, "gate_multiplier": 0.5})
    experiment, bars, live, statuses = Experiment(plan, MINUTE), market(700), status(), []
    experiment.advance(bars[:325])
    for index in range(325, len(bars)):
        experiment.advance(bars[index : index + 1])
        statuses.append(live.model_copy(update=dict(experiment.summary())))
    return statuses


def test_events_retell_every_change_of_a_live_stream_and_nothing_else(statuses):
    events, first, last = found_in(statuses), statuses[0], statuses[-1]

    assert {e.kind for e in events} - {EventKind.CONCLUSION} == {
        EventKind.VERDICT,
        EventKind.POSITION,
        EventKind.GATE,
    }
    assert all(event.before != event.after for event in events)
    for name in last.strategies:
        for kind in EventKind.VERDICT, EventKind.POSITION:
            told = {e.last_bar: e for e in events if (e.strategy, e.kind) == (name, kind)}
            values = [(s.last_bar, getattr(s.strategies[name], kind)) for s in statuses]
            for (_, old), (bar, new) in pairwise(values):
                assert (old, new) == ((e.before, e.after) if (e := told.get(bar)) else (old, old))
    openings = last.strategies["gated"].updates - first.strategies["gated"].updates
    assert Counter(e.strategy for e in events if e.kind is EventKind.GATE) == {"gated": openings}


def test_a_new_conclusion_and_a_failed_strategy_are_each_told_once():
    before = changed(status(), answer="unclear")
    concluded = changed(before, answer="frozen", conclusion="So it is.")
    failed = with_strategy(concluded, "online", error="ValueError: no")
    events = found_in([before, concluded, concluded, failed, failed])
    assert [(e.kind, e.before, e.after) for e in events] == [
        ("conclusion", "unclear", "frozen"),
        ("strategy_failed", "working", "failed"),
    ]
    assert events[0].message == "binance ETH/USDT 1m: So it is."
    assert events[1].strategy == "online"
    assert events[1].message.endswith("ValueError: no")


def test_history_brings_no_event(statuses):
    states = ["warming_up", *["catching_up"] * 10, "live"]
    assert found_in(in_states(statuses[::30], *states)) == []


@pytest.mark.parametrize(
    ("states", "kinds"),
    [
        ("live stalled live", "stalled recovered"),
        ("live stalled stalled catching_up stalled catching_up live", "stalled recovered"),
        ("live stalled live stalled", "stalled recovered stalled"),
        ("stalled catching_up live", ""),
        ("live failed failed", "failed"),
    ],
)
def test_an_outage_is_told_once_and_its_bars_not_at_all(statuses, states, kinds):
    events = found_in(in_states(statuses[::30], *states.split()))
    assert [event.kind for event in events] == kinds.split()


def test_a_full_queue_loses_the_oldest(statuses):
    live, stalled, failed = in_states(statuses, "live", "stalled", "failed")
    events = found_in([*[live, stalled] * MOST_WAITING, failed])
    assert (len(events), events[-1].kind) == (MOST_WAITING, EventKind.FAILED)


def test_the_docs_show_a_real_event_and_every_kind():
    docs = (Path(__file__).parents[3] / "docs" / "reference/mqtt.md").read_text()
    Event(**json.loads(re.search(r"```json\n(.*?)```", docs, re.DOTALL)[1]))
    assert all(f"| `{kind}` |" in docs for kind in EventKind)
