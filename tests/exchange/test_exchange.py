import asyncio
import json
from email.utils import formatdate

import pytest

from paperpace.config.settings import ExchangeSettings
from paperpace.errors import FatalError, InputError
from paperpace.exchange.capacity import never_live, overload
from paperpace.exchange.client import Exchange
from paperpace.exchange.errors import FeedError
from paperpace.exchange.rate_limit import RateLimit
from paperpace.stream import Stream
from parts.faults import FAULTS, page
from parts.machine import free_port, shared
from parts.markets import MINUTE, START, market
from parts.simulation import STREAM, STREAMS, SimulatedClock, Simulation, during, first, on

NOW = START + 10 * MINUTE


async def failure(simulation, fault, stream=STREAM):
    """Fail one request for bars, then make one that works, and give the error."""
    simulation.faults["bars"] = first(1, fault)
    async with simulation.connected() as exchange:
        await exchange.check_symbol(stream.symbol)
        with pytest.raises(FeedError) as caught:
            await exchange.fetch_bars(stream, START, 5)
        assert len(await exchange.fetch_bars(stream, START, 5)) == 5
    return caught.value


@on(STREAMS)
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("geo-block", "blocked"),
        ("rate limit", "rate_limited"),
        ("ban", "rate_limited"),
        ("proxy timeout", "unreachable"),
        ("gateway timeout", "timeout"),
        ("delisted", "refused"),
        ("error page", "bad_reply"),
        ("cut off", "bad_reply"),
    ],
)
async def test_failures_are_named_in_one_line_and_counted_by_kind(stream, name, kind):
    simulation = Simulation(market(20), NOW, stream)

    error = await failure(simulation, FAULTS[name], stream)

    assert simulation.errors == {kind: 1}
    assert str(error).startswith(f"{stream.exchange} ")
    assert len(str(error).splitlines()) == 1
    assert len(str(error)) < 300


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [("120", 120, 121), (formatdate(NOW / 1000 + 90, usegmt=True), 90, 91), ("soon", 0.1, 2)],
)
async def test_retry_after_holds_back_every_request_to_the_exchange(header, least, most):
    simulation = Simulation(market(20), NOW)
    await failure(simulation, page(429, retry_after=header))
    refused, retried = simulation.times_asked("bars")
    assert least <= (retried - refused) / 1000 <= most


@pytest.mark.parametrize(("burst", "at_once"), [(0, 1), (15, 240)])
async def test_no_minute_holds_more_requests_than_the_limit(burst, at_once):
    clock, sent = SimulatedClock(NOW), []
    rate_limit = RateLimit(clock, burst)
    while clock.elapsed < 59.99:
        await rate_limit.wait(0.05)
        sent.append(clock.elapsed)
    assert sent.count(0) == pytest.approx(at_once, abs=1)
    assert len(sent) - 1 == pytest.approx(60 / 0.05, abs=1)


async def test_a_closed_port_is_reported_with_its_reason():
    port = free_port()
    settings = ExchangeSettings(base_url=f"http://127.0.0.1:{port}")
    exchange = Exchange("binanceusdm", settings, SimulatedClock(NOW))
    with pytest.raises(
        FeedError, match=rf"cannot be reached \(127.0.0.1:{port}: connection refused\)$"
    ):
        await exchange.check_symbol(STREAM.symbol)
    await exchange.close()


@pytest.mark.parametrize("typed", ["ETH/USDT", "ETHUSDT", "eth/usdt:usdt"])
async def test_an_unknown_symbol_names_the_nearest_among_many(typed):
    others = [STREAM._replace(symbol=f"A{n}/USDT:USDT") for n in range(50)]
    async with Simulation(market(20), NOW, others=others).connected() as exchange:
        with pytest.raises(InputError, match=f"symbol '{typed}'; nearest: ETH/USDT:USDT, "):
            await exchange.check_symbol(typed)


@on(STREAMS)
@pytest.mark.parametrize("name", ["error page", "other JSON"])
async def test_an_empty_list_of_markets_is_loaded_again(stream, name):
    simulation = Simulation(market(20), NOW, stream)
    simulation.faults["markets"] = during(NOW, NOW + 10_000, FAULTS[name])
    assert len(await simulation.run(through=START + 9 * MINUTE)) == 10
    assert simulation.errors.total() >= 3


@pytest.mark.parametrize(("name", "requests"), [("binance", 3), ("okx", 2), ("bybit", 5)])
async def test_each_type_of_market_is_loaded_once_and_only_when_needed(name, requests):
    streams = [Stream(name, symbol, "1m") for symbol in ("A/USDT", "A/USDT:USDT", "A/USD:A")]
    simulation = Simulation(market(20), NOW, streams[0], streams)
    async with simulation.connected() as exchange:
        await exchange.check_symbol("A/USDT")
        assert len(simulation.calls) == 1
        await asyncio.gather(*(exchange.check_symbol(stream.symbol) for stream in streams * 2))
        assert len(simulation.calls) == requests
        for stream in streams:
            assert (await exchange.fetch_bars(stream, START, 5)).tolist() == market(20)[:5].tolist()


@pytest.mark.parametrize(
    ("name", "timeframe"), [("coinbase", "4h"), ("kraken", "2w"), ("okx", "1M"), ("okx", "1s")]
)
def test_a_timeframe_that_cannot_be_followed_is_refused(name, timeframe):
    with pytest.raises(InputError, match=f"unknown {name} timeframe '{timeframe}'"):
        Exchange(name, ExchangeSettings(), SimulatedClock(NOW)).check_timeframe(timeframe)


