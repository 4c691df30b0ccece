"""Filling and reading a journal without a daemon."""

import sqlite3
from contextlib import closing

from typer.testing import CliRunner

from paperpace.cli import app
from paperpace.journal.reader import Reader
from paperpace.journal.writer import writing
from paperpace.live.resume import JournaledExperiment
from paperpace.stream import Stream
from paperpace_strategies.features.bars import NO_BARS
from paperpace_strategies.plan.line_up import Plan

STREAM = Stream("binance", "ETH/USDT", "1m")


async def session(folder, *batches, plan=None, stream=STREAM, revised=NO_BARS):
    """Resume, take each batch just after its last bar has closed, stop, and give the summary."""
    with writing(folder) as writer:
        experiment = JournaledExperiment(writer.database, stream, plan or Plan())
        writer.add(entry := experiment.resume())
        for bars in batches:
            now = int(bars["time"].max(initial=0)) + stream.period + 2000
            writer.add(entry := experiment.advance(bars, revised, lambda now=now: now))
        await writer.commit()
    return entry.summary


def stored_run(folder, stream=STREAM):
    with Reader(folder) as reader:
        return reader.run(stream)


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
