"""The names of the city, state and country around a point, which pruning excludes. From GeoNames."""

from collections import defaultdict
from functools import cache, lru_cache

import msgspec

from ..gazetteer import place_name
from ..geonames import read_table
from .pruning import as_tags

CITY_RADIUS_KM = 10
"""A point's city is the largest town within this distance, or else the nearest."""


class _Area(msgspec.Struct, gc=False):
    name: str


class _Town(_Area, gc=False):
    latitude: float
    longitude: float
    countrycode: str
    admin1code: str
    alternatenames: msgspec.Raw


def place_tags(lat: float, lon: float) -> frozenset[str]:
    """The city in every language, the country in English and, in the United States, the state."""
    return _place_tags(round(lat, 2), round(lon, 2))


@lru_cache(maxsize=1 << 16)
def _place_tags(lat: float, lon: float) -> frozenset[str]:
    namesakes = _towns().get(place_name(lat, lon, CITY_RADIUS_KM))
    if not namesakes:
        return frozenset()
    town = min(namesakes, key=lambda town: abs(town.latitude - lat) + abs(town.longitude - lon))
    return _tags(town.name, bytes(town.alternatenames), town.countrycode, town.admin1code)


@lru_cache(maxsize=4096)
def _tags(town: str, other_names: bytes, country: str, state: str) -> frozenset[str]:
    names = [town, *msgspec.json.decode(other_names, type=list[str])]
    if area := _areas("countries").get(country):
        names += [area.name, area.name.removeprefix("The "), country]
    if country == "US" and (area := _areas("us_states").get(state)):
        names += [area.name, state]
    return as_tags(names)


@cache
def _towns() -> dict[str, list[_Town]]:
    by_name = defaultdict(list)
    for town in read_table("cities5000", dict[str, _Town]).values():
        by_name[town.name].append(town)
    return by_name


@cache
def _areas(name: str) -> dict[str, _Area]:
    return read_table(name, dict[str, _Area])
