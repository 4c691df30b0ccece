import asyncio
import gzip
import random
import signal
import time

import numpy as np
import pytest

from paperpace.demo.faults import Fault
from paperpace.demo.stand_in import StandIn
from paperpace.errors import FatalError, InputError
from paperpace.research.download import Download
from paperpace.times import DAY, format_time
from paperpace_strategies.features.bars import BAR
from parts.faults import FAULTS, altered, page, scaled
from parts.machine import until
from parts.markets import MINUTE, csv_text, market
from parts.process import running
from parts.simulation import DEEP_STREAMS, STREAM, STREAMS, Simulation, in_turn, on

BARS = market(6000)
TIME = BARS["time"].tolist()
NOW = TIME[5000] + 20_000  # Bar 5000 is forming.
OKX, KRAKEN = STREAMS[2], STREAMS[4]
DOWN = [page(503)] * 99


@pytest.fixture
def file(tmp_path):
    return tmp_path / "bars [1].csv"


async def download(
    file, since, until=None, stream=STREAM, bars=BARS, now=NOW, fault=None, force=False
):
    simulation = Simulation(bars, now, stream)
    simulation.faults["bars"] = fault
    async with simulation.connected() as exchange, asyncio.timeout(60):
        await Download(exchange, stream, file, simulation.clock).run(since, until, force=force)
    return simulation


async def interrupt(file, since, pages, **options):
    with pytest.raises(FatalError, match=r"cannot be reached .*run the same command again"):
        await download(file, since, fault=in_turn(*[None] * pages, *DOWN), **options)


def saved(file):
    return np.loadtxt(file, BAR, delimiter=",", skiprows=1, ndmin=1).tolist()


@on(DEEP_STREAMS)
async def test_it_saves_the_closed_bars_and_leaves_nothing_else(file, stream, logs):
    await download(file, TIME[100], stream=stream)
    assert saved(file) == BARS[100:5000].tolist()
    assert (list(file.parent.iterdir()), logs) == ([file], [])


@pytest.mark.parametrize(
    ("since", "until", "first", "end"),
    [
        (TIME[10], TIME[20], 10, 20),
        (TIME[10] + 1, TIME[20] + 1, 11, 21),
        (TIME[10], TIME[11], 10, 11),
        (TIME[4990], TIME[5900], 4990, 5000),
        (-60 * MINUTE, -30 * MINUTE, 4941, 4971),
        (None, None, 0, 5000),
    ],
)
async def test_the_range_includes_its_start_and_not_its_end(file, since, until, first, end):
    await download(file, since, until)
    assert saved(file) == BARS[first:end].tolist()


@on(DEEP_STREAMS)
@pytest.mark.parametrize("seed", range(2))
async def test_gaps_and_faults_change_nothing(file, stream, seed):
    dice, faults = random.Random(seed), list(FAULTS.values())
    bars = np.delete(BARS, [*dice.sample(range(5000), 5), *range(1500, 2800), *range(4400, 4600)])

    await download(
        file,
        TIME[0],
        TIME[4500],
        stream,
        bars,
        fault=lambda _: dice.choice(faults) if dice.random() < 0.2 else None,
    )

    assert saved(file) == bars[bars["time"] < TIME[4500]].tolist()


async def test_pages_are_asked_for_ahead_and_none_twice(file):
    next_is_asked = asyncio.Event()
    faults = in_turn(
        *[None] * 3, Fault(delay=next_is_asked.wait), Fault(rows=lambda r: next_is_asked.set() or r)
    )

    simulation = await download(file, TIME[0], TIME[4900], STREAMS[0], fault=faults)

    assert not simulation.errors
    assert len(simulation.times_asked("bars")) == 5


async def test_it_says_where_the_exchange_has_less_than_was_asked(file, logs):
    await download(file, TIME[0], stream=KRAKEN, bars=BARS[:4900])
    assert saved(file) == BARS[4180:4900].tolist()
    assert [line["event"] for line in logs] == [
        f"the exchange gives no bars before {format_time(TIME[4180])}",
        f"the exchange gives no closed bars after {format_time(TIME[4899])}",
    ]


