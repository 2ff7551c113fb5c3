"""Faults that no single post shows, but the first few of a file do: swapped axes and rounded ids."""

import math
from collections import Counter
from functools import cache

from ...models.geonames import Town, read_table
from .records import UnsettledError
from .settings import InputSettings

SAMPLE_POSTS = 1000
EXACT_DIGITS = 15
"""A spreadsheet keeps this many digits of a number, and a float one or two more."""
TELLING_ZEROS = 6
"""Long numbers that all end in zeros, this many in all, do so by chance once in a million times."""
CELL_DEGREES = 0.25
MIRROR_RATIO = 50
"""A position looks swapped if this many times as many people live around its mirror image."""


class Doubts:
    """Raises UnsettledError once the sample is full, or from `settle` at the end of a short file."""

    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self._positions: set[tuple[float, float]] = set()
        self._long_numbers: dict[str, set[str]] = {"id": set(), "user": set()}
        self.room = SAMPLE_POSTS

    def add(self, post_id: object, user: object, lat: object, lon: object) -> None:
        for field, name in (("id", str(post_id)), ("user", str(user))):
            if len(name) > EXACT_DIGITS and name.isdecimal() and not self._settings.keep_rounded:
                self._long_numbers[field].add(name)
        if isinstance(lat, float) and isinstance(lon, float) and abs(lat) <= 180 and abs(lon) <= 180:
            self._positions.add((lat, lon))
        self.room -= 1
        if not self.room:
            self.settle()

    def settle(self) -> None:
        for field, numbers in self._long_numbers.items():
            zeros = min((len(number) - len(number.rstrip("0")) for number in numbers), default=0)
            if zeros * len(numbers) >= TELLING_ZEROS:
                raise rounded(field, f"every long {field} so far ends in zeros, such as {min(numbers)}")
        if self._settings.axes is None:
            swapped = [(lat, lon) for lat, lon in self._positions if _looks_swapped(lat, lon)]
            if 2 * len(swapped) > len(self._positions):
                lat, lon = min(swapped)
                raise UnsettledError(
                    f"latitude and longitude look swapped: hardly anyone lives at lat {lat}, lon {lon}, and "
                    f"many do at lat {lon}, lon {lat}. Add --axes swapped, or --axes as-named if not"
                )


def rounded(field: str, sign: str) -> UnsettledError:
    cure = (
        "make new ids with --derive-ids" if field == "id" else "name another column with --field user=COLUMN"
    )
    return UnsettledError(
        f"{sign}: a spreadsheet or a script has rounded it, so different {field}s may now be equal. Export "
        f"the column as text, {cure}, or accept it with --keep-rounded"
    )


def _looks_swapped(lat: float, lon: float) -> bool:
    return _people_around(lon, lat) > MIRROR_RATIO * _people_around(lat, lon)


def _people_around(lat: float, lon: float) -> int:
    people, (row, column) = _people_by_cell(), _cell(lat, lon)
    return sum(people.get((row + north, column + east), 0) for north in (-1, 0, 1) for east in (-1, 0, 1))


def _cell(lat: float, lon: float) -> tuple[int, int]:
    return math.floor(lat / CELL_DEGREES), math.floor(lon / CELL_DEGREES)


@cache
def _people_by_cell() -> Counter[tuple[int, int]]:
    """From GeoNames' larger towns. `models.gazetteer` has more, and takes ten times as long to load."""
    people: Counter[tuple[int, int]] = Counter()
    for town in read_table("cities15000", dict[str, Town]).values():
        people[_cell(town.latitude, town.longitude)] += town.population
    return people
