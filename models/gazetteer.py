"""Names and time zones of places, offline. Towns come from GeoNames (CC BY 4.0), zones from tzfpy."""

import math
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

import numpy as np
from tzfpy import get_tz

from .geonames import Town, read_table
from .space import locate

NEAR_KM = 30.0
"""A place with no town this near is named by its coordinates."""


def place_name(lat: float, lon: float, radius_km: float) -> str:
    """The largest town within the radius, or else the nearest one, with a bias to large towns."""
    town = _main_town(round(lat, 2), round(lon, 2), round(radius_km))
    return town.name if town else f"{lat:.2f}, {lon:.2f}"


def time_zone(lat: float, lon: float) -> ZoneInfo:
    return ZoneInfo(get_tz(lon, lat) or "UTC")


def main_zone(lat: float, lon: float, radius_km: float) -> ZoneInfo:
    """That of the town that would name the area, since its middle may lie at sea."""
    town = _main_town(lat, lon, round(radius_km))
    return time_zone(town.latitude, town.longitude) if town else time_zone(lat, lon)


@lru_cache(maxsize=4096)
def _main_town(lat: float, lon: float, radius_km: int) -> Town | None:
    known, points, sizes_km = towns()
    here, reach_km = locate(lat, lon), NEAR_KM + radius_km
    first, last = np.searchsorted(points[2], (here[2] - reach_km, here[2] + reach_km))
    apart_km = np.sqrt(sum((points[axis, first:last] - here[axis]) ** 2 for axis in range(3)))
    if apart_km.min(initial=math.inf) > reach_km:
        return None
    return known[first + int((np.maximum(apart_km, radius_km) - sizes_km[first:last]).argmin())]


@cache
def towns() -> tuple[list[Town], np.ndarray, np.ndarray]:
    """From south to north: the towns, their points, and rough radii."""
    known = sorted(read_table("cities5000", dict[str, Town]).values(), key=lambda town: town.latitude)
    points = np.array([locate(town.latitude, town.longitude) for town in known]).T.copy()
    people_per_km2 = 10_000
    sizes_km = np.sqrt(np.array([town.population for town in known]) / people_per_km2 / math.pi)
    return known, points, sizes_km
