"""The only place where the time on a post's line is read, so that no two parts of a run can disagree."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from ..models.units import EPOCH, MILLISECOND

FIRST_YEAR = 1970
LAST_YEAR = 2199

_EARLIEST_MS = (datetime(FIRST_YEAR, 1, 1, tzinfo=UTC) - EPOCH) // MILLISECOND
_END_MS = (datetime(LAST_YEAR + 1, 1, 1, tzinfo=UTC) - EPOCH) // MILLISECOND

# `fromisoformat` takes any character between date and time, so it would read the date with an
# offset "2025-06-13+01:00" as one o'clock.
_DATE_AND_TIME = re.compile(r"\d{4}-?\d\d-?\d\d[T ]\d\d")
_WHOLE_SECOND_LENGTHS = (len("2025-06-13T14:05:30Z"), len("2025-06-13T14:05:30+01:00"))
_WITHIN_HOUR_MS = {f":{second // 60:02}:{second % 60:02}": second * 1000 for second in range(3600)}


def parse_time_ms(text: str) -> int:
    """Milliseconds since 1970 for an ISO-8601 time with an offset or Z. Finer fractions are dropped.

    >>> parse_time_ms("1970-01-01T01:00:01.5+01:00")
    1500
    """
    # Posts share their hour with many others, and looking it up takes a quarter of the time of parsing.
    if len(text) in _WHOLE_SECOND_LENGTHS and (within_ms := _WITHIN_HOUR_MS.get(text[13:19])) is not None:
        hour_ms = _hour_ms(text[:13], text[19:])
        if hour_ms is not None:
            return hour_ms + within_ms
    return _parse(text)


@lru_cache(maxsize=1 << 15)
def _hour_ms(hour: str, zone: str) -> int | None:
    """The start of an hour in which every time is valid."""
    try:
        start_ms, end_ms = _parse(f"{hour}:00:00{zone}"), _parse(f"{hour}:59:59{zone}")
    except ValueError:
        return None
    return start_ms if end_ms - start_ms == _WITHIN_HOUR_MS[":59:59"] else None


def _parse(text: str) -> int:
    text = text.strip().upper()
    if not _DATE_AND_TIME.match(text):
        raise ValueError("not an ISO-8601 time such as 2025-06-13T14:05:30+01:00")
    try:
        moment = datetime.fromisoformat(text)
    except ValueError as error:
        if "isoformat" in str(error):
            raise ValueError("not an ISO-8601 time such as 2025-06-13T14:05:30+01:00") from None
        raise
    if moment.tzinfo is None:
        raise ValueError("no time zone: add an offset such as +01:00, or Z for UTC")
    return moment_ms(moment)


def moment_ms(moment: datetime) -> int:
    """Milliseconds since 1970 for a moment that has a zone."""
    since = moment - EPOCH
    time_ms = since.days * 86_400_000 + since.seconds * 1000 + since.microseconds // 1000
    if not _EARLIEST_MS <= time_ms < _END_MS:
        raise ValueError(f"outside the years {FIRST_YEAR} to {LAST_YEAR}")
    return time_ms
