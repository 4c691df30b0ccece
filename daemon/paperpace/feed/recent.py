"""The last bars handed out, kept to notice when the exchange revises one."""

import numpy as np

from paperpace_strategies.features.bars import BAR, Bars

_COUNT = 16
_FAR_APART = 0.05  # As a log ratio of prices. No revision moves every close this much.


def are_other_markets(ours: Bars, theirs: Bars) -> bool:
    """Whether several bars are in both, and all of those are far apart."""
    _, here, there = np.intersect1d(ours["time"], theirs["time"], return_indices=True)
    apart = abs(np.log(ours["close"][here] / theirs["close"][there]))
    return len(apart) > 1 and bool(apart.min() > _FAR_APART)


class Recent:
    def __init__(self, bars: Bars) -> None:
        self._versions: dict[int, set[tuple[float, ...]]] = {}
        self.add(bars)

    @property
    def times(self) -> list[int]:
        """Oldest first."""
        return list(self._versions)

    def add(self, bars: Bars) -> None:
        self._versions |= {bar[0]: {bar} for bar in bars[-_COUNT:].tolist()}
        for time in self.times[:-_COUNT]:
            del self._versions[time]

    def revised(self, closed: Bars) -> Bars:
        """Those that were handed out with other values. Each new version is given once."""
        news = []
        for bar in closed.tolist():
            if (versions := self._versions.get(bar[0])) and bar not in versions:
                versions.add(bar)
                news.append(bar)
        return np.array(news, BAR)
