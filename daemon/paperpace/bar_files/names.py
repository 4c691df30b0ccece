"""Reading the names in a header, by the table in `names.toml`."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from paperpace_strategies.features.bars import PRICES

_NAMES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_LETTERS = dict(zip("ohlc", PRICES, strict=True))


def plain(name: str) -> str:
    """
    >>> [plain(name) for name in ("<TICKVOL>", "Open time", "Último")]
    ['tickvol', 'opentime', 'ultimo']
    """
    return re.sub(r"[\W_]", "", normalize("NFKD", name)).casefold()


_MEANINGS = {
    plain(name): (meaning, rank)
    for meaning, names in _NAMES["columns"].items()
    for rank, name in enumerate(names.split())
}


def meaning_of(name: str) -> tuple[str, int]:
    """Give what a column holds and the rank of its name, or else the name in a plain form.

    >>> [meaning_of(name)[0] for name in ("priceOpen", "4. close (USD)", "最高价", "bid.l")]
    ['open', 'close', 'high', 'bidlow']
    """
    bare = plain(re.sub(r"^\d\w?\. |(?<=.)[(\[].*", "", normalize("NFKC", name)))
    core = re.sub(r"price|kurs|[价價]$|(?<=...)(utc|gmt|ms|us|iso)$", "", bare)
    spelt = re.sub(r"(?<=[\W_])[ohlc]$", lambda letter: _LETTERS[letter[0]], name.casefold())
    return _MEANINGS.get(bare) or _MEANINGS.get(core) or (plain(spelt), len(_MEANINGS))


def prices_named(header: Iterable[str]) -> int:
    """How many of the four prices these name. With three it is a header of bars."""
    meanings = [meaning_of(name)[0] for name in header]
    return len({next((name for name in meanings if p in name), None) for p in PRICES} - {None})


def zone_in(name: str) -> str | None:
    """
    >>> [zone_in(name) for name in ("Time (EET)", "time_kst", "Date (UTC+8)", "Time")]
    ['Europe/Athens', 'Asia/Tokyo', 'Etc/GMT-8', None]
    """
    if offset := re.search(r"(?:UTC|GMT) ?([-+]\d\d?)(?::?00)?(?![:\d])", name.upper()):
        return f"Etc/GMT{-int(offset[1]):+}"
    if place := re.search(r"\b(Africa|America|Asia|Australia|Europe|Pacific|US)/\w+", name):
        return place[0]
    words = set(re.findall("[A-Z]+|北京", name.upper()))
    return next((z for z, marks in _NAMES["zones"].items() if words & set(marks.split())), None)
