"""What has happened lately."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from paperpace.views.charts.digest import Digest
from paperpace.views.charts.palette import REFERENCE
from paperpace.views.charts.rows import RECENT_SPANS, row_before
from paperpace.views.html.blocks import named, note, stack, table, with_aside
from paperpace.views.html.markup import Html
from paperpace.views.wording import BUY_AND_HOLD, POSITIONS, format_minute, percent, price
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.trading.facts import Fill

_TRADES = 6


def recent_returns(digest: Digest) -> Html | None:
    """Over each span that the run is long enough for."""
    rows = {name: row_before(digest.bars["time"], span) for name, span in RECENT_SPANS.items()}
    starts = {f"Last {name}": row for name, row in rows.items() if row >= 0}
    if not starts:
        return None

    def cells(logs: Floats) -> list[str]:
        changes = logs[-1] - logs[list(starts.values())]
        return [percent(None if np.isnan(change) else change) for change in changes]

    returns = [[named(n, digest.styles[n]), *cells(c.net)] for n, c in digest.curves.items()]
    held = [named(BUY_AND_HOLD, REFERENCE), *cells(np.log(digest.bars["close"]))]
    key = f"Returns at {digest.summary.cost_bps:g} bps a side, trading at each bar's open."
    return stack(table(["Strategy", *starts], [*returns, held]), note(key))


def recent_trades(digest: Digest, fills: Sequence[Fill]) -> Html | None:
    asked = (fill for fill in reversed(fills) if fill.strategy in digest.styles)
    rows = [
        [
            named(fill.strategy, digest.styles[fill.strategy]),
            format_minute(fill.time),
            with_aside(
                f"{'bought' if fill.after > fill.before else 'sold'} at {price(fill.price)}",
                f"({POSITIONS[fill.before]} to {POSITIONS[fill.after]})",
            ),
        ]
        for fill in islice(asked, _TRADES)
    ]
    if not rows:
        return None
    headings = ["Strategy", "Time, UTC", "Trade"]
    return stack(table(headings, rows), note("The latest live trades."))
