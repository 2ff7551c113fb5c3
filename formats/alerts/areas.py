"""The areas that alerts watch: polygons from GeoJSON, and circles."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol

import msgspec
import numpy as np
import shapely
from msgspec import Meta

from ...models.errors import InputError
from ...models.space import EARTH_RADIUS_KM

MAX_AREA_BYTES = 64 << 20

_DEGREES = ("CRS84", ":4326", ":4258")
_Ring = Annotated[list[Annotated[list[float], Meta(min_length=2)]], Meta(min_length=3)]
_Rings = Annotated[list[_Ring], Meta(min_length=1)]


class Area(Protocol):
    """As a string it says where it lies, so that a user can see a swap of latitude and longitude."""

    def holds_any(self, lat: np.ndarray, lon: np.ndarray) -> bool:
        """A point on the border is inside."""
        ...


@dataclass(frozen=True)
class Circle:
    lat: float
    lon: float
    radius_m: float

    def __str__(self) -> str:
        return f"{self.radius_m:,.0f} m around {_spelt(self.lat, self.lon)}"

    def holds_any(self, lat: np.ndarray, lon: np.ndarray) -> bool:
        north, east = np.sin(np.radians([lat - self.lat, lon - self.lon]) / 2) ** 2
        haversine = north + np.cos(np.radians(lat)) * np.cos(np.radians(self.lat)) * east
        return bool((haversine <= np.sin(self.radius_m / (2000 * EARTH_RADIUS_KM)) ** 2).any())


class Polygons:
    def __init__(self, shape: shapely.Geometry) -> None:
        self._shape = shape
        shapely.prepare(shape)

    def __str__(self) -> str:
        west, south, east, north = shapely.bounds(self._shape)
        return f"an area between {_spelt(south, west)} and {_spelt(north, east)}"

    def holds_any(self, lat: np.ndarray, lon: np.ndarray) -> bool:
        return bool(shapely.intersects_xy(self._shape, lon, lat).any())


class _Object(msgspec.Struct):
    """Any GeoJSON object."""

    type: str
    features: list["_Object"] = []
    geometries: list["_Object"] = []
    geometry: "_Object | None" = None
    coordinates: Any = None
    crs: Any = None


def read_area(path: Path) -> Polygons:
    """All the polygons in a GeoJSON file, as one area."""
    try:
        if path.stat().st_size > MAX_AREA_BYTES:
            raise ValueError(f"it is over the limit of {MAX_AREA_BYTES >> 20} MiB: simplify its outlines")
        polygons = list(_polygons(msgspec.convert(json.loads(path.read_bytes()), _Object)))
        if (shape := shapely.union_all(polygons)).is_empty:
            raise ValueError("it has no polygon that encloses anything")
        return Polygons(shape)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as GeoJSON is: save it so, uncompressed") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a GeoJSON area: {error}") from None


def _polygons(found: _Object) -> Iterator[shapely.Geometry]:
    if found.crs and not any(name in str(found.crs) for name in _DEGREES):
        raise ValueError("its `crs` is not longitude and latitude: save it in WGS 84 (EPSG:4326)")
    match found.type:
        case "FeatureCollection" | "GeometryCollection" | "Feature":
            for part in filter(None, (*found.features, *found.geometries, found.geometry)):
                yield from _polygons(part)
        case "Polygon":
            yield _polygon(msgspec.convert(found.coordinates, _Rings, strict=False))
        case "MultiPolygon":
            yield from map(_polygon, msgspec.convert(found.coordinates, list[_Rings], strict=False))
        case other:
            raise ValueError(
                f"it has a {other[:40]!r}, which is no polygon. For a point, give lat, lon and radius_m"
            )


def _polygon(rings: list[list[list[float]]]) -> shapely.Geometry:
    shell, *holes = flat = [np.array([position[:2] for position in ring]) for ring in rings]
    for ring in flat:
        if not (inside := (abs(ring) <= (180, 90)).all(axis=1)).all():
            position = ring[~inside][0].tolist()
            raise ValueError(f"{position} is not a longitude and a latitude, in degrees and in that order")
        # An edge from -180 to 180 is how a band round the world is drawn.
        leaps = abs(ring[:, 0] - np.roll(ring[:, 0], 1))
        if ((leaps > 180) & (leaps < 360)).any():
            raise ValueError(
                "an edge spans over 180° of longitude: cut the polygon in two at the antimeridian"
            )
    # Outlines that are drawn by hand often cross themselves.
    return shapely.make_valid(shapely.Polygon(shell, holes), method="structure", keep_collapsed=False)


def _spelt(lat: float, lon: float) -> str:
    return f"{abs(lat):.3f}°{'SN'[lat >= 0]} {abs(lon):.3f}°{'WE'[lon >= 0]}"
