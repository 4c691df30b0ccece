"""What can go wrong with a reply. Each fault works on every venue, in that venue's format."""

from aiohttp import web

from paperpace.demo.faults import Fault
from paperpace.demo.venue import BarRow
from paperpace.times import DAY


def page(status, text="<html>no</html>", retry_after=None):
    headers = {"Retry-After": retry_after} if retry_after else {}
    return Fault(reply=lambda _: web.Response(status=status, text=text, headers=headers))


def without(*times):
    return Fault(rows=lambda rows: [row for row in rows if row.time not in times])


def altered(changes):
    """Change the bars that open at these times: revise them, or make them invalid."""
    return Fault(rows=lambda rows: [changes[r.time](r) if r.time in changes else r for r in rows])


def scaled(factor, since=0):
    """Restate the prices of the bars that open from a time on."""

    def change(row):
        prices = (repr(float(price) * factor) for price in row.prices)
        return BarRow(row.time, *prices, row.volume) if row.time >= since else row

    return _each(change)


def _each(change):
    return Fault(rows=lambda rows: [change(row) for row in rows])


def _hang_up(call):
    if transport := call.request.transport:
        transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n[[17")
        transport.close()
    return web.Response()


def _with_a_later_row(rows):
    return rows + [row._replace(time=row.time + 2800 * DAY) for row in rows[-1:]]


FAULTS = {
    "server error": page(500),
    "unavailable": page(503),
    "gateway timeout": page(504),
    "proxy timeout": page(524),
    "rate limit": Fault(reply=lambda call: call.venue.too_many_requests()),
    "retry after": page(429, retry_after="20"),
    "ban": page(418, retry_after="120"),
    "forbidden": page(403),
    "geo-block": page(451, '{"code": 0, "msg": "restricted location"}'),
    "delisted": Fault(reply=lambda call: call.venue.unknown_symbol()),
    "error page": page(200),
    "broken JSON": page(200, "[[17"),
    "other JSON": page(200, '{"status": "maintenance"}'),
    "empty body": page(200, ""),
    "cut off": Fault(reply=_hang_up),
    "cached": Fault(age=25_000),
    "no rows": Fault(rows=lambda _: []),
    "no newest row": Fault(rows=lambda rows: rows[:-1]),
    "no oldest row": Fault(rows=lambda rows: rows[1:]),
    "reversed": Fault(rows=lambda rows: rows[::-1]),
    "repeated rows": Fault(rows=lambda rows: rows + rows),
    "rows that disagree": Fault(rows=lambda rows: rows + [r._replace(volume="1") for r in rows]),
    "null prices": _each(lambda row: row._replace(open=None, volume="0")),
    "NaN": _each(lambda row: row._replace(close="NaN")),
    "high below low": _each(lambda row: row._replace(high="1", low="2")),
    "off the grid": _each(lambda row: row._replace(time=row.time + 14_000)),
    "row from the future": Fault(age=25_000, rows=_with_a_later_row),
}
"""Faults that may strike any one reply. None of them may cost a bar or change one."""

DELISTED = Fault(listings=lambda listings: [m._replace(active=False) for m in listings])
"""Only on Binance."""

QUOTE_FAULTS = {
    "missing": FAULTS["no rows"],
    "stale": FAULTS["cached"],
    "crossed": _each(lambda row: row._replace(bid=row.ask, ask=row.bid)),
    "absurd": _each(lambda row: row._replace(bid=f"{row.bid}e3", ask=f"{row.ask}e3")),
}
"""A stale quote shows only on venues that stamp their quotes."""
