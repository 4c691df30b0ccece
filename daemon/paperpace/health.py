"""How an exchange has been behaving. The feed writes it and outputs read it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum, auto


class ErrorKind(StrEnum):
    UNREACHABLE = auto()
    TIMEOUT = auto()
    RATE_LIMITED = auto()
    BLOCKED = auto()
    REFUSED = auto()
    BAD_REPLY = auto()


@dataclass
class ExchangeHealth:
    clock_offset_seconds: Callable[[], float | None]
    errors: Counter[ErrorKind] = field(default_factory=lambda: Counter(dict.fromkeys(ErrorKind, 0)))
