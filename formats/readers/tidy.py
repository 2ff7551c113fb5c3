"""A record's fields, brought into the form that `parse_post` validates."""

import hashlib
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from ...models.errors import InputError
from ...models.post import Post, Rejection
from ..posts import InvalidPostError, check_position, parse_post, quote
from .dates import AmbiguousDateError
from .doubts import EXACT_DIGITS, Doubts, rounded
from .gcj02 import to_wgs84
from .moments import TimeReader
from .positions import decimal, is_blank, locate
from .records import Fields, Record, Source, UnsettledError
from .settings import InputSettings

DATE_LOOK_AHEAD_RECORDS = 100_000

_OPTIONAL = frozenset(("images", "url", "place", "accuracy_m", "repost"))
_EXPONENT = re.compile(r"\d(?:[.,]\d+[eE]\+?|[eE]\+)\d\d")
_POINT_ZERO = re.compile(r"(\d+)[.,]0+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_LISTED = re.compile(r"""[\s|]+|[,;](?=\s|https?:)|["']\s*,\s*["']""")
_YES = {"true", "yes", "y", "t", "1", "1.0"}
_TO_BE_DERIVED = "-"


class Tidier:
    """Reads one source. `unseen` holds the mapped fields that no record has had a value for so far."""

    def __init__(self, settings: InputSettings, max_text_chars: int, unseen: set[str]) -> None:
        self._settings = settings
        self._max_text_chars = max_text_chars
        self._unseen = unseen
        self._times = TimeReader(settings)
        self._doubts = Doubts(settings)
        self._moves_points = settings.axes == "swapped" or settings.datum != "wgs84"

    def posts(self, source: Source, index: int, look_ahead: bool) -> Iterator[Post | Rejection]:
        records, number = source.records or iter(()), 0
        try:
            while True:
                for number, fields in records:
                    try:
                        yield self._post(fields, f"{index}:{number}")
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
        post_id = None if self._settings.derive_ids else self._name(fields.get("id"), "id")
        user = self._name(fields.get("user"), "user")
        try:
            lat, lon = self._position(fields, post_id, user)
            time_ms = self._times.read_ms(fields, lat, lon)
        except InvalidPostError as error:
            known = post_id if isinstance(post_id, str) and post_id.isprintable() else None
            return Rejection(known and known[:256], origin, *error.args)
        if type(text := fields.get("text")) is str:
            fields["text"] = text.strip()
        elif "text" in fields and not isinstance(text, list | dict | bytes):
            fields["text"] = "" if is_blank(text) else str(text)
        if not _OPTIONAL.isdisjoint(fields):
            _tidy_optional(fields)
        fields["id"], fields["user"] = _TO_BE_DERIVED if post_id is None else post_id, user
        post = parse_post(fields, origin, self._max_text_chars, (time_ms, lat, lon))
        if isinstance(post, Rejection):
            post.id = None if post_id is None else post.id
            if (field := post.reason.removeprefix("missing_")) in ("user", "text"):
                post.detail += f": if it has, name it with --field {field}=PATH"
        elif post_id is None:
            post.id = _derived_id(post)
        return post

    def _name(self, value: object, field: str) -> object:
        """An id or a user, without what a spreadsheet or pandas has added."""
        if type(value) is str:
            if value.isdecimal() or (value.isalnum() and value.lower() not in ("nan", "null")):
                return value
            value = value.strip()
            if whole := _POINT_ZERO.fullmatch(value):
                return whole[1]
            if _EXPONENT.fullmatch(value) and not self._settings.keep_rounded:
                raise rounded(field, f"the {field} {value} has lost digits")
            return None if is_blank(value) else value
        if isinstance(value, float) and value.is_integer():
            if abs(value) >= 10**EXACT_DIGITS and not self._settings.keep_rounded:
                raise rounded(field, f"the {field} {value} is a float, which has lost digits")
            return str(int(value))
        return None if is_blank(value) else str(value) if type(value) is int else value

    def _position(self, fields: Fields, post_id: object, user: object) -> tuple[float, float]:
        lat, lon = fields.get("lat"), fields.get("lon")
        try:
            usual = type(lat) is not bool and type(lon) is not bool
            lat, lon = float(lat), float(lon)  # pyright: ignore[reportArgumentType]
            usual = usual and not math.isnan(lat + lon)
        except (TypeError, ValueError, OverflowError):
            usual = False
        if not usual:
            lat, lon, radius_m = locate(fields, self._settings.max_place_radius_m)
            if radius_m is not None:
                fields["accuracy_m"] = radius_m
        axes_known = fields.get("axes_known")
        if self._doubts.room:
            self._doubts.add(post_id, user, None if axes_known else lat, lon)
        if not self._moves_points:
            return _checked(lat, lon)
        if self._settings.axes == "swapped" and not axes_known:
            lat, lon = lon, lat
        position = check_position(lat, lon)
        return to_wgs84(*position) if self._settings.datum == "gcj02" else position


def _checked(lat: object, lon: object) -> tuple[float, float]:
    try:
        return check_position(lat, lon)
    except InvalidPostError as error:
        if 90 < abs(decimal(lat)) <= 180 and abs(decimal(lon)) <= 90:
            raise InvalidPostError(
                error.args[0], f"lat is {quote(lat)}: if lat and lon have changed places, add --axes swapped"
            ) from None
        raise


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
            # 1,500 has a thousands mark unless the coordinates use the same mark for their decimals.
            grouped = _THOUSANDS.fullmatch(value) and value[-4] != (
                "," if "," in str(fields.get("lat")) else "."
            )
            value = decimal(value[:-4] + value[-3:] if grouped else value)
        fields[field] = value


def _derived_id(post: Post) -> str:
    """The same in every file and run, so that overlapping exports repeat an id as they repeat a post."""
    content = f"{post.time_ms}\n{post.lat}\n{post.lon}\n{post.user}\n{post.text}"
    return hashlib.blake2b(content.encode(), digest_size=10).hexdigest()
