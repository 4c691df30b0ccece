"""Charts over a run's time."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from paperpace.results import Run
from paperpace.views.charts.digest import Curves, Digest
from paperpace.views.charts.figure import Axis, Figure, Guide, Line, chart
from paperpace.views.charts.palette import PLAIN, REFERENCE, ordered_styles
from paperpace.views.charts.rows import longest_gaps
from paperpace.views.html.markup import Html
from paperpace.views.strategies import paced
from paperpace.views.wording import BUY_AND_HOLD
from paperpace_strategies.evaluation.pace import pace_history
from paperpace_strategies.evaluation.scores import COIN_LOSS
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.trading.facts import Fill

_BARS_OF_PRICES = 200


def weights(run: Run) -> Html | None:
    """They are not stored, so the strategy learns again."""
    if not (found := paced(run.summary)):
        return None
    name, memories = found[0], [memory.bars for memory in found[1].memories]
    plan = run.runnable or run.plan  # A stored plan runs built-in strategies, and fails the rest.
    if not (history := pace_history(run.bars, plan, run.period, name, columns=run.columns)):
        return None
    shares = np.transpose([[memory.weight for memory in p.memories] for p in history.values()])
    lines = map(Line, (f"{m:,} bars" for m in memories), shares, ordered_styles(len(memories)))
    times, every = np.array([*history], np.int64), run.bars["time"]
    figure = Figure(
        _time_axis(run.period),
        Axis("weight", digits=3, percent=True),
        times,
        list(lines),
        levels=[Guide(0)],
        gaps=longest_gaps(every, np.searchsorted(every, times), run.period),
        family="memories",
    )
    key = f"{name} weighs its memories by how well each has forecast, and follows the best."
    return chart("Weights over time", key, figure)


def equity(digest: Digest, *, after_costs: bool) -> Html | None:
    held = np.log(digest.bars["close"] / digest.bars["open"][0])
    costs = (
        f"at {digest.summary.cost_bps:g} bps a side"
        if after_costs
        else "if the same trades had been free"
    )
    return _timeline(
        digest,
        f"Equity {'after' if after_costs else 'before'} costs",
        f"What 1 would have become {costs}.",
        Axis("equity, on a log scale", digits=5, log=True),
        [
            *_lines(digest, lambda curves: curves.net if after_costs else curves.gross),
            Line(BUY_AND_HOLD, held, REFERENCE, reference=True),
        ],
    )


def prices(digest: Digest, fills: Sequence[Fill]) -> Html | None:
    close = Line("close", np.log(digest.bars["close"]), PLAIN, reference=True)
    trades = list(_trades(digest, fills))
    return _timeline(
        digest,
        "Price and trades" if trades else "Price",
        "A triangle marks a live trade at the close that led to it, and points up for a purchase."
        * bool(trades),
        Axis("price", digits=8, log=True),
        [close, *trades],
        opening_span=_BARS_OF_PRICES * digest.summary.period,
    )


def saved(digest: Digest, rival: str, title: str, rival_name: str) -> Html | None:
    return _timeline(
        digest,
        title,
        f"A line climbs while it forecasts better than {rival_name}. Only a band that lies wholly "
        "above or below zero is a finding, and it holds however often you look.",
        Axis("log loss saved so far", digits=1),
        [
            Line(name, curves.saved[rival], digest.styles[name], curves.margins[rival])
            for name, curves in digest.curves.items()
        ],
        levels=[Guide(0)],
    )


def recent_loss(digest: Digest) -> Html | None:
    return _timeline(
        digest,
        "Rolling log loss",
        f"The mean over the last {digest.window:,} bars, leaving out flat ones. Lower is better.",
        Axis("log loss", digits=4),
        _lines(digest, lambda curves: COIN_LOSS - curves.recent_skill),
        levels=[Guide(COIN_LOSS, "a coin")],
    )


def drift(digest: Digest) -> Html | None:
    return _timeline(
        digest,
        "Drift",
        "How far the parameters behind a bar's forecast were from the warm-up's. A step that lasts "
        "suggests a changed market, and constant jitter suggests noise.",
        Axis("distance from the start", digits=3),
        _lines(digest, lambda curves: curves.drift),
    )


def turnover(digest: Digest) -> Html | None:
    return _timeline(
        digest,
        "Turnover",
        "Changes of position so far, where a flip from long to short counts two. The steeper the "
        "line, the more goes on costs.",
        Axis("changes of position"),
        _lines(digest, lambda curves: curves.turnover),
    )


def _lines(digest: Digest, values: Callable[[Curves], Floats]) -> list[Line]:
    return [Line(name, values(each), digest.styles[name]) for name, each in digest.curves.items()]


def _trades(digest: Digest, fills: Sequence[Fill]) -> Iterator[Line]:
    """Each stands at the last bar that had closed, if that bar is charted."""
    closes, period = digest.bars["time"] + digest.summary.period, digest.summary.period
    for name, style in digest.styles.items():
        if own := [(f.time, f.price, f.after - f.before) for f in fills if f.strategy == name]:
            time, price, change = np.array(own).T
            row = closes.searchsorted(time.astype(np.int64), side="right") - 1
            shown = (row >= 0) & (time - closes[row] < period)
            paid, sides = np.full((2, len(closes)), np.nan)
            paid[row[shown]], sides[row[shown]] = np.log(price[shown]), np.sign(change[shown])
            yield Line(name, paid, style, sides=sides)


def _timeline(
    digest: Digest,
    title: str,
    how_to_read: str,
    y: Axis,
    lines: Sequence[Line],
    opening_span: int = 0,
    levels: Sequence[Guide] = (),
) -> Html | None:
    times, period = digest.bars["time"], digest.summary.period
    live = [c.first_live_bar for c in digest.curves.values() if c.first_live_bar is not None]
    marks = [Guide(min(live), "live from here")] if live else []
    x = _time_axis(period, opening_span)
    return chart(title, how_to_read, Figure(x, y, times, lines, levels, marks, digest.gaps))


def _time_axis(period: int, opening_span: int = 0) -> Axis:
    return Axis(name="Bar of", period=period, opening_span=opening_span)
