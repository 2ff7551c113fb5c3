"""A record's position: its exact point, or else the centre of its place if that is small."""

import math
import re
import struct
import unicodedata
from typing import Any

import msgspec

from ..posts import InvalidPostError, as_number, quote
from .records import Fields

WIDE_PLACE_TYPES = ("city", "admin", "country")
"""These are no position even where their box is small: Twitter gives some of them as a single point."""
METRES_A_DEGREE = 111_195

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "\\n", "[]"}
LONGEST_BLANK = max(map(len, _NO_VALUE))
_DEGREES = r"\s*([-+−]?\d+(?:\.\d+)?)\s*"
_LAT_LON = re.compile(rf"\(?{_DEGREES}[,; ]{_DEGREES}\)?")
_WKT_POINT = re.compile(rf"point\s*\({_DEGREES} {_DEGREES}\)", re.IGNORECASE)
_WKB_POINT = struct.Struct("<5sdd")
_GEOMETRY_LEVELS = 4
"""A MultiPolygon has polygons, rings, points and numbers."""


def is_blank(value: object) -> bool:
    """Whether this is one of the ways in which tools write that there is no value."""
    if isinstance(value, str):
        return value.strip().lower() in _NO_VALUE
    return value is None or value != value


def decimal(value: object) -> float:
    """NaN for what is no number. Degrees never have a thousands mark, so a comma is the decimal one."""
    if isinstance(value, str):
        value = unicodedata.normalize("NFKC", value).replace(",", ".").replace("−", "-")
    return as_number(value)


def locate(fields: Fields, max_radius_m: float) -> tuple[Any, Any, float | None]:
    """Latitude, longitude, and for a place its radius. What is no number is left for validation to quote."""
    lat, lon = fields.get("lat"), fields.get("lon")
    if not (is_blank(lat) or is_blank(lon)):
        return _number_or_itself(lat), _number_or_itself(lon), None
    position = _points(fields.get("position"))
    if len(position) == 1:
        return *position[0], None
    if outline := position or _points(fields.get("box")):
        return _centre(outline, fields, max_radius_m)
    if why := fields.get("vague"):
        raise InvalidPostError("vague_position", why)
    if fields.keys() & {"lat", "position", "box", "axes_known"}:
        raise InvalidPostError("missing_position", "the post has no location")
    raise InvalidPostError(
        "missing_position", "the post has no field for a location: if it has, name it with --field lat=PATH"
    )


def _number_or_itself(value: object) -> object:
    return value if math.isnan(number := decimal(value)) else number


def _points(value: Any) -> list[tuple[float, float]]:
    """Latitude and longitude of a point, or of each corner of an outline."""
    if is_blank(value):
        return []
    try:
        points = _read_points(value)
        if all(math.isfinite(lat + lon) for lat, lon in points):
            return points
    except (ValueError, RecursionError, struct.error):
        pass
    raise InvalidPostError("impossible_position", f"cannot read a position in {quote(value)}")


def _read_points(value: Any) -> list[tuple[float, float]]:
    if isinstance(value, bytes):  # GeoParquet
        kind, lon, lat = _WKB_POINT.unpack(value)
        return [(lat, lon) if kind == b"\x01\x01\x00\x00\x00" else (math.nan, math.nan)]
    if isinstance(value, str):
        if pair := _LAT_LON.fullmatch(value.strip()):
            return [(decimal(pair[1]), decimal(pair[2]))]
        if pair := _WKT_POINT.fullmatch(value.strip()):
            return [(decimal(pair[2]), decimal(pair[1]))]
        value = msgspec.json.decode(value.replace("'", '"'))  # pandas writes a dict as Python prints it
    level: list[Any] = [value.get("coordinates") if isinstance(value, dict) else value]
    for _ in range(_GEOMETRY_LEVELS):
        if not all(isinstance(each, list) for each in level):
            break
        if any(isinstance(inner, list) for each in level for inner in each):
            level = [inner for each in level for inner in each]
        elif len(level) == 1 and len(level[0]) == 4:  # west, south, east, north
            level = [level[0][:2], level[0][2:]]
        else:
            return [(decimal(lat), decimal(lon)) for lon, lat, *_ in filter(None, level)]
    raise ValueError


def _centre(
    outline: list[tuple[float, float]], fields: Fields, max_radius_m: float
) -> tuple[float, float, float]:
    lats, first_lon = [lat for lat, _ in outline], outline[0][1]
    if any(abs(lat) > 180 or abs(lon) > 180 for lat, lon in outline):
        raise InvalidPostError("impossible_position", "the outline of the post's place is not in degrees")
    # Measured from one corner, so that a place can lie across the antimeridian.
    easts = [math.remainder(lon - first_lon, 360) for _, lon in outline]
    lat = (min(lats) + max(lats)) / 2
    lon = math.remainder(first_lon + (min(easts) + max(easts)) / 2, 360)
    width = (max(easts) - min(easts)) * math.cos(math.radians(lat))
    radius_m = math.hypot(max(lats) - min(lats), width) / 2 * METRES_A_DEGREE
    if (kind := str(fields.get("place_type")).strip().lower()) in WIDE_PLACE_TYPES:
        raise InvalidPostError("vague_position", f"the post has only a whole {kind} area, and no point")
    if radius_m > max_radius_m:
        raise InvalidPostError(
            "vague_position",
            f"the post has only a place with a radius of {radius_m:,.0f} m, and input.max_place_radius_m "
            f"is {max_radius_m:,.0f}",
        )
    return round(lat, 7), round(lon, 7), round(radius_m)
