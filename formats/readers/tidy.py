"""A record's fields, brought into the form that `formats.posts` validates."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice

from ...models.errors import InputError
from ...models.post import Post, Rejection
from ..posts import TOO_DEEP, InvalidPostError, add_optional, check_name, check_position, check_text
from .dates import AmbiguousDateError
from .doubts import EXACT_DIGITS, Doubts, rounded
from .gcj02 import to_wgs84
from .moments import TimeReader
from .positions import LONGEST_BLANK, decimal, is_blank, locate
from .records import Fields, Record, Source, UnsettledError
from .settings import InputSettings

DATE_LOOK_AHEAD_RECORDS = 100_000

_OPTIONAL = frozenset(("images", "url", "place", "accuracy_m", "repost"))
_EXPONENT = re.compile(r"\d(?:[.,]\d+[eE]\+?|[eE]\+)\d\d")
_POINT_ZERO = re.compile(r"(\d+)[.,]0+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_LISTED = re.compile(r"""[\s|]+|[,;](?=\s|https?:)|["']\s*,\s*["']""")
_YES = {"true", "yes", "y", "t", "1", "1.0"}
_SHORT_NAMES = ("Nil", "nil", "Na", "na", "Nan")
_FIELD_OF_REASON = {"missing_time": "time", "missing_user": "user", "missing_text": "text"}


class Tidier:
    """Reads one source. `unseen` holds the mapped fields that no record has had a value for so far."""

    def __init__(self, settings: InputSettings, max_text_chars: int, unseen: set[str]) -> None:
        self._settings = settings
        self._max_text_chars = max_text_chars
        self._unseen = unseen
        self._times = TimeReader(settings)
        self._doubts = Doubts(settings)

    def posts(self, source: Source, index: int, look_ahead: bool) -> Iterator[Post | Rejection]:
        records, number, prefix = source.records or iter(()), 0, f"{index}:"
        try:
            while True:
                for number, fields in records:
                    try:
                        yield self._post(fields, f"{prefix}{number}")
                    except AmbiguousDateError:
                        if not look_ahead:
                            raise
                        records, look_ahead = self._after_look_ahead((number, fields), records), False
                        break
                else:
                    break
        except UnsettledError as error:
            raise InputError(f"{source.name}, {source.unit} {str(number).split(':')[0]}: {error}") from None
        try:
            self._doubts.settle()
        except UnsettledError as error:
            raise InputError(f"{source.name}: {error}") from None

    def _after_look_ahead(self, current: Record, records: Iterator[Record]) -> Iterator[Record]:
        """The same records, once the dates among the next ones have had their say."""
        ahead = list(islice(records, DATE_LOOK_AHEAD_RECORDS))
        for _, fields in ahead:
            if isinstance(fields, dict):
                # Whatever is wrong here is reported when the record's turn comes.
                with suppress(ValueError, OverflowError, UnsettledError):
                    self._times.as_written(fields)
        return chain([current], ahead, records)

    def _post(self, fields: Fields | InvalidPostError, origin: str) -> Post | Rejection:
        if not isinstance(fields, dict):
            return Rejection(None, origin, *fields.args)
        if self._unseen:
            self._unseen -= {field for field in self._unseen if fields.get(field) is not None}
        post_id = None
        try:
            if not self._settings.derive_ids:
                post_id = self._name(fields.get("id"), "id")
            lat, lon = self._position(fields, post_id)
            time_ms = self._times.read_ms(fields, lat, lon)
            user = self._name(fields.get("user"), "user") or check_name(None, "user")
            text = fields.get("text")
            text = check_text(text.strip() if type(text) is str else _text(fields), self._max_text_chars)
        except InvalidPostError as error:
            reason, detail = error.args
            if reason == "missing_position" and "time" not in fields:
                # This is no post that merely lacks a location, and must not be counted as one.
                reason, detail = "missing_time", "the post has no time"
            if (field := _FIELD_OF_REASON.get(reason)) and field not in fields:
                detail += f": if it has, name it with --field {field}=PATH"
            return Rejection(post_id, origin, reason, detail)
        except RecursionError:
            return Rejection(post_id, origin, *TOO_DEEP)
        post = Post(
            post_id or _derived_id(time_ms, lat, lon, user, text), time_ms, lat, lon, user, text, origin
        )
        if not _OPTIONAL.isdisjoint(fields):
            _tidy_optional(fields)
            add_optional(post, fields)
        return post

    def _name(self, value: object, field: str) -> str | None:
        """An id or a user, without what a spreadsheet or pandas has added."""
        if type(value) is str:
            value = value.strip()
            if value.isdecimal() or (len(value) > LONGEST_BLANK and value[0] >= "A"):  # the usual, quickly
                return check_name(value, field)
            if whole := _POINT_ZERO.fullmatch(value):
                value = whole[1]
            elif _EXPONENT.fullmatch(value) and not self._settings.keep_rounded:
                raise rounded(field, f"the {field} {value} has lost digits")
        elif (isinstance(value, float) and value.is_integer()) or (
            isinstance(value, Decimal) and value == int(value)
        ):
            if type(value) is float and abs(value) >= 10**EXACT_DIGITS and not self._settings.keep_rounded:
                raise rounded(field, f"the {field} {value} is a float, which has lost digits")
            value = int(value)
        # Nil and Na are people's names too.
        return None if is_blank(value) and value not in _SHORT_NAMES else check_name(value, field)

    def _position(self, fields: Fields, post_id: str | None) -> tuple[float, float]:
        lat, lon = fields.get("lat"), fields.get("lon")
        if type(lat) is str and type(lon) is str:
            try:  # noqa: SIM105 (`suppress` takes longer than all the rest)
                lat, lon = float(lat), float(lon)
            except ValueError:
                pass
        if type(lat) is not float or type(lon) is not float or lat != lat or lon != lon:
            lat, lon, radius_m = locate(fields, self._settings.max_place_radius_m)
            if radius_m is not None:
                fields["accuracy_m"] = radius_m
        if self._doubts.room:
            self._doubts.add(post_id, fields.get("user"), None if fields.get("axes_known") else lat, lon)
        if self._settings.axes == "swapped" and not fields.get("axes_known"):
            lat, lon = lon, lat
        try:
            position = check_position(lat, lon)
        except InvalidPostError as error:
            if self._settings.axes is None and 90 < abs(decimal(lat)) <= 180 and abs(decimal(lon)) <= 90:
                hint = "if lat and lon have changed places, add --axes swapped"
                raise InvalidPostError(error.args[0], f"{error.args[1]}: {hint}") from None
            raise
        return to_wgs84(*position) if self._settings.datum == "gcj02" else position


def _text(fields: Fields) -> object:
    """A photo with no caption has an empty one, and a spreadsheet makes a number of the text 112."""
    text = fields.get("text")
    if "text" not in fields or isinstance(text, list | dict | bytes):
        return text
    return "" if is_blank(text) else str(text)


def _tidy_optional(fields: Fields) -> None:
    """A table holds them all as text."""
    for field in _OPTIONAL.intersection(fields):
        if not isinstance(value := fields[field], str):
            continue
        if is_blank(value := value.strip()):
            value = None
        elif field == "images":
            value = (
                _LISTED.split(value.strip("[]\"'")) if "://" in value or "[" in value else value.split("|")
            )
            value = [link.strip("\"' ") for link in value]
        elif field == "repost":
            value = value.lower() in _YES
        elif field == "accuracy_m":
            value = "".join(value.split()).removesuffix("m")
            # 1,500 has a thousands mark unless the coordinates use the same mark for their decimals.
            grouped = _THOUSANDS.fullmatch(value) and value[-4] != (
                "," if "," in str(fields.get("lat")) else "."
            )
            value = decimal(value[:-4] + value[-3:] if grouped else value)
        fields[field] = value


def _derived_id(time_ms: int, lat: float, lon: float, user: str, text: str) -> str:
    """The same in every file and run, so that overlapping exports repeat an id as they repeat a post."""
    content = f"{time_ms}\n{lat}\n{lon}\n{user}\n{text}"
    return hashlib.blake2b(content.encode(), digest_size=10).hexdigest()
