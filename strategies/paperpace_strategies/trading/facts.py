"""What happened to the forward accounts. With the bars, it is all that their results follow from.

Times are Unix milliseconds by the exchange's clock.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Fill(NamedTuple):
    """A change of position. The times of one account's fills always rise."""

    time: int
    strategy: str
    before: int
    after: int
    bid: float
    ask: float
    fee_bps: float

    @property
    def price(self) -> float:
        return self.ask if self.after > self.before else self.bid


class Miss(NamedTuple):
    """A change of position that found no good quote during the bar that opened at `time`."""

    time: int
    strategy: str


class Funding(NamedTuple):
    """A settled rate. When it is positive, longs pay shorts."""

    time: int
    rate: float


class Facts(NamedTuple):
    """Each kind is in order of time."""

    fills: Sequence[Fill] = ()
    misses: Sequence[Miss] = ()
    funding: Sequence[Funding] = ()


NO_FACTS = Facts()
