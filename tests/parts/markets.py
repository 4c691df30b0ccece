"""Series of bars, and what the experiment makes of them."""

import json

import numpy as np

from paperpace.bar_files import Series
from paperpace.demo.synthetic import synthetic_bars
from paperpace.research.replay import replay
from paperpace.status import Status
from paperpace_strategies.features.bars import BAR
from paperpace_strategies.plan.plan import Plan
from parts.machine import shared

MINUTE = 60_000
START = 1_700_000_040_000
REFERENCE = "reference/eth-usdt-perp-15m.csv"
HEADER = "time,open,high,low,close,volume"


def market(count, seed=0, period=MINUTE, start=START):
    return synthetic_bars(count, period=period, start=start, seed=seed)


def rough_market(count, seed=0):
    """With gaps, flat bars, bars without volume and a few violent moves."""
    random = np.random.default_rng(seed)
    bars = market(count, seed)
    bars["time"] = START + MINUTE * random.choice([1, 1, 1, 2, 7], count).cumsum()
    flat = random.random(count) < 0.1
    bars["close"][flat], bars["volume"][flat] = bars["open"][flat], 0
    bars["close"][random.random(count) < 0.01] *= 2.5
    bars["high"] = np.maximum(bars["high"], bars["close"])
    return bars


def reference_bars():
    return np.loadtxt(shared(REFERENCE), dtype=BAR, delimiter=",", skiprows=1)


def csv_text(bars):
    return "".join(
        f"{line}\n" for line in [HEADER, *(",".join(map(repr, b)) for b in bars.tolist())]
    )


def replayed(bars, period=MINUTE, plan=None):
    """A replay's summary, as it reads in JSON."""
    return json.loads(replay(Series(bars, period), plan or Plan()).summary.model_dump_json())


def status(count=400, symbol="ETH/USDT", state="live"):
    return Status(
        **replayed(market(count)),
        exchange="binance",
        symbol=symbol,
        timeframe="1m",
        revisions=0,
        live={"online": {"scored": 1, "log_loss": 0.7}},
        state=state,
        error=None,
        publish_delay_seconds=None,
    )
