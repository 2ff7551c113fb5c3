"""Lengths of time, and the moment that a count of milliseconds stands for."""

from datetime import UTC, datetime, timedelta, tzinfo

HOUR_S = 3600
DAY_S = 24 * HOUR_S
MINUTE_MS = 60_000
HOUR_MS = 1000 * HOUR_S
DAY_MS = 1000 * DAY_S

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def as_moment(time_ms: int, zone: tzinfo = UTC) -> datetime:
    return (EPOCH + MILLISECOND * time_ms).astimezone(zone)
