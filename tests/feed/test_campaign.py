"""Every fault at once, on every venue, through the daemon's runner and journal, with restarts."""

import asyncio
import random
from collections import Counter
from contextlib import closing

import numpy as np

from paperpace.config.settings import StreamPlan
from paperpace.demo.faults import Fault
from paperpace.demo.venue import Listing
from paperpace.journal.reader import Reader
from paperpace.journal.writer import writing
from paperpace.live.committer import Committer
from paperpace.live.runner import Runner, Shared
from paperpace.live.threads import LearnerThreads
from paperpace.research.verify import difference
from paperpace.status import Board
from parts.faults import FAULTS, QUOTE_FAULTS, page, scaled, without
from parts.markets import MINUTE, market, replayed
from parts.simulation import STREAMS, Simulation, on

PAST, COUNT, RESTARTS, REVISIONS = 600, 2200, 4, 8
PLAN = StreamPlan(
    history="1d",
    experiment={"strategies": ["online"], "long_threshold": 0.75, "short_threshold": 0.25},
)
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
        self._lasting, self._lasts_until = self._time_fault, self._time_fault_until = None, 0
        self._simulation = Simulation(np.delete(bars, [*absent]), times[PAST] + 20_000, stream)
        self._simulation.faults = dict.fromkeys(["markets", "time", "bars"], self._fault)
        troubles = [*QUOTE_FAULTS.values(), page(503), *[None] * 20]
        self._simulation.faults["quotes"] = lambda _: dice.choice(troubles)
        self._clock = self._simulation.clock
        self._clock.host_error = dice.choice([-400, 400])
        self._deck = []

    async def run(self):
        stops = sorted(self._dice.sample(self._times[PAST : COUNT - 200], RESTARTS))
        for stop in stops:
            await self._run_until(stop)
            self._clock.elapsed += self._dice.choice([1, 100, 6000])
        await self._run_until(self._times[COUNT])
        return Reader(self._folder).run(self._stream)

    async def _run_until(self, last_bar):
        board, done = Board(), asyncio.Event()

        def on_status(status):
            if (status.last_bar or 0) >= last_bar:
                done.set()
            elif self._revise_at and (status.last_bar or 0) >= self._revise_at[0]:
                self.revised.add(status.last_bar)
                del self._revise_at[0]

        board.listeners.append(on_status)
        async with self._simulation.connected() as exchange:
            with writing(self._folder) as writer, closing(LearnerThreads()) as threads:
                journal = Committer(writer, board, self._clock)
                runner = Runner(
                    self._stream, PLAN, exchange, Shared(board, self._clock, journal, threads)
                )
                runner._commit = self._clock.watching(runner._commit)  # It takes no time.
                async with asyncio.timeout(300), asyncio.TaskGroup() as tasks:
                    task = tasks.create_task(runner.run())
                    await done.wait()
                    task.cancel()

    def _fault(self, call):
        self._simulation.calls.clear()
        fault = Fault()
        if call.endpoint == "time" and call.now < self._time_fault_until:
            return self._time_fault(call)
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

    def _lasting_hole(self, call):
        lacking = without(*(time for time in self._times if 0 < call.now - time < 100 * MINUTE))
        self._lasting, self._lasts_until = lambda _: lacking, call.now + 25_000

    def _time_ahead(self, call):
        self._spoil_time(lambda _: Fault(age=-10 * MINUTE))

    def _cached_time(self, call):
        self._spoil_time(lambda later: Fault(age=later.now - call.now))

    def _spoil_time(self, fault):
        self._time_fault, self._time_fault_until = fault, self._clock.true_now() + 12 * MINUTE

    def _wrong_prices(self, call):
        return scaled(1000, self._dice.choice([0, call.now - 2 * MINUTE]))

    def _unlisted(self, call):
        return Fault(listings=lambda _: [Listing.of("BTC/USDT"), Listing.of("BTC/USDT:USDT")])

    def _idle_retry_after(self, call):
        return page(200, "{}", retry_after="86400")


KINDS = [*FAULTS, "slow_reply", "clock_step", "suspend", "outage", "frozen_cache", "missing_row"]
KINDS += ["lasting_hole", "time_ahead", "cached_time", "wrong_prices", "unlisted"]
KINDS += ["idle_retry_after"]


async def assert_survives(stream, folder, seed):
    campaign = Campaign(stream, folder, seed)

    run = await campaign.run()

    assert run.bars.tolist() == campaign.expected[: len(run.bars)].tolist()
    replay = replayed(run.bars, plan=PLAN)
    assert run.summary.model_dump(mode="json", include={*replay}) == replay
    assert difference(run) is None
    assert (run.summary.gaps, run.summary.revisions) == (campaign.missing, len(campaign.revised))
    assert len(run.bars) * len(STREAMS) >= 10_000
    assert campaign.revised
    assert Reader(folder).facts(stream).fills
    assert set(+campaign.struck) == set(KINDS)


@on(STREAMS)
async def test_the_journal_ends_as_a_replay_with_exactly_the_gaps_and_revisions(stream, tmp_path):
    await assert_survives(stream, tmp_path, seed=0)
