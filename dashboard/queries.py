"""What the API can be asked, as the parameters of an address."""

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec
import numpy as np
from msgspec import Meta

from ..formats.times import parse_time_ms
from ..models.errors import InputError

MAX_PAGE = 1000
MAX_ZOOM = 19
MAX_WORDS_CHARACTERS = 200

Limit = Annotated[int, Meta(ge=0, le=MAX_PAGE)]
Offset = Annotated[int, Meta(ge=0, le=10**9)]
Query = TypeVar("Query", bound=msgspec.Struct)


class Box(NamedTuple):
    """In degrees. `east` is over 180 where the box crosses the antimeridian."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def parse(cls, text: str) -> "Box":
        try:
            west, south, east, north = map(float, text.split(","))
            if not (-90 <= south <= north <= 90 and abs(west) <= 720 and abs(east) <= 720):
                raise ValueError
        except ValueError:
            raise InputError("bbox must be west,south,east,north in degrees") from None
        return cls(west, south, east if east >= west else west + (east - west) % 360, north)

    def unwrap(self, lon: np.ndarray) -> np.ndarray:
        """The same meridians, counted on from the box's west side."""
        return lon - 360 * np.floor((lon - self.west) / 360)

    def holds(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        return (self.south <= lat) & (lat <= self.north) & (self.unwrap(lon) <= self.east)


class Filter(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    until: str | None = None
    hours: Annotated[float, Meta(gt=0, le=10**6)] | None = None
    category: str = ""
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.0
    q: Annotated[str, Meta(max_length=MAX_WORDS_CHARACTERS)] = ""
    bbox: str | None = None

    def until_ms(self, now_ms: int) -> int:
        try:
            return now_ms if self.until is None else parse_time_ms(self.until)
        except ValueError as error:
            raise InputError(f"until: {error}. In an address, write + as %2B") from None


class ListQuery(Filter):
    sort: Literal["newest", "largest", "surest"] = "newest"
    limit: Limit = 50
    offset: Offset = 0


class MapQuery(Filter, kw_only=True):
    zoom: Annotated[float, Meta(ge=0, le=MAX_ZOOM)]


class PostsQuery(msgspec.Struct, forbid_unknown_fields=True):
    limit: Limit = 100
    offset: Offset = 0


class PhotoQuery(msgspec.Struct, forbid_unknown_fields=True):
    url: str


class AreaQuery(msgspec.Struct, forbid_unknown_fields=True):
    bbox: str


class CellsQuery(AreaQuery):
    size: Literal["spot", "block", "district"] = "block"


def parse_query(parameters: Mapping[str, str], kind: type[Query]) -> Query:
    if len(set(parameters)) < len(parameters):
        raise InputError("give each parameter once: several categories go in one, with commas between them")
    try:
        return msgspec.convert(dict(parameters), kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`")) from None
