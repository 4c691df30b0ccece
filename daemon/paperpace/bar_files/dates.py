"""Reading dates as people and programs spell them."""

import re

import polars as pl

from paperpace.bar_files.cells import ROW
from paperpace.bar_files.piece import Origin

SPELLING = re.compile(
    r"""
    (?P<weekday>[a-z]{3,9},\ |(?:mon|tue|wed|thu|fri|sat|sun)\ )?
    (?: (?P<compact>(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01]))
      | (?P<a>\d{4}|\d\d?|[a-z]{3,9}) (?P<ab>[-/.\ 年년]\ ?) (?P<b>\d\d?|[a-z]{3,9})
        (?P<bc>[-/.,\ 月월]\ ?) (?P<c>\d{4}|\d\d?) (?!\d) (?P<end>[日일.])? )
    (?: (?P<gap>[T_-]|,?\ +|(?=\d{4}(?:\d\d)?$))
        (?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)? | \d{4}(?:\d\d)? | \d\d(?=-[ap]m))
        (?P<half>[-\s]?[ap]m)? )?
    (?P<zone>\ ?(?:Z|UTC|GMT)?) (?P<offset>[-+]\d\d(?::?\d\d)?)?
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_MOST_SPELLINGS = 8  # In one column. pandas, for one, leaves out a midnight.


def parse_dates(origin: Origin, cells: pl.DataFrame, zone: str | None) -> pl.Series:
    """Read the column "time" as Unix milliseconds, leaving nulls from the first unreadable cell."""
    text = cells["time"]
    if re.search("-[AP]M$|[^ -~]", str(text.first())):  # CryptoDataDownload has 2019-10-17 09-AM.
        text = text.str.replace("-([AP]M)$", ":00 $1").str.replace_all(r"\s", " ")
    times = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    for _ in range(_MOST_SPELLINGS):
        unread = text.set(times.is_not_null(), None)
        index = unread.is_not_null().arg_max() or 0
        if not (spelling := SPELLING.fullmatch(unread[index] or "")):
            break
        best, *others = sorted(
            (_read(unread, pattern) for pattern in _patterns(spelling)), key=pl.Series.null_count
        )
        if any(other.count() == best.count() and not other.equals(best) for other in others):
            raise origin.error(
                f"{text[index]!r} could have the day or the month first, and no row shows which; "
                "write dates as 2024-01-31",
                cells[ROW][index],
            )
        times = times.fill_null(unix_times(best, None if spelling["zone"] else zone))
        if best[index] is None or not times.has_nulls():
            break
        # Day and month do not change places within a file.
        if any(other.filter(best.is_null()).count() for other in others):
            break
    return times


def unix_times(dates: pl.Series, zone: str | None) -> pl.Series:
    """Dates without a zone are in `zone`. When its clocks go back, an hour's times come twice."""
    if zone and isinstance(dates.dtype, pl.Datetime) and not dates.dtype.time_zone:
        falling = (dates.drop_nulls().diff().dt.total_seconds().sign().sum() or 0) < 0
        first = dates.is_last_distinct() if falling else dates.is_first_distinct()
        which = pl.select(pl.when(first).then(pl.lit("earliest")).otherwise(pl.lit("latest")))
        dates = dates.dt.replace_time_zone(zone, ambiguous=which.to_series(), non_existent="null")
    return dates.dt.epoch("ms")


def _read(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.to_datetime(pattern, time_unit="ms", strict=False, cache=False)


def _patterns(spelling: re.Match[str]) -> list[str]:
    """Give the strptime patterns that a date may have.

    >>> _patterns(SPELLING.fullmatch("1/2/2024 9:30 PM"))
    ['%d/%m/%Y %I:%M %p', '%m/%d/%Y %I:%M %p']
    """
    part = spelling.groupdict(default="")
    weekday = re.sub(r"\w+", "%A", part["weekday"])
    rest = part["end"] + part["gap"] + _clock(part["clock"], part["half"]) + part["zone"]
    offset = "%#z" if part["offset"] else ""
    return [weekday + date + rest + offset for date in _dates(part)]


def _dates(part: dict[str, str]) -> list[str]:
    if part["compact"]:
        return ["%Y%m%d"]
    year = "Y" if len(part["c"]) == 4 else "y"
    if part["a"].isalpha():
        orders = [f"Bd{year}"]
    elif len(part["a"]) == 4:
        orders = ["YBd" if part["b"].isalpha() else "Ymd"]
    elif part["b"].isalpha():
        orders = [f"dB{year}"]
    else:
        orders = [f"dm{year}", f"md{year}", *(["ymd"] if year + part["ab"] == "y-" else [])]
    return [f"%{a}{part['ab']}%{b}{part['bc']}%{c}" for a, b, c in map(tuple, orders)]


def _clock(clock: str, half: str) -> str:
    if not clock:
        return ""
    mark = ":" if ":" in clock else ""
    has_seconds = clock.count(":") == 2 if mark else len(clock) == 6
    fields = ["%I" if half else "%H", "%M", *(["%S"] if has_seconds else [])]
    return mark.join(fields) + ("%.f" if "." in clock else "") + (half and half[:-2] + "%p")
