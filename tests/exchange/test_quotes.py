import asyncio

import pytest

from paperpace.demo.faults import Fault
from paperpace.exchange.errors import FeedError
from paperpace.exchange.quotes import Quote, QuoteFault
from parts.faults import FAULTS, QUOTE_FAULTS
from parts.markets import MINUTE, START, market
from parts.simulation import FURTHER_STREAMS, STREAM, STREAMS, Simulation, in_turn, on

BARS = market(40)
NOW = START + 10 * MINUTE + 20_000
BINANCE, _, OKX, BYBIT, KRAKEN, COINBASE = STREAMS


def siblings(stream, count):
    return [stream._replace(symbol=stream.symbol.replace("ETH", f"A{n}")) for n in range(count)]


async def ready(exchange, stream):
    await exchange.check_symbol(stream.symbol)
    await exchange.clock.measure_if_due()


@on(STREAMS)
async def test_callers_share_one_request_where_the_venue_allows(stream):
    streams = siblings(stream, 5)
    simulation = Simulation(BARS, NOW, stream, streams)
    simulation.stand_in.quote = lambda s, _: (int(s.symbol[1]) + 1, 9) if s != stream else (1, 1)
    async with simulation.connected() as exchange:
        await ready(exchange, stream)
        quotes = await asyncio.gather(*(exchange.fetch_quote(s.symbol) for s in streams))

    assert [quote[:2] for quote in quotes] == [(n + 1, 9) for n in range(5)]
    assert quotes[-1].time == pytest.approx(simulation.clock.true_now(), abs=1000)
    assert len(simulation.times_asked("quotes")) == (5 if stream == COINBASE else 1)


@on(FURTHER_STREAMS)
async def test_the_further_venues_give_quotes_too(stream):
    simulation = Simulation(BARS, NOW, stream)
    simulation.stand_in.quote = lambda *_: (99.5, 100.5)
    async with simulation.connected() as exchange:
        await ready(exchange, stream)
        assert (await exchange.fetch_quote(stream.symbol))[:2] == (99.5, 100.5)


async def test_a_caller_never_gets_the_reply_to_a_request_that_was_already_sent():
    simulation, sent, go_on = Simulation(BARS, NOW), asyncio.Event(), asyncio.Event()
    simulation.stand_in.quote = lambda *_: (len(simulation.times_asked("quotes")), 9)
    simulation.faults["quotes"] = lambda _: sent.set() or Fault(delay=go_on.wait)
    async with simulation.connected() as exchange:
        await ready(exchange, STREAM)
        abandoned, early = (asyncio.create_task(exchange.fetch_quote(STREAM.symbol)) for _ in "ab")
        await sent.wait()
        late = asyncio.create_task(exchange.fetch_quote(STREAM.symbol))
        abandoned.cancel()
        await asyncio.sleep(0)
        go_on.set()
        assert ((await early).bid, (await late).bid) == (1, 2)


@on(STREAMS)
async def test_bad_quotes_are_told_apart(stream):
    simulation = Simulation(BARS, NOW, stream)
    spoilt = [
        Fault(rows=lambda rows, bid=bid: [row._replace(bid=bid) for row in rows])
        for bid in ("0", "NaN", "-1", None)
    ]
    simulation.faults["quotes"] = in_turn(
        *map(QUOTE_FAULTS.get, QuoteFault), *spoilt, FAULTS["unavailable"]
    )
    async with simulation.connected() as exchange:
        await ready(exchange, stream)
        missing, stale, crossed, *others = [
            await exchange.fetch_quote(stream.symbol) for _ in range(7)
        ]
        with pytest.raises(FeedError, match="cannot be reached"):
            await exchange.fetch_quote(stream.symbol)
        good = await exchange.fetch_quote(stream.symbol)

    assert (missing, crossed, others) == ("missing", "crossed", ["missing"] * 4)
    assert stale == "stale" if stream in (STREAM, OKX, COINBASE) else isinstance(stale, Quote)
    assert BARS[10]["low"] * 0.9999 < good.bid < good.ask < BARS[10]["high"] * 1.0001


@on([STREAM, KRAKEN, COINBASE])
async def test_quotes_and_funding_delay_no_bar_and_stay_within_the_rate_limit(stream):
    streams = siblings(stream, 3)

    async def delays(busy):
        simulation = Simulation(BARS, NOW + 30_000, stream, streams)
        async with simulation.following(*streams) as seen:
            await simulation.clock.sleep(11)
            while simulation.clock.elapsed < 17:
                await simulation.clock.sleep(0.01)
                if busy:
                    await simulation.exchange.fetch_quote(stream.symbol)
                    await simulation.exchange.fetch_funding(stream.symbol, 0)
        return sorted(each[-1] for each in seen.values()), simulation

    (quiet, _), (busy, simulation) = await delays(False), await delays(True)

    assert busy == pytest.approx(quiet, abs=0.002)
    exchange, quotes = simulation.exchange, len(simulation.times_asked("quotes"))
    assert 2 <= quotes <= 2 + 6 / exchange.transport.seconds(min(exchange.quirks.quote_cost, 2))


@pytest.mark.parametrize(
    ("stream", "terms"),
    [
        (BINANCE, (True, False, 10)),
        (STREAM, (False, True, 5)),
        (OKX, (False, True, 5)),
        (BYBIT, (False, True, 6)),
        (KRAKEN, (True, False, 40)),
        (COINBASE, (True, False, 120)),
    ],
)
async def test_a_markets_type_and_taker_fee_are_known(stream, terms):
    async with Simulation(BARS, NOW, stream).connected() as exchange:
        await exchange.check_symbol(stream.symbol)
        assert exchange.terms(stream.symbol) == terms
