"""A conclusion near its threshold can change with every bar, so a change must hold to be told."""

from collections.abc import Iterable

from paperpace.outputs.notify.notified import Gist, Gists
from paperpace.status import State, Status
from paperpace_strategies.evaluation.summary import Answer

HOLD_BARS = 100

_SUSPECT = Gist(Answer.SUSPECT, None)


class Conclusions:
    def __init__(self, kept: dict[str, Gists]) -> None:
        self._kept = kept

    def see(self, status: Status) -> None:
        """Give it every status. What a new stream's history shows is its start, and no change."""
        name, gist = str(status.stream), _gist(status)
        kept = self._kept.get(name)
        if kept and (gist != kept.latest or status.scored < kept.latest_since):
            kept.latest, kept.latest_since = gist, status.scored
        elif not kept and status.state is State.LIVE:
            told = Gist(Answer.UNCLEAR, None) if gist == _SUSPECT else gist
            self._kept[name] = Gists(told=told, latest=gist, latest_since=status.scored)

    def held(self, statuses: Iterable[Status]) -> list[Status]:
        """The streams whose change has held."""
        return [s for s, bars in self._changed(statuses) if bars >= HOLD_BARS]

    def suspect(self, statuses: Iterable[Status]) -> list[Status]:
        """The streams that have become too good to be true. That does not wait."""
        return [s for s, _ in self._changed(statuses) if _gist(s) == _SUSPECT]

    def mark_told(self, statuses: Iterable[Status]) -> None:
        for status in statuses:
            self._kept[str(status.stream)].told = _gist(status)

    def _changed(self, statuses: Iterable[Status]) -> Iterable[tuple[Status, int]]:
        for status in statuses:
            kept = self._kept.get(str(status.stream))
            if kept and kept.latest != kept.told and status.state is State.LIVE:
                yield status, status.scored - kept.latest_since


def _gist(status: Status) -> Gist:
    return _SUSPECT if status.answer is Answer.SUSPECT else Gist(status.answer, status.winner)
