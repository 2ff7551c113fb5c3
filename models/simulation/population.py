"""The authors: how much each posts, and from where."""

import numpy as np

from . import rhythm
from .city import City
from .draws import Ints, Points, Rng, Texts, Weighted, log_uniform, scatter, scramble, texts
from .layout import Layout

PEOPLE_PER_DAILY_POST = 0.6
# A longer stream meets more people, but mostly meets the same ones again.
PEOPLE_GROWTH_WITH_DAYS = 0.3
MIN_PEOPLE, MAX_PEOPLE = 100, 2_000_000
ACTIVITY_LOG_SIGMA = 1.6
MAX_ACTIVITY_OVER_MEDIAN = 300
GPS_ERROR_M = (4, 60)

# Shares of people.
WORKER_SHARE = 0.6
CACHED_POSITION_SHARE = 0.45
DEFAULT_POINT_SHARE = 0.06
# The share of posts made away from home and work, at the busiest hour.
OUT_SHARE = 0.3
# Busy posters are likelier to tell of an event, though not in full proportion.
WITNESS_ACTIVITY_EXPONENT = 0.5
CANDIDATES_PER_WITNESS = 5


class Population:
    """People are numbered from 0 to `size`. Bots and second accounts take the numbers after them."""

    def __init__(self, rng: Rng, city: City, layout: Layout, clock: rhythm.Clock) -> None:
        self._layout, self._clock = layout, clock
        people = PEOPLE_PER_DAILY_POST * city.posts_per_day * city.days**PEOPLE_GROWTH_WITH_DAYS
        self.size = size = int(np.clip(people, MIN_PEOPLE, MAX_PEOPLE))
        self._accounts = size
        self._handle_key = int(rng.integers(2**32))

        self._activity = np.minimum(rng.lognormal(0, ACTIVITY_LOG_SIGMA, size), MAX_ACTIVITY_OVER_MEDIAN)
        self._by_activity = Weighted(self._activity)
        self._busy_streets = Weighted(layout.streets.popularity)
        self.home_streets = rng.integers(len(layout.streets), size=size)
        self.homes = layout.along(rng, self.home_streets)
        self._work_streets = self._busy_streets.draw(rng, size)
        self._workplaces = layout.along(rng, self._work_streets)
        self._works = rng.random(size) < WORKER_SHARE
        self._position_is_cached = rng.random(size) < CACHED_POSITION_SHARE
        self._on_default_point = rng.random(size) < DEFAULT_POINT_SHARE

    def open_accounts(self, count: int) -> Ints:
        self._accounts += count
        return np.arange(self._accounts - count, self._accounts)

    def handles(self, authors: Ints) -> Texts:
        distinct, rows = np.unique(authors, return_inverse=True)
        return texts(f"u{code:08x}" for code in scramble(distinct, self._handle_key, 32).tolist())[rows]

    def draw(self, rng: Rng, count: int) -> Ints:
        return self._by_activity.draw(rng, count)

    def visitors(self, rng: Rng, count: int) -> Ints:
        """Different people, from anywhere in the city."""
        candidates = rng.choice(self.size, min(count * CANDIDATES_PER_WITNESS, self.size), replace=False)
        return self._witnesses(rng, candidates, count)

    def residents(self, rng: Rng, count: int, centre: complex, radius_m: float) -> Ints:
        """Different people who live inside the circle, widened if it holds too few."""
        distances_m = np.abs(self.homes - centre)
        radius_m = max(radius_m, np.partition(distances_m, count - 1)[count - 1])
        return self._witnesses(rng, np.flatnonzero(distances_m <= radius_m), count)

    def locate(self, rng: Rng, people: Ints, times_s: Ints) -> tuple[Points, Ints]:
        """The position that each person's phone reports, and the street that they are really on."""
        count = len(people)
        at_work = self._works[people] & (rng.random(count) < self._clock.activity(rhythm.WORK, times_s))
        streets = np.where(at_work, self._work_streets[people], self.home_streets[people])
        points = np.where(at_work, self._workplaces[people], self.homes[people])

        out = rng.random(count) < OUT_SHARE * self._clock.activity(rhythm.WAKING, times_s)
        streets[out] = self._busy_streets.draw(rng, int(out.sum()))
        points[out] = self._layout.along(rng, streets[out])

        points += gps_error(rng, count) * (out | ~self._position_is_cached[people])
        points[self._on_default_point[people]] = self._layout.default_point
        return points, streets

    def _witnesses(self, rng: Rng, candidates: Ints, count: int) -> Ints:
        weights = self._activity[candidates] ** WITNESS_ACTIVITY_EXPONENT
        return rng.choice(candidates, count, replace=False, p=weights / weights.sum())


def gps_error(rng: Rng, count: int) -> Points:
    return scatter(rng, count, log_uniform(rng, GPS_ERROR_M, count))
