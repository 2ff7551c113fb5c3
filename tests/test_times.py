from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.formats.times import parse_time_ms

INSTANT_MS = 1_427_445_532_000


@pytest.mark.parametrize(
    ("text", "extra_ms"),
    [
        ("2015-03-27T09:38:52+01:00", 0),
        ("2015-03-27T08:38:52Z", 0),
        ("2015-03-27t08:38:52z", 0),
        ("2015-03-27 14:08:52+0530", 0),
        ("2015-03-26T22:38:52-10", 0),
        ("20150327T083852Z", 0),
        ("2015-03-27T08:38:52.5Z", 500),
        ("2015-03-27T08:38:52,25Z", 250),
        ("2015-03-27T08:38:52.999999999Z", 999),
    ],
)
def test_spellings_of_one_instant_agree(text, extra_ms):
    assert parse_time_ms(text) == INSTANT_MS + extra_ms


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2015-03-27T09:38:52", "no time zone"),
        ("2015-02-30T09:38:52Z", "day is out of range"),
        ("2015-03-27T25:00:00Z", "hour"),
        ("1969-12-31T23:59:59Z", "1970 to 2199"),
        ("1970-01-01T00:30:00+01:00", "1970 to 2199"),
        ("2200-01-01T00:00:00Z", "1970 to 2199"),
        ("0001-01-01T00:00:00+14:00", "1970 to 2199"),
        ("2015-03-27+01:00", "ISO-8601"),
        ("2015-03-27T09:38:52 CET", "ISO-8601"),
        ("27/03/2015 09:38", "ISO-8601"),
    ],
)
def test_an_impossible_time_says_why(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time_ms(text)


@given(st.integers(0, 7_258_000_000_000), st.integers(-1439, 1439))
def test_any_offset_gives_back_the_instant(time_ms, offset_min):
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=time_ms)
    assert parse_time_ms(moment.astimezone(timezone(timedelta(minutes=offset_min))).isoformat()) == time_ms
