"""Times as files have them: ISO, Twitter's, epochs, spreadsheets' and people's, with or without a zone."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

from ...models.units import DAY_S, EPOCH
from ..posts import InvalidPostError, quote
from ..times import moment_ms, parse_time_ms
from .dates import DateReader
from .positions import is_blank
from .records import Fields, UnsettledError
from .settings import LOCAL_ZONE, InputSettings

EPOCH_SECONDS = (315_532_800, 7_258_118_400)
"""1980 to 2199. In this span seconds, ms, µs and ns cannot be taken for each other, or for a date."""
SERIAL_DAYS = (25_569, 109_574)
"""1970 to 2199, counted as spreadsheets do."""

_SERIAL_ZERO = datetime(1899, 12, 30)
_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d{1,20})?(?:E\+?\d\d?)?")
_PACKED = re.compile(r"(?:19|20|21)(?:\d{10}|\d{12})")
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|\d{8}T\d{4,6}\S*")
_CLOCK = re.compile(
    r"(?<![\d+-])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?![\d:])"
    r"\s*(?:(?P<half>[AP])\.?M\b\.?)?\s*"
    r"(?:(?:UTC|GMT)?(?P<sign>[-+−])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?(?!\d)(?:\s*(?:Z|UTC)\b)?"
    r"|(?P<name>[A-Z]{1,5}\b(?!/)))?"
)
_MAX_CHARS = 100
_UTC_NAMES = ("Z", "UTC", "GMT", "UT")


class TimeReader:
    """Reads the times of one source."""

    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self._dates = DateReader(settings.date_order)
        self._has_zones = False

    def read_ms(self, fields: Fields, lat: float, lon: float) -> int:
        value = fields.get("time")
        if type(value) is str and (value[-6:-5] in "+-" or value[-1] == "Z"):  # the usual, quickly
            try:
                time_ms = parse_time_ms(value)
                self._has_zones = True
                return time_ms
            except ValueError:
                pass
        elif (count := _whole_number(value)) >= EPOCH_SECONDS[0]:
            time_ms = count * 1000 if count < EPOCH_SECONDS[1] else count
            if (
                10**12 <= time_ms < EPOCH_SECONDS[1] * 1000
            ):  # from 2001, where no packed date has as many digits
                return time_ms
        if is_blank(value):
            raise InvalidPostError("missing_time", "the post has no time")
        try:
            moment, zone_name = self.as_written(fields)
            if moment.tzinfo is not None:
                self._has_zones = True
            elif fields.get("in_utc") and not zone_name:
                moment = moment.replace(tzinfo=UTC)
            else:
                moment = self._in_zone(moment, zone_name, self._zone(value, lat, lon))
            return moment_ms(moment)
        except (ValueError, OverflowError) as error:
            raise InvalidPostError("impossible_time", f"{_quote(value)}: {error}") from None

    def as_written(self, fields: Fields) -> tuple[datetime, str | None]:
        """With no zone unless it has an offset, and then perhaps with a zone's abbreviation."""
        value = fields.get("time")
        if isinstance(value, datetime):
            return value, None
        text = str(value).strip().upper()
        if len(text) > _MAX_CHARS:
            raise ValueError("too long for a time")
        if _NUMBER.fullmatch(text):
            return _from_number(text), None
        if _PLAIN_ISO.fullmatch(text):
            return datetime.fromisoformat(text), None
        if not (clock := _CLOCK.search(text)):
            raise ValueError("not a date with a time of day, in any known form")
        rest = f"{text[: clock.start()]} {text[clock.end() :]}".strip()
        day = fields.get("date")
        if not rest and isinstance(day, date):
            day = date(day.year, day.month, day.day)
        elif rest or not is_blank(day):
            day = self._dates.read(rest or str(day).strip().upper()[:_MAX_CHARS])
        else:
            raise ValueError("a time of day with no date: name the date's column with --field date=COLUMN")
        zone, name = _offset(clock), clock["name"]
        return datetime.combine(day, _time_of_day(clock), zone), None if zone else name

    def _zone(self, value: object, lat: float, lon: float) -> tzinfo:
        name = self._settings.timezone
        if name == LOCAL_ZONE:
            from ...models.gazetteer import time_zone

            return time_zone(lat, lon)
        if name:
            return ZoneInfo(name)
        why = (
            f"the time {_quote(value)} has no offset from UTC: name its zone, as in --timezone "
            f"Europe/Amsterdam or --timezone UTC, or use each post's own with --timezone {LOCAL_ZONE}"
        )
        raise InvalidPostError("no_time_zone", why) if self._has_zones else UnsettledError(why)

    def _in_zone(self, moment: datetime, zone_name: str | None, zone: tzinfo) -> datetime:
        first = datetime.combine(moment.date(), moment.time(), zone)
        second = first.replace(fold=1)
        change = (second.utcoffset() or timedelta()) - (first.utcoffset() or timedelta())
        if change > timedelta():
            raise ValueError(f"the clocks skipped this time in {zone}: check --timezone")
        if zone_name:
            for reading in (first, second):
                if reading.tzname() == zone_name:
                    return reading
            raise ValueError(f"{zone} was not on {zone_name} then: check --timezone")
        if change and self._settings.repeated_hour is None:
            raise InvalidPostError(
                "ambiguous_time",
                f"{moment} came twice in {zone}, as clocks went back: add --repeated-hour first or second",
            )
        return second if self._settings.repeated_hour == "second" else first


def _whole_number(value: object) -> int:
    if type(value) is str and len(value) < _MAX_CHARS and value.isdecimal():
        return int(value)
    return value if type(value) is int else 0


def _from_number(text: str) -> datetime:
    if _PACKED.fullmatch(text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:]}")
    number = Decimal(text.replace(",", "."))
    if SERIAL_DAYS[0] <= number < SERIAL_DAYS[1]:
        if text.isdecimal():
            raise ValueError("a spreadsheet's date with no time of day")
        return _SERIAL_ZERO + timedelta(seconds=round(number * DAY_S))
    for digits in (0, 3, 6, 9):
        seconds = number.scaleb(-digits)
        if EPOCH_SECONDS[0] <= seconds < EPOCH_SECONDS[1]:
            # Where the last digits are zeros, exponent notation leaves out one or two.
            if int(seconds.as_tuple().exponent) > 1:
                raise ValueError(
                    "a spreadsheet rounded this number: import its column as text, and export again"
                )
            return EPOCH + timedelta(milliseconds=int(seconds * 1000))
    raise ValueError("not a count of seconds or milliseconds since 1970, for the years 1980 to 2199")


def _time_of_day(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("the hour does not go with AM or PM")
        hour = hour % 12 + 12 * (clock["half"] == "P")
    microsecond = int((clock["fraction"] or "")[:6].ljust(6, "0"))
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), microsecond)


def _offset(clock: re.Match[str]) -> timezone | None:
    if not clock["sign"]:
        return UTC if clock["name"] in _UTC_NAMES else None
    offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
    return timezone(offset if clock["sign"] == "+" else -offset)


def _quote(value: object) -> str:
    return quote(str(value) if isinstance(value, date | time) else value)
