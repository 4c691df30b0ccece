"""The names of the topics."""

import hashlib
import re
from typing import NamedTuple

from paperpace.stream import Stream


class Topics(NamedTuple):
    """No character of a symbol can add a level or a wildcard.

    >>> Topics("paperpace").status(Stream("binanceusdm", "ETH/USDT:USDT", "15m"))
    'paperpace/binanceusdm/ETH-USDT-USDT/15m/status'
    """

    prefix: str

    @property
    def availability(self) -> str:
        return f"{self.prefix}/availability"

    def status(self, stream: Stream) -> str:
        return f"{self._of(stream)}/status"

    def event(self, stream: Stream, kind: str) -> str:
        return f"{self._of(stream)}/event/{kind}"

    def discovery(self, stream: Stream) -> str:
        return f"homeassistant/device/{self.device_id(stream)}/config"

    def device_id(self, stream: Stream) -> str:
        """Home Assistant allows so few characters that only the hash keeps all streams apart."""
        readable = re.sub(r"[^a-zA-Z0-9-]", "_", f"paperpace {stream}")
        return f"{readable}_{hashlib.sha256(self._of(stream).encode()).hexdigest()[:8]}"

    def _of(self, stream: Stream) -> str:
        slug = re.sub(r"[^\w.-]", "-", stream.symbol)
        return f"{self.prefix}/{stream.exchange}/{slug}/{stream.timeframe}"
