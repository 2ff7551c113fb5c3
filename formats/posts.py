"""Validation: a line of JSON, or a mapping, becomes a post or is rejected with a reason."""

import json
import math
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec

from ..models.post import Post, Rejection
from ..models.units import as_moment
from .lines import MAX_LINE_BYTES
from .times import parse_time_ms

# These keep any one cited post far below the size of an update.
MAX_NAME_CHARS = 256
MAX_URL_BYTES = 2048
MAX_PLACE_CHARS = 200
MAX_IMAGES = 10

TOO_DEEP = ("too_deep", "the JSON is nested too deeply to read")

_QUOTED_VALUE_CHARS = 60
_FIGURE = re.compile(r"[-+0-9.,:/ TZ]*")
_CONTENT = re.compile(r"[^ -/:-@]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class InvalidPostError(Exception):
    """Its arguments are a rejection's reason and detail."""


class _TimeOnly(msgspec.Struct, gc=False):
    time: str


class _PostLine(msgspec.Struct, gc=False, omit_defaults=True):
    id: str
    time: datetime
    lat: float
    lon: float
    user: str
    text: str
    images: tuple[str, ...] = ()
    url: str | None = None
    place: str | None = None
    accuracy_m: float | None = None
    repost: bool = False


_encode = msgspec.json.Encoder().encode
_decode_time = msgspec.json.Decoder(_TimeOnly).decode


def peek_time_ms(line: bytes) -> int | None:
    """The time on a line, for a fraction of the cost of `parse_line`, which has to settle a None."""
    try:
        return parse_time_ms(_decode_time(line).time) if len(line) <= MAX_LINE_BYTES else None
    except (ValueError, RecursionError):
        return None


def parse_line(line: bytes, origin: str, max_text_chars: int) -> Post | Rejection:
    """The post on one line of JSON, or why there is none."""
    try:
        return parse_post(decode_json(line), origin, max_text_chars)
    except InvalidPostError as error:
        return Rejection(None, origin, *error.args)


def parse_post(fields: object, origin: str, max_text_chars: int) -> Post | Rejection:
    """The post in a mapping of JSON values, or why there is none. A bad optional field is left out."""
    if not isinstance(fields, (dict, Mapping)):  # the first is the quick check
        return Rejection(None, origin, "not_an_object", f"a post must be an object, not {quote(fields)}")
    get = fields.get
    post_id = None
    try:
        post_id = check_name(get("id"), "id")
        time_ms = _time_ms(get("time"))
        lat, lon = check_position(get("lat"), get("lon"))
        user, text = check_name(get("user"), "user"), check_text(get("text"), max_text_chars)
    except InvalidPostError as error:
        return Rejection(post_id, origin, *error.args)
    post = Post(post_id, time_ms, lat, lon, user, text, origin)
    add_optional(post, fields)
    return post


def add_optional(post: Post, fields: Mapping[str, Any]) -> None:
    get = fields.get
    if (images := get("images")) is not None:
        listed = images if isinstance(images, (list, tuple)) else [images]
        post.images = tuple(url for image in listed if (url := _url(image)))[:MAX_IMAGES]
    if (url := get("url")) is not None:
        post.url = _url(url)
    if isinstance(place := get("place"), str):
        post.place = _encodable(place.strip()[:MAX_PLACE_CHARS]) or None
    if (accuracy_m := get("accuracy_m")) is not None and 0 <= (
        accuracy_m := as_number(accuracy_m)
    ) < math.inf:
        post.accuracy_m = accuracy_m
    if (repost := get("repost")) is not None:
        post.repost = isinstance(repost, (int, float)) and repost == 1


def check_position(lat: object, lon: object) -> tuple[float, float]:
    if type(lat) is not float or type(lon) is not float or not (-90 <= lat <= 90 and -180 <= lon <= 180):
        lat, lon = _degrees(lat, "lat", 90.0), _degrees(lon, "lon", 180.0)
    if not (lat or lon):
        raise InvalidPostError("impossible_position", "0,0 is what feeds write for no position")
    return lat, lon


def encode_post(post: Post) -> bytes:
    """One line of JSON, with no newline, that `parse_line` reads back. The time is in UTC."""
    return _encode(
        _PostLine(
            post.id,
            as_moment(post.time_ms),
            post.lat,
            post.lon,
            post.user,
            post.text,
            post.images,
            post.url,
            post.place,
            post.accuracy_m,
            post.repost,
        )
    )


def decode_json(line: bytes, max_bytes: int = MAX_LINE_BYTES) -> object:
    if len(line) > max_bytes:
        raise InvalidPostError("oversized", f"the line is longer than the limit of {max_bytes:,} bytes")
    try:
        try:
            return msgspec.json.decode(line)
        except msgspec.DecodeError:
            # Real feeds hold NaN, and emoji cut in half. Only the slower parser takes those.
            return json.loads(line.decode())
    except UnicodeDecodeError:
        raise InvalidPostError("invalid_utf8", "the line is not UTF-8 text") from None
    except RecursionError:
        raise InvalidPostError(*TOO_DEEP) from None
    except ValueError as error:
        cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise InvalidPostError("broken_json", f"not valid JSON ({cause})") from None


def check_name(value: object, field: str) -> str:
    if type(value) is str and 0 < len(value) <= MAX_NAME_CHARS and value.isascii():  # the usual, quickly
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if isinstance(value, str) and value:
        if len(value) > MAX_NAME_CHARS:
            raise InvalidPostError(
                "oversized", f"{field} has {len(value):,} characters, and the limit is {MAX_NAME_CHARS}"
            )
        return _encodable(value)
    if value is None or isinstance(value, str):
        raise InvalidPostError(f"missing_{field}", f"the post has no {field}")
    found = "a float, which may have lost digits" if isinstance(value, float) else quote(value)
    raise InvalidPostError(f"bad_{field}", f"{field} must be a string or an integer, not {found}")


def _time_ms(value: object) -> int:
    if isinstance(value, str) and value:
        try:
            return parse_time_ms(value)
        except ValueError as error:
            raise InvalidPostError("impossible_time", f"{quote(value)}: {error}") from None
    if value is None or isinstance(value, str):
        raise InvalidPostError("missing_time", "the post has no time")
    raise InvalidPostError(
        "impossible_time", f"{quote(value)}: not an ISO-8601 string such as 2025-06-13T14:05:30+01:00"
    )


def _degrees(value: object, field: str, limit: float) -> float:
    degrees = value if type(value) is float else as_number(value)
    if -limit <= degrees <= limit:
        return degrees
    if value is None:
        raise InvalidPostError("missing_position", f"the post has no {field}")
    raise InvalidPostError(
        "impossible_position", f"{field} must be a number from -{limit:g} to {limit:g}, not {quote(value)}"
    )


def check_text(value: object, max_chars: int) -> str:
    if value is None:
        raise InvalidPostError("missing_text", "the post has no text")
    if not isinstance(value, str):
        raise InvalidPostError("bad_text", f"text must be a string, not {quote(value)}")
    if len(value) > max_chars:
        raise InvalidPostError(
            "oversized", f"text has {len(value):,} characters, and job.max_text_chars is {max_chars:,}"
        )
    return _encodable(value)


def _url(value: object) -> str | None:
    if not (isinstance(value, str) and value):
        return None
    url = _encodable(value)
    return url if len(msgspec.json.encode(url)) <= MAX_URL_BYTES else None


def as_number(value: Any) -> float:
    """NaN for anything but a number, or a number in quotes as exports from tables write it."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _encodable(text: str) -> str:
    """Half of a surrogate pair is legal in JSON and in Python, but cannot be written as UTF-8."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return _SURROGATE.sub("\ufffd", text)
    return text


def quote(value: object) -> str:
    """A number or a time as it is, and of anything else only its shape.

    Rejections are not pseudonymised, and once columns have slipped any field can hold a name or a text.
    """
    if isinstance(value, (list, dict)):
        return "a list" if isinstance(value, list) else "an object"
    if not (value is None or isinstance(value, int | float) or _FIGURE.fullmatch(value := str(value))):
        value = _CONTENT.sub("x", value)
    text = repr(value)
    return text if len(text) <= _QUOTED_VALUE_CHARS else f"{text[:_QUOTED_VALUE_CHARS]}..."