async def test_an_exchange_that_goes_blank_is_a_failure_and_not_the_end_of_the_market(file):
    with pytest.raises(FatalError, match="no ETH/USDT:USDT bars, old or new"):
        await download(file, TIME[0], fault=in_turn(None, *[FAULTS["no rows"]] * 999))
    assert not file.exists()


@pytest.mark.parametrize(
    ("since", "until", "cause"),
    [
        (TIME[20], TIME[10], "must be after --since"),
        (TIME[5000], None, "check --since"),
        (TIME[0] - 99 * MINUTE, TIME[0], "gives no closed bars from"),
    ],
)
async def test_a_range_with_no_bars_is_refused(file, since, until, cause):
    with pytest.raises(InputError, match=cause):
        await download(file, since, until)
    assert not list(file.parent.iterdir())


@pytest.mark.parametrize("damage", [b"", b"torn", bytes(100)])
@pytest.mark.parametrize(("since", "most"), [(0, 9), (50, 9), (4000, 4)])
async def test_it_resumes_without_fetching_again(file, damage, since, most):
    await interrupt(file, TIME[0], pages=10, stream=OKX)
    (part,) = file.parent.iterdir()
    part.write_bytes(part.read_bytes() + damage)

    simulation = await download(file, TIME[since], stream=OKX)

    assert saved(file) == BARS[since:5000].tolist()
    assert len(simulation.times_asked("bars")) <= most
    assert list(file.parent.iterdir()) == [file]


async def test_resuming_with_another_range_gives_that_range(file):
    await interrupt(file, TIME[1000], pages=2)
    await download(file, TIME[500], TIME[1200])
    assert saved(file) == BARS[500:1200].tolist()


@pytest.mark.parametrize("symbol", ["BTC/USDT:USDT", STREAM.symbol])
async def test_another_markets_unfinished_download_is_not_used(file, symbol):
    other = STREAM._replace(symbol=symbol)
    await interrupt(file, TIME[0], pages=2, stream=other, bars=market(6000, seed=1))
    await download(file, TIME[0])
    assert saved(file) == BARS[:5000].tolist()


@pytest.mark.parametrize(("since", "first"), [(None, 1000), (TIME[3000], 1000), (TIME[7], 7)])
async def test_an_existing_file_grows_and_has_no_hole(file, since, first):
    file.write_text(csv_text(BARS[1000:2000]))
    await download(file, since)
    assert saved(file) == BARS[first:5000].tolist()


async def test_an_existing_file_keeps_a_bar_that_was_revised_since(file, logs):
    file.write_text(csv_text(BARS[:2000]))
    await download(file, None, fault=altered({TIME[1999]: lambda row: row._replace(volume="7")}))
    assert saved(file) == BARS[:5000].tolist()
    assert [line["first"] for line in logs] == [format_time(TIME[1999])]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (csv_text(market(100, seed=1)), "not those that the exchange gives"),
        (csv_text(market(100, period=5 * MINUTE)), "it has 100 bars of 5m"),
        (csv_text(BARS[:100]).replace("\n", ",note\n"), "--force"),
        (csv_text(BARS[:100]).replace("000,", ","), "not Unix milliseconds"),
        ("my notes\n", "--force"),
    ],
    ids=["market", "timeframe", "extra column", "seconds", "text"],
)
async def test_an_existing_file_of_anything_else_is_left_alone(file, text, cause):
    file.write_text(text)
    with pytest.raises(InputError, match=cause):
        await download(file, TIME[0])
    assert (file.read_text(), list(file.parent.iterdir())) == (text, [file])
    await download(file, TIME[4990], force=True)
    assert saved(file) == BARS[4990:5000].tolist()


@pytest.mark.parametrize("shifted", [slice(100, 250), slice(0, 150), slice(398, 400)])
async def test_stored_times_that_follow_daylight_saving_stay_as_they_are(file, shifted):
    bars = market(460, period=DAY, start=19_000 * DAY)
    stored = bars[20:420].copy()
    stored["time"][shifted] -= 60 * MINUTE
    file.write_text(csv_text(stored))
    stream = STREAM._replace(timeframe="1d")
    await download(file, 19_000 * DAY, None, stream, bars, now=bars["time"][450] + MINUTE)
    assert saved(file)[-430:] == [*stored.tolist(), *bars[420:450].tolist()]
    assert saved(file)[:19] == bars[:19].tolist()


