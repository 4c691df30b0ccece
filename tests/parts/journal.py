"""Filling and reading a journal without a daemon."""

import sqlite3
from contextlib import closing

from typer.testing import CliRunner

from paperpace.cli import app
from paperpace.journal.reader import Reader
from paperpace.journal.writer import writing
from paperpace.live.recorder import Recorder
from paperpace.stream import Stream
from paperpace_strategies.features.bars import NO_BARS
from paperpace_strategies.plan.plan import Plan
from paperpace_strategies.trading.facts import NO_FACTS, Facts

STREAM = Stream("binance", "ETH/USDT", "1m")


def entry(recorder, bars, now=None, revised=NO_BARS, facts=NO_FACTS):
    """Take facts and then bars as the daemon does, by default just after the last has closed."""
    period = recorder.experiment.counts.progress().period
    now = now or int(bars["time"].max(initial=0)) + period + 2000
    recorder.accounts.add(facts, recorder.fills(0) if facts.funding else ())
    recorder.accounts.advance(bars)
    return recorder.entry(bars, recorder.experiment.advance(bars, lambda: now), revised, facts)


async def session(folder, *batches, plan=None, stream=STREAM, revised=NO_BARS):
    """Resume, take each batch of bars or facts, stop, and give the summary."""
    with writing(folder) as writer:
        recorder = Recorder(writer.database, stream, plan or Plan())
        writer.add(last := recorder.resume())
        for batch in batches:
            if isinstance(batch, Facts):
                await writer.commit()
                writer.add(last := entry(recorder, NO_BARS, facts=batch))
            else:
                writer.add(last := entry(recorder, batch, revised=revised))
        await writer.commit()
    return last.summary


def stored_run(folder, stream=STREAM, own=None):
    return Reader(folder, own).run(stream)


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "journal.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


def command(*arguments):
    """Run it in this process, and give its stdout. An error is raised, with that as `stdout`."""
    result = CliRunner().invoke(app, [*map(str, arguments)])
    if result.exception:
        result.exception.stdout = result.stdout
        raise result.exception
    return result.stdout
