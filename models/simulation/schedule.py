"""Decides which known events happen: their kinds, sizes, places and times."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from .city import City
from .draws import Ints, Rng, Weighted, log_uniform
from .layout import Places
from .rhythm import HOUR_S
from .scripts import AREA, FIRE, OUTAGE, SCRIPTS, STATION, STREET, Script
from .world import World

EVENTS_PER_DAY = 12
EVENT_GROWTH_WITH_BUSYNESS = 0.6
# Any city with two events has these, so that even a short demonstration shows both.
FIRST_SCRIPTS = (OUTAGE, FIRE)

# In a busier city more of the people at any event post, so events are larger and pairs rarer.
SIZE_GROWTH_WITH_BUSYNESS = 0.5
TWO_AUTHOR_SHARE = 0.55
SIZE_SCALE_AUTHORS = 3
SIZE_PARETO_INDEX = 1.0
FIRST_FIRE_AUTHORS = 15
AREA_AUTHORS_PER_DAILY_POST = (0.002, 0.006)
MIN_AREA_AUTHORS = 5
MAX_AUTHORS = 20_000
MAX_AUTHORS_PER_POST_IN_ONE = 0.03
MAX_AUTHORS_PER_POST_IN_ALL = 0.06

# Events begin within this part of the stream's activity: after some history, and in time to unfold.
START_SHARES = (0.05, 0.95)
# Two events closer than this would be one event to a reader, and no detector could be blamed for agreeing.
APART_S = HOUR_S
SAME_SPOT_M = 50
SAME_KIND_APART_M = 1500
PLACEMENT_TRIES = 20


@dataclass(frozen=True)
class Plan:
    script: Script
    authors: int
    start_s: int
    end_s: int
    point: complex
    radius_m: float
    place: str
    area: str

    def clashes(self, other: "Plan") -> bool:
        if self.start_s > other.end_s + APART_S or other.start_s > self.end_s + APART_S:
            return False
        apart_m = self.radius_m + other.radius_m + SAME_KIND_APART_M
        return abs(self.point - other.point) < (apart_m if self.script is other.script else SAME_SPOT_M)


def schedule(rng: Rng, world: World) -> list[Plan]:
    """The events of a city, in the order that they begin."""
    count = _count(world.city)
    drawn = Weighted([script.share for script in SCRIPTS]).draw(rng, count)
    scripts = [*FIRST_SCRIPTS, *(SCRIPTS[index] for index in drawn)][:count]
    sizes = _sizes(rng, world, scripts).tolist()
    starts_s = _starts(rng, world, scripts)

    plans: list[Plan] = []
    by_hour: defaultdict[int, list[Plan]] = defaultdict(list)
    for script, authors, tries_s in zip(scripts, sizes, starts_s, strict=True):
        # A city too crowded with events to keep them apart takes the last try.
        tries = (_place(rng, world, script, authors, start_s) for start_s in tries_s.tolist())
        plan = next(tries)
        for another in tries:
            if not any(plan.clashes(other) for hour in _hours(plan) for other in by_hour[hour]):
                break
            plan = another
        plans.append(plan)
        for hour in _hours(plan):
            by_hour[hour].append(plan)
    return sorted(plans, key=lambda plan: plan.start_s)


def _count(city: City) -> int:
    if city.events is not None:
        return city.events
    count = round(EVENTS_PER_DAY * city.days * city.busyness**EVENT_GROWTH_WITH_BUSYNESS)
    return min(max(count, len(FIRST_SCRIPTS)), city.max_events)


def _sizes(rng: Rng, world: World, scripts: list[Script]) -> Ints:
    city, count = world.city, len(scripts)
    growth = max(city.busyness, 1) ** SIZE_GROWTH_WITH_BUSYNESS
    # One draw from each of `count` equal strata gives even a dozen events the intended mix.
    rarity = (rng.permutation(count) + 1 - rng.random(count)) / max(count, 1)
    larger_share = 1 - TWO_AUTHOR_SHARE / growth
    larger = 3 + SIZE_SCALE_AUTHORS * growth * ((larger_share / rarity) ** (1 / SIZE_PARETO_INDEX) - 1)
    sizes = np.where(rarity > larger_share, 2, larger)

    wide = np.array([script.setting == AREA for script in scripts], dtype=bool)
    residents = city.posts_per_day * log_uniform(rng, AREA_AUTHORS_PER_DAILY_POST, count)
    sizes = np.where(wide, np.maximum(residents, MIN_AREA_AUTHORS), sizes)
    if FIRE in scripts:
        sizes[scripts.index(FIRE)] = FIRST_FIRE_AUTHORS * growth

    largest = min(MAX_AUTHORS, MAX_AUTHORS_PER_POST_IN_ONE * city.posts, world.people.size / 2)
    beyond_two = np.minimum(sizes, largest) - 2
    allowed = max(MAX_AUTHORS_PER_POST_IN_ALL * city.posts - 2 * count, 0)
    return 2 + (beyond_two * min(1, allowed / max(beyond_two.sum(), 1))).astype(np.int64)


def _starts(rng: Rng, world: World, scripts: list[Script]) -> Ints:
    """A row of possible starts for each event."""
    clock = world.clock
    starts_s = np.zeros((len(scripts), PLACEMENT_TRIES), dtype=np.int64)
    for script in SCRIPTS:
        rows = [row for row, other in enumerate(scripts) if other is script]
        shares = rng.uniform(*START_SHARES, (len(rows), PLACEMENT_TRIES))
        starts_s[rows] = clock.quantiles(clock.activity(script.when, clock.slots_s), shares)
    return starts_s


def _place(rng: Rng, world: World, script: Script, authors: int, start_s: int) -> Plan:
    places = _places(world, script.setting)
    # Incidents happen on any street, but gatherings favour the places that are busy anyway.
    anywhere = script.sudden and script.setting != STATION
    row = int(rng.integers(len(places)) if anywhere else Weighted(places.popularity).draw(rng, 1)[0])
    end_s = start_s + int(log_uniform(rng, script.hours, 1)[0] * HOUR_S)
    return Plan(
        script=script,
        authors=authors,
        start_s=start_s,
        end_s=min(end_s, world.clock.span_s - 1),
        point=complex(places.points[row]),
        radius_m=float(log_uniform(rng, script.radius_m, 1)[0]),
        place=places.names[row],
        area=places.neighbourhoods[row],
    )


def _places(world: World, setting: str) -> Places:
    if setting in (STREET, AREA):
        return world.layout.streets
    return world.layout.stations if setting == STATION else world.layout.venues[setting]


def _hours(plan: Plan) -> range:
    return range(plan.start_s // HOUR_S, (plan.end_s + APART_S) // HOUR_S + 1)
