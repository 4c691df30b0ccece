"""A stand-in exchange, a broker and a daemon, each in a process of its own, on loopback."""

import asyncio
import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.error import URLError
from urllib.request import urlopen

from measure import PAPERPACE
from paperpace.demo.faults import Fault
from paperpace.demo.stand_in import StandIn
from paperpace.demo.synthetic import synthetic_bars
from paperpace.journal.writer import writing
from paperpace.live.recorder import Recorder
from paperpace.stream import Stream
from paperpace_strategies.features.bars import pieces
from paperpace_strategies.plan.plan import Plan


def streams_of(exchange, count, timeframe):
    margin = ":USDT" if exchange == "binanceusdm" else ""
    return [Stream(exchange, f"A{n}/USDT{margin}", timeframe) for n in range(count)]


def markets(streams, past):
    """Each has this many closed bars, and a hundred to come."""
    period = streams[0].period
    start = (int(time.time() * 1000) // period - past) * period
    return {
        stream: synthetic_bars(past + 100, period=period, start=start, seed=1000 + seed)
        for seed, stream in enumerate(streams)
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(url):
    while True:
        with suppress(URLError, ConnectionError), urlopen(url) as reply:
            return reply.read()
        time.sleep(0.05)


@contextmanager
def exchange(bars, latency=0, **options):
    async def serve():
        stand_in = StandIn(bars, lambda: int(time.time() * 1000), **options)
        stand_in.fault = lambda _: Fault(delay=lambda: asyncio.sleep(latency))
        async with stand_in.serving(port=port):
            await asyncio.Future()

    port = free_port()
    process = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(serve()))
    process.start()
    try:
        wait_for(f"http://127.0.0.1:{port}/api/v3/time")
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()


@contextmanager
def started(*command, **variables):
    with subprocess.Popen(
        command, stderr=subprocess.DEVNULL, env=os.environ | variables
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def broker():
    port = free_port()
    with started(shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-p", str(port)):
        yield port


@contextmanager
def webhook():
    """Give an Apprise URL that takes every notification."""

    class Taker(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response_only(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Taker) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"json://127.0.0.1:{server.server_port}"
        server.shutdown()


def pointed_at(url, streams):
    """The variables that make a command use these streams on a stand-in."""
    name, _, timeframe = streams[0]
    table = {"exchange": name, "symbols": [s.symbol for s in streams], "timeframes": [timeframe]}
    return {
        "PAPERPACE_STREAMS": json.dumps([table]),
        f"PAPERPACE_EXCHANGES__{name.upper()}__BASE_URL": url,
    }


@contextmanager
def daemon(url, streams, folder, *flags, **variables):
    """Give its process id and its URL."""
    port = free_port()
    command = [*PAPERPACE, "run", "--port", str(port), "--data-dir", folder, *flags]
    with started(*command, **pointed_at(url, streams), **variables) as process:
        yield process.pid, f"http://127.0.0.1:{port}"


def fill_journal(folder, bars_by_stream):
    """Write a journal as a daemon would have, and give its size."""
    with writing(folder) as writer:
        for stream, bars in bars_by_stream.items():
            recorder = Recorder(writer.database, stream, Plan())
            recorder.resume()
            for piece in pieces(bars):
                writer.add(recorder.entry(piece, recorder.experiment.advance(piece)))
                asyncio.run(writer.commit())
    return writer.database.path.stat().st_size
