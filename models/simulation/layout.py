"""The map: neighbourhoods, streets, venues and stations, in metres from the centre."""

from dataclasses import dataclass

import numpy as np

from . import rhythm
from .city import City
from .draws import Floats, Ints, Points, Rng, Texts, any_bearing, log_uniform, scatter, texts, zipf_weights
from .names import fancy_names, hashtag, place_names

EARTH_RADIUS_M = 6_371_000
POSITION_DECIMALS = 5


@dataclass(frozen=True)
class Growth:
    """A size in the reference city, the power of busyness that it grows by, and its bounds."""

    reference: int
    exponent: float
    least: int
    most: int

    def at(self, city: City) -> int:
        return min(max(round(self.reference * city.busyness**self.exponent), self.least), self.most)


RADIUS_M = Growth(8_000, 0.2, 4_000, 25_000)
NEIGHBOURHOODS = Growth(30, 0.35, 10, 200)
STREETS = Growth(600, 0.5, 150, 6_000)
VENUES = Growth(400, 0.55, 80, 10_000)
STATIONS = Growth(8, 0.45, 3, 100)
STREET_LENGTH_M = (150, 900)
STREET_ENDINGS = ("Road", "Street", "Lane", "Avenue", "Way", "Row")
# Shops and offices thin out by a factor of e over this share of the radius.
CENTRE_SHARE_OF_RADIUS = 0.3
DEFAULT_POINT_OFFSET_M = 700
VENUE_FLAT_RANKS = 8
STATION_FLAT_RANKS = 1


@dataclass(frozen=True)
class VenueKind:
    endings: tuple[str, ...]
    opening: rhythm.Rhythm
    share: float


VENUE_KINDS = {
    "cafe": VenueKind(("Cafe", "Bakery", "Coffee House"), rhythm.DAYTIME, 0.22),
    "restaurant": VenueKind(("Kitchen", "Grill", "Diner"), rhythm.MEALS, 0.22),
    "bar": VenueKind(("Bar", "Tavern", "Lounge"), rhythm.NIGHT, 0.16),
    "gym": VenueKind(("Gym", "Pool", "Studio"), rhythm.WAKING, 0.08),
    "sight": VenueKind(("Museum", "Park", "Market", "Gallery"), rhythm.DAYTIME, 0.12),
    "stage": VenueKind(("Hall", "Theatre", "Ballroom"), rhythm.EVENING, 0.08),
    "ground": VenueKind(("Stadium", "Arena", "Ground"), rhythm.AFTERNOON, 0.05),
    "centre": VenueKind(("Centre", "Institute", "Hotel"), rhythm.WORK, 0.07),
}


@dataclass(frozen=True)
class Places:
    """Named points of one sort. `popularity` is their relative share of visits."""

    names: Texts
    points: Points
    neighbourhoods: Texts
    popularity: Floats

    def __len__(self) -> int:
        return len(self.names)

    def tags(self, rows: Ints) -> Texts:
        return texts(map(hashtag, self.names[rows]))


class Layout:
    def __init__(self, rng: Rng, city: City) -> None:
        self.radius_m = RADIUS_M.at(city)
        self._lat, self._lon = np.radians(city.lat), np.radians(city.lon)

        count = NEIGHBOURHOODS.at(city)
        names = place_names(rng)
        areas, stems = names[:count], names[count:]
        # An even spread of distances makes the middle of the city the densest part.
        centres = any_bearing(rng, np.linspace(0, self.radius_m, count))
        self._lay_streets(rng, STREETS.at(city), stems, areas, centres)

        count = STATIONS.at(city)
        rows = np.linspace(0, len(areas) - 1, count).astype(np.int64)
        popularity = zipf_weights(count, STATION_FLAT_RANKS)
        self.stations = Places(areas[rows] + " Station", centres[rows], areas[rows], popularity)
        self.venues = self._open_venues(rng, VENUES.at(city))
        # Where the platform puts a post that is tagged only with the city.
        self.default_point = complex(scatter(rng, 1, DEFAULT_POINT_OFFSET_M)[0])

    def along(self, rng: Rng, streets: Ints) -> Points:
        """A random spot on each of the streets."""
        return self.streets.points[streets] + self._runs[streets] * rng.uniform(-0.5, 0.5, len(streets))

    def degrees(self, points: Points) -> tuple[Floats, Floats]:
        """Latitudes and longitudes, by great circles from the centre so that poles do no harm."""
        arc = np.abs(points) / EARTH_RADIUS_M
        step = np.sin(arc) * np.exp(1j * np.angle(points))
        up = np.cos(arc) * np.sin(self._lat) + step.imag * np.cos(self._lat)
        out = np.cos(arc) * np.cos(self._lat) - step.imag * np.sin(self._lat)
        lat = np.degrees(np.arctan2(up, np.hypot(out, step.real)))
        lon = (np.degrees(self._lon + np.arctan2(step.real, out)) + 180) % 360 - 180
        return lat.round(POSITION_DECIMALS), lon.round(POSITION_DECIMALS)

    def _lay_streets(self, rng: Rng, count: int, stems: Texts, areas: Texts, centres: Points) -> None:
        names = texts(f"{stem} {ending}" for stem in stems for ending in STREET_ENDINGS)
        home = rng.integers(len(areas), size=count)
        points = centres[home] + scatter(rng, count, self.radius_m / np.sqrt(len(areas)) / 2)
        nearest = np.abs(points[:, None] - centres).argmin(axis=1)
        popularity = np.exp(-np.abs(points) / (self.radius_m * CENTRE_SHARE_OF_RADIUS))
        self.streets = Places(rng.permutation(names)[:count], points, areas[nearest], popularity)
        self._runs = any_bearing(rng, log_uniform(rng, STREET_LENGTH_M, count))

    def _open_venues(self, rng: Rng, count: int) -> dict[str, Places]:
        names = fancy_names(rng, count)
        busy = self.streets.popularity
        streets = rng.choice(len(busy), count, p=busy / busy.sum())
        points, popularity = self.along(rng, streets), rng.permutation(zipf_weights(count, VENUE_FLAT_RANKS))
        ends = np.cumsum([kind.share for kind in VENUE_KINDS.values()])[:-1] * count
        venues = {}
        for (name, kind), rows in zip(
            VENUE_KINDS.items(), np.split(np.arange(count), ends.astype(np.int64)), strict=True
        ):
            full_names = names[rows] + " " + rng.choice(texts(kind.endings), len(rows))
            areas = self.streets.neighbourhoods[streets[rows]]
            venues[name] = Places(full_names, points[rows], areas, popularity[rows])
        return venues
