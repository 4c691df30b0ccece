"""A plug-in's arguments may be passwords or keys, so their values are never shown or stored."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

HIDDEN = "hidden"

_DIGEST = re.compile(rf"{HIDDEN}:[0-9a-f]{{16}}")
_CREDENTIAL = re.compile(r"key|secret|pass|token|auth|credential|account|(^|_)(pin|id)$", re.I)
_SHORTEST_SECRET = 4


def secrets_in(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Any text, list or table could be one. So could a number, under a name such as `pin`."""
    return {
        name: value
        for name, value in arguments.items()
        if not isinstance(value, int | float | None) or _CREDENTIAL.search(name)
    }


def concealed(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Replace secrets by digests, which still tell them apart. Doing it twice changes nothing."""
    return {**arguments} | {
        name: value if _DIGEST.fullmatch(str(value)) else _digest(json.dumps(value, sort_keys=True))
        for name, value in secrets_in(arguments).items()
    }


def redacted(text: str, secrets: Iterable[object]) -> str:
    """Take secrets out of a message that may quote them.

    >>> redacted("401 for ?key=hunter2", [{"keys": ["hunter2"]}])
    '401 for ?key=(hidden)'
    """
    for secret in sorted(_texts(secrets), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, f"({HIDDEN})").replace(repr(secret)[1:-1], f"({HIDDEN})")
    return text


def _texts(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if isinstance(value, dict | list):
            yield from _texts(value.values() if isinstance(value, dict) else value)
        else:
            yield str(value)


@cache
def _digest(text: str) -> str:
    """A slow hash, since a password could be guessed from a fast one."""
    digest = hashlib.scrypt(text.encode(), salt=b"paperpace", n=1 << 13, r=8, p=1, dklen=8)
    return f"{HIDDEN}:{digest.hex()}"
