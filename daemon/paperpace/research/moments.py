"""The ends of a range of bars, as `--since` and `--until` give them."""

import re
from datetime import UTC, datetime

from paperpace.errors import InputError
from paperpace.times import SECOND, parse_duration

_YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d)?")


def parse_moment(flag: str, text: str | None) -> int | None:
    """Unix milliseconds, or a negative number for a span that is counted back from the end.

    >>> [parse_moment("--since", text) for text in ("2024-01-01T01:00+01:00", "2024", "2h")]
    [1704067200000, 1704067200000, -7200000]
    """
    if text is None:
        return None
    text = text.strip()
    try:
        if text[-1:] in tuple("smhdwyM"):
            return -max(parse_duration(text), 1)
        if text.isdecimal() and len(text) == len("1704067200000"):
            return int(text)
        if _YEAR_OR_MONTH.fullmatch(text):
            text = f"{text}-01-01"[: len("2024-01-01")]
        moment = datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        return max(round(moment.timestamp() * SECOND), 0)
    except (ValueError, OverflowError):
        raise InputError(
            f"{flag} {text!r:.40}: expected a date such as 2024-01-31, a time such as "
            "2024-01-31T12:00, or a span in s, m, h, d, w or y, such as 90d"
        ) from None
