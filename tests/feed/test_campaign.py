"""Every fault at once, on every venue, through the daemon's runner and journal, with restarts."""

import asyncio
import random
from collections import Counter
from contextlib import closing

import numpy as np
from paperpace.live.workers import Workers

from paperpace.config.settings import Settings
from paperpace.demo.faults import Fault
from paperpace.journal.reader import Reader
from paperpace.journal.writer import writing
from paperpace.live.committer import Committer
from paperpace.live.runner import Runner, Shared
from paperpace.research.verify import difference
from paperpace.status import Board
from parts.faults import FAULTS, page
from parts.markets import MINUTE, market, replayed
from parts.simulation import STREAMS, Simulation, on

PAST, COUNT, RESTARTS, REVISIONS = 600, 2200, 4, 8
SPOILS = [
    lambda row: row._replace(open=None),
    lambda row: row._replace(volume="NaN"),
    lambda row: row._replace(low="-1"),
    lambda row: row._replace(time=row.time + 14_000),
]


class Campaign:
    """A market with gaps and lastingly bad bars, and an exchange and a host that misbehave."""

    def __init__(self, stream, folder, seed):
        self._dice = dice = random.Random(f"{stream} {seed}")
        self._stream, self._folder = stream, folder
        bars = market(COUNT + 1000, seed)
        self._times = times = bars["time"].tolist()
        halt, pause = dice.randrange(PAST + 50, 1200), dice.randrange(1700, 2000)
        absent = {*dice.sample(range(1, COUNT - 20), 15), *range(halt, halt + 320)}
        absent |= {*range(pause, pause + 60)}
        invalid = dice.sample(sorted({*range(1, COUNT - 20)} - absent), 8)
        self._spoiled = {times[i]: SPOILS[n % len(SPOILS)] for n, i in enumerate(invalid)}
        self.missing = len(absent) + len(invalid)
        self.expected = np.delete(bars, [*absent, *invalid])
        self.revised, self.struck = set(), Counter()
        self._revise_at = sorted(dice.sample(times[PAST : COUNT - 300], REVISIONS))
        self._lasting, self._lasts_until = None, 0
        self._simulation = Simulation(np.delete(bars, [*absent]), times[PAST] + 20_000, stream)
        self._simulation.faults = dict.fromkeys(["markets", "time", "bars"], self._fault)
        self._clock = self._simulation.clock
        self._clock.host_error = dice.choice([-400, 400])
        self._deck = []

    async def run(self):
        stops = sorted(self._dice.sample(self._times[PAST : COUNT - 200], RESTARTS))
        for stop in stops:
            await self._run_until(stop)
            self._clock.elapsed += self._dice.choice([1, 100, 6000])
        await self._run_until(self._times[COUNT])
        with Reader(self._folder) as reader:
            return reader.run(self._stream)

    async def _run_until(self, last_bar):
        board, done = Board(), asyncio.Event()

        def on_status(status):
            if (status.last_bar or 0) >= last_bar:
                done.set()
            elif self._revise_at and (status.last_bar or 0) >= self._revise_at[0]:
                self.revised.add(status.last_bar)
                del self._revise_at[0]

        board.listeners.append(on_status)
        settings = Settings(history="1d")
        async with self._simulation.connected() as exchange:
            with writing(self._folder) as writer, closing(Workers()) as workers:
                journal = Committer(writer, board, self._clock)
                shared = Shared(settings, board, self._clock, journal, workers)
                async with asyncio.timeout(300), asyncio.TaskGroup() as tasks:
                    task = tasks.create_task(Runner(self._stream, exchange, shared).run())
                    await done.wait()
                    task.cancel()

    def _fault(self, call):
        self._simulation.calls.clear()
        fault = Fault()
        if call.now < self._lasts_until:
            fault = self._lasting(call)
        elif self._dice.random() < 0.1:
            self._deck = self._deck or self._dice.sample(KINDS, len(KINDS))
            name = self._deck.pop()
            self.struck[name] += call.endpoint == "bars"
            fault = FAULTS.get(name) or getattr(self, f"_{name}")(call) or Fault()
        return fault._replace(rows=lambda rows: [*map(self._as_served, fault.rows(rows))])

    def _as_served(self, row):
        if row.time in self.revised:
            return row._replace(volume="7")
        return self._spoiled[row.time](row) if row.time in self._spoiled else row

    def _slow_reply(self, call):
        return self._simulation.slow(self._dice.uniform(1, 70))

    def _clock_step(self, call):
        self._clock.host_error = self._dice.uniform(-900, 900)

    def _suspend(self, call):
        self._clock.suspended += self._dice.uniform(10, 1800)

    def _outage(self, call):
        self._lasting, self._lasts_until = lambda _: page(503), call.now + 10 * MINUTE

    def _frozen_cache(self, call):
        self._lasting = lambda later: Fault(age=later.now - call.now)
        self._lasts_until = call.now + self._simulation.exchange.patience

    def _missing_row(self, call):
        return Fault(rows=lambda rows: rows[:-2] + rows[-1:])


KINDS = [*FAULTS, "slow_reply", "clock_step", "suspend", "outage", "frozen_cache", "missing_row"]


async def assert_survives(stream, folder, seed):
    campaign = Campaign(stream, folder, seed)

    run = await campaign.run()

    assert run.bars.tolist() == campaign.expected[: len(run.bars)].tolist()
    replay = replayed(run.bars)
    assert run.summary.model_dump(mode="json", include={*replay}) == replay
    assert difference(run) is None
    assert (run.summary.gaps, run.summary.revisions) == (campaign.missing, len(campaign.revised))
    assert len(run.bars) * len(STREAMS) >= 10_000
    assert campaign.revised
    assert set(+campaign.struck) == set(KINDS)


@on(STREAMS)
async def test_the_journal_ends_as_a_replay_with_exactly_the_gaps_and_revisions(stream, tmp_path):
    await assert_survives(stream, tmp_path, seed=0)
