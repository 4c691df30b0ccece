"""What the venues that answer with a window of time have in common."""

from paperpace.demo.venue import between
from paperpace.times import format_duration


class Windowed:
    """A subclass names its intervals, and reads a market's id and a window from a request."""

    separator = ""

    def id(self, market):
        return market.base + self.separator + market.quote

    def name(self, market, period):
        return market.kind, self.id(market), self.interval(market.kind, format_duration(period))

    def wanted(self, request):
        return self.kind(request), self.symbol(request), self.asked_interval(request)

    def is_about(self, request, market):
        return market.kind == self.kind(request) and self.symbol(request) in ("", self.id(market))

    def page(self, request, begun, period, now):
        """The newest bars of the window."""
        first, last, limit = self.window(request, period, now)
        return between(begun, first, last)[-limit:]


def book(rows):
    return {side: [[getattr(row, side[:3]), "1"] for row in rows] for side in ("bids", "asks")}


def numbered(rows, number, size):
    """A page of rates, newest first."""
    return rows[::-1][(number - 1) * size : number * size]