async def test_a_jump_in_the_price_is_saved_and_warned_of(file, logs):
    await download(file, TIME[4000], fault=scaled(1000, TIME[4500]))
    assert len(saved(file)) == 1000
    assert [format_time(TIME[4500]) in line["event"] for line in logs] == [True]


@pytest.mark.parametrize("suffix", [".parquet", ".csv.xz"])
async def test_a_name_that_promises_another_format_is_refused(file, suffix):
    with pytest.raises(InputError, match="written to a CSV file"):
        await download(file.with_suffix(suffix), TIME[0])


async def test_empty_replies_cost_an_unfinished_download_nothing(file):
    await interrupt(file, TIME[0], pages=3)
    before = {part: part.read_bytes() for part in file.parent.iterdir()}
    with pytest.raises(FatalError, match=r"no bars around .*run the same command again"):
        await download(file, TIME[0], fault=FAULTS["no rows"])
    assert {part: part.read_bytes() for part in file.parent.iterdir()} == before != {}


async def test_a_short_ban_is_waited_out_and_a_long_one_is_named(file):
    with pytest.raises(FatalError, match=f"none until {format_time(NOW + 7_200_000)[:16]}"):
        await download(file, TIME[0], fault=in_turn(None, page(418, retry_after="7200")))
    await download(file, TIME[0], fault=in_turn(None, FAULTS["ban"]))
    assert saved(file) == BARS[:5000].tolist()


async def test_an_existing_file_is_untouched_by_a_failure(file):
    file.write_text(csv_text(BARS[:100]))
    await interrupt(file, None, pages=3)
    assert file.read_text() == csv_text(BARS[:100])


async def test_a_file_that_appears_meanwhile_is_not_overwritten(file):
    with pytest.raises(InputError, match="--force"):
        await download(file, TIME[4000], fault=lambda _: file.write_text("mine") and None)
    assert file.read_text() == "mine"


async def test_the_command_survives_a_kill(tmp_path):
    start = (int(time.time()) // 60 - 7000) * MINUTE
    bars, asked, stuck = market(6000, start=start), [], [Fault(delay=asyncio.Event().wait)]
    stand_in = StandIn({STREAM: bars}, lambda: int(time.time() * 1000))

    def fault(call):
        if call.endpoint == "bars":
            asked.append(int(call.request.query["startTime"]))
            return stuck[0] if asked[-1] > start + 2500 * MINUTE else None

    stand_in.fault = fault
    command = ["download", "-o", "eth.csv.gz", "--timeframe", "1m", "--since", format_time(start)]
    command += ["--until", str(start + 5000 * MINUTE)]
    async with stand_in.serving() as url:
        async with running(tmp_path, *command, exchanges__binanceusdm__base_url=url) as process:
            await until(lambda: any(p.stat().st_size > 140_000 for p in tmp_path.glob("*.part")))
            await process.stop(signal.SIGKILL)
        assert not (tmp_path / "eth.csv.gz").exists()
        stuck[0], asked[:] = None, []
        async with running(tmp_path, *command, exchanges__binanceusdm__base_url=url) as process:
            assert await process.exit_status() == 0

    assert min(asked) > start + 2500 * MINUTE
    assert saved(gzip.decompress((tmp_path / "eth.csv.gz").read_bytes()).decode().splitlines()) == (
        bars[:5000].tolist()
    )
    assert process.stdout == ""
    assert process.stderr.startswith("eth.csv.gz: 5,000 bars of 1m from ")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--since", "31/01/2024"], "--since '31/01/2024': expected a date"),
        (["--symbol", "A/B", "--symbol", "C/D"], "a file holds one stream, but 2 are named"),
    ],
)
async def test_bad_usage_is_one_line(tmp_path, flags, cause):
    async with (
        StandIn({}, lambda: NOW).serving() as url,
        running(
            tmp_path, "download", "-o", "a.csv", *flags, exchanges__binanceusdm__base_url=url
        ) as process,
    ):
        assert await process.exit_status() == 2
    (line,) = process.stderr.splitlines()
    assert cause in line
