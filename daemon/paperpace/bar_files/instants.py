"""Reading a column of times, as Unix times in any unit or as dates. No zone means UTC."""

import re

import polars as pl

from paperpace.bar_files.cells import ROW, as_text, require
from paperpace.bar_files.dates import SPELLING, parse_dates, unix_times
from paperpace.bar_files.piece import Origin
from paperpace.errors import InputError
from paperpace.times import DAY, SECOND

_UNIX = re.compile(r"-?(\d{9,19}(\.\d+)?|\d{1,3}([.,\s]\d{3}){3,}|\d([.,]\d+)?[eE]\+?\d+)")
_GROUPED = r"^\d{1,3}([.,\s]\d{3}){3,}$"
_MIDNIGHT = r"[T ]0?0:00(:00(\.0+)?)?$"
_DATED_HOURS = (19000101_00, 20991231_23)
_EARLIEST, _LATEST = -70 * 365 * DAY, 230 * 365 * DAY  # About 1900 and 2200.
_SERIAL_DAYS = (20_000, 80_000)  # Spreadsheets count days from 1899: these are 1954 and 2119.
_SERIAL_OF_1970 = 25_569
_ROUNDED_DIGITS = 7  # The open of a day takes eight; spreadsheets keep six.
_ROUNDED_TO = 10**7


class RoundedTimesError(InputError):
    """A spreadsheet showed Unix times as 1.62207E+12, and saved what it showed."""


def looks_like_time(cell: str) -> bool:
    return bool(_UNIX.fullmatch(cell) or SPELLING.fullmatch(re.sub(r"\s", " ", cell)))


def looks_like_time_of_day(cell: str, *, digits: bool = True) -> bool:
    """`digits` admits 93000 for 09:30:00, which without a header might be a price."""
    return bool(re.match(r"\d\d?:\d\d", cell) or (digits and re.fullmatch(r"\d{1,6}", cell)))


def parse_times(origin: Origin, cells: pl.DataFrame, zone: str | None) -> pl.Series:
    """Read the column "time", with "time_of_day" if there is one, as Unix milliseconds."""
    if "time_of_day" in cells:
        cells = _with_time_of_day(cells)
    if cells["time"].dtype in (pl.Date, pl.Datetime):
        times = unix_times(cells["time"], zone)
    elif _holds_dates(cells["time"]):
        cells = cells.with_columns(as_text(pl.col("time")))
        times = parse_dates(origin, cells, zone)
    else:
        times = _from_numbers(origin, cells)
    known = times.set(~times.is_between(_EARLIEST, _LATEST), None).alias("time")
    return require(origin, cells, known, "a Unix time, or a date such as 2024-01-31 09:30")


def _holds_dates(column: pl.Series) -> bool:
    head = column.drop_nulls().head(20).cast(pl.String).str.replace_all(r"\s", " ")
    return 2 * sum(bool(SPELLING.fullmatch(cell.strip())) for cell in head) > len(head)


def _with_time_of_day(cells: pl.DataFrame) -> pl.DataFrame:
    date, clock = as_text(pl.col("time")), as_text(pl.col("time_of_day"))
    if cells.select(date.str.contains(_MIDNIGHT).all()).item():
        date = date.str.replace(_MIDNIGHT, "")
    if cells.select(date.str.contains(":").any() | date.str.contains(r"^\d{9}").any()).item():
        return cells  # The first column has the time of day already.
    if not cells.select(clock.str.contains(":").any()).item():
        width = max(4, cells.select(clock.str.len_chars().max()).item() or 0)
        clock = clock.str.zfill(width + width % 2)
    return cells.with_columns(time=date + " " + clock)


def _from_numbers(origin: Origin, cells: pl.DataFrame) -> pl.Series:
    column = cells["time"]
    numbers = column if column.dtype.is_float() else column.cast(pl.Int64, strict=False)
    if numbers.null_count() > column.null_count():
        text = as_text(pl.col("time"))
        _refuse_few_digits(origin, cells.with_columns(text))
        plain = pl.when(text.str.contains(_GROUPED)).then(text.str.replace_all(r"\D", ""))
        plain_text = plain.otherwise(text.str.replace(",", "."))
        numbers = cells.select(plain_text.cast(pl.Float64, strict=False)).to_series()
    if (hours := _as_dated_hours(numbers)) is not None:
        return hours
    times = numbers.to_frame("time").select(_in_milliseconds(numbers)).to_series()
    if times.count() > 1 and (times % _ROUNDED_TO == 0).all():
        raise _rounded(origin, cells)
    return times


def _as_dated_hours(numbers: pl.Series) -> pl.Series | None:
    """2024013109 has the size of Unix seconds, but a column of those is never all such dates."""
    if not numbers.is_between(*_DATED_HOURS).all():
        return None
    text = numbers.cast(pl.Int64).cast(pl.String) + "00"
    times = text.str.to_datetime("%Y%m%d%H%M", strict=False).dt.epoch("ms")
    return times if times.count() == numbers.count() else None


def _in_milliseconds(numbers: pl.Series) -> pl.Expr:
    """Each row has its own unit, because Binance and CryptoDataDownload changed theirs."""
    time, size = pl.col("time"), numbers.abs()
    if numbers.is_between(*_SERIAL_DAYS).all():
        times = ((time - _SERIAL_OF_1970) * (DAY // SECOND)).round() * SECOND
    elif (size < 10**8).all():
        times = pl.when(False).then(time)  # These count something else.
    elif size.is_between(10**10, 10**11).any() and (numbers % (60 * SECOND) == 0).all():
        times = time  # Milliseconds that reach back to the early 1970s, and so look like seconds.
    else:
        finer = pl.when(time.abs() < 10**17).then(time // 10**3).otherwise(time // 10**6)
        times = pl.when(time.abs() < 10**14).then(time).otherwise(finer)
        seconds = pl.when(time.abs() < 10**10).then(time * SECOND)
        times = seconds.when(time.abs() >= 10**11).then(times)
    return times.round().cast(pl.Int64, strict=False)


def _refuse_few_digits(origin: Origin, cells: pl.DataFrame) -> None:
    digits = pl.col("time").str.extract(r"^\d[.,]?(\d*)[eE]").str.len_chars() + 1
    scientific = cells.with_columns(digits=digits).drop_nulls("digits")
    widest = scientific.select(pl.col("digits").max()).item()
    if widest and widest <= _ROUNDED_DIGITS:
        raise _rounded(origin, scientific)


def _rounded(origin: Origin, cells: pl.DataFrame) -> RoundedTimesError:
    return RoundedTimesError(
        f"{origin.place(cells[ROW][0])}: time is {cells['time'][0]!r:.40}, which a spreadsheet "
        "has rounded; use the original file, or format the column as a number before saving"
    )