@on(STREAMS)
async def test_overload_begins_where_the_requests_no_longer_fit(stream):
    simulation = Simulation(market(20), NOW, stream)
    async with simulation.connected() as exchange:
        await exchange.check_symbol(stream.symbol)

        async def seconds(request):
            limit = exchange.transport.rate_limit
            before = limit._all_paid_at = simulation.clock.elapsed
            limit._free_at = limit._spare_paid_at = before
            await request
            return limit._all_paid_at - before

        bar = await seconds(exchange.fetch_bars(stream, START, 50))
        quote = await seconds(exchange.fetch_quote(stream.symbol))
        funding = await seconds(exchange.fetch_funding(stream.symbol, 0)) / 60

    def streams(count, timeframe="1m"):
        symbols = (stream.symbol.replace("ETH", f"A{n}") for n in range(int(count)))
        return [Stream(stream.exchange, symbol, timeframe) for symbol in symbols]

    each, shared = (quote, 0) if stream.exchange == "coinbase" else (0, quote)
    fit = (60 - shared) / (bar + funding + each)
    elsewhere = [stream._replace(exchange="elsewhere")] * 9999
    assert overload(exchange, streams(fit * 0.99) + elsewhere) is None
    assert overload(exchange, streams(fit * 4, "5m")) is None
    assert f"{stream.exchange}'s rate limit" in overload(exchange, streams(fit * 1.01 + 1))


@pytest.mark.parametrize("name", ["binance", "okx", "bybit", "kraken"])
async def test_a_recorded_reply_gives_its_recorded_bars(name):
    (recorded,) = json.loads(shared(f"data/replies/{name}.json").read_text())["fetchOHLCV"]
    symbol, timeframe, since, limit = recorded["input"]
    stream = Stream(name, symbol, timeframe)
    simulation = Simulation(market(1), since + MINUTE, stream)
    text = json.dumps(recorded["httpResponse"]).replace("XBTUSDT", "BTCUSDT")
    simulation.faults["bars"] = page(200, text)

    async with simulation.connected() as exchange:
        await exchange.check_symbol(symbol)
        bars = await exchange.fetch_bars(stream, since, limit)

    assert bars.tolist() == [tuple(row) for row in recorded["parsedResponse"]]


@pytest.mark.parametrize(("settle", "warned"), [(2, True), (0.5, False)])
def test_bars_shorter_than_the_settle_delay_are_warned_of(settle, warned):
    exchange = Exchange("binance", ExchangeSettings(settle_seconds=settle), SimulatedClock(NOW))
    stream = STREAM._replace(exchange="binance", timeframe="1s")
    assert bool(never_live(exchange, [STREAM, stream])) is warned


@pytest.mark.parametrize(("status", "most"), [(200, 1), (404, 1), (503, 301)])
async def test_retry_after_on_a_reply_that_is_no_refusal_stops_nothing_for_long(status, most):
    simulation = Simulation(market(20), NOW)
    await failure(simulation, page(status, retry_after="86400"))
    assert simulation.clock.elapsed < most


@pytest.mark.parametrize("hook", ["throttle", "on_rest_response"])
async def test_a_ccxt_that_goes_past_a_hook_fails_at_its_first_request(hook):
    async def no_wait(cost):
        pass

    async with Simulation(market(20), NOW).connected() as exchange:
        bypass = no_wait if hook == "throttle" else lambda *reply: reply[5]
        setattr(exchange.transport.client, hook, bypass)
        with pytest.raises(FatalError, match=f"ccxt does not call {hook}, "):
            await exchange.check_symbol(STREAM.symbol)


@pytest.mark.parametrize(
    ("name", "parent"),
    [("binanceus", "binanceusdm"), ("okxus", "okx"), ("myokx", "okx"), ("bybiteu", "bybit")],
)
def test_a_regional_exchange_has_its_parents_quirks(name, parent):
    ours, theirs = (Exchange(n, ExchangeSettings(), SimulatedClock(NOW)) for n in (name, parent))
    assert (ours.quirks, ours.patience) == (theirs.quirks, 300_000)


@pytest.mark.parametrize(
    ("name", "fit", "too_many"), [("hyperliquid", 50, 61), ("bitfinex", 25, 31)]
)
def test_limits_that_ccxt_overstates_are_known(name, fit, too_many):
    exchange = Exchange(name, ExchangeSettings(), SimulatedClock(NOW))
    streams = [Stream(name, f"A{n}/USD", "1m") for n in range(too_many)]
    assert (overload(exchange, streams[:fit]), bool(overload(exchange, streams))) == (None, True)


@pytest.mark.parametrize(
    ("scheme", "reply", "words"),
    [
        ("http", b"", "cannot be reached (the connection was lost)"),
        ("http", b"hello\r\n\r\n", "sent a reply that cannot be used (it is not valid HTTP)"),
        ("http", None, "did not answer in time (the request was given up)"),
        ("https", b"hello\r\n\r\n", "cannot be reached (no secure connection can be made to 127."),
    ],
)
async def test_a_server_that_misbehaves_is_described_in_our_words(scheme, reply, words):
    async def answer(reader, writer):
        await (reader.read() if reply is None else reader.read(1))
        writer.write(reply or b"")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1") as server:
        url = f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        exchange = Exchange("binanceusdm", ExchangeSettings(base_url=url), SimulatedClock(NOW))
        exchange.transport.client.timeout = 50 if reply is None else 60_000
        exchange.transport.client.timeout_on_exit = 0
        with pytest.raises(FeedError) as caught:
            await exchange.check_symbol(STREAM.symbol)
        await exchange.close()
    assert str(caught.value).startswith(f"binanceusdm {words}")
