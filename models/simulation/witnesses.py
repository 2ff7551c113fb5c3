"""Writes the posts of a known event."""

import numpy as np

from .background import PINNED_SHARE, in_own_words
from .draws import Ints, Points, Rng, Texts, append_to_some, scatter
from .names import hashtag
from .population import gps_error
from .schedule import Plan
from .scripts import AREA, STREET
from .world import Drafts, World

MEAN_POSTS_PER_AUTHOR = 1.7
MAX_POSTS_PER_AUTHOR = 6
# Beta distributions of an author's first post over the length of the event.
SUDDEN_ARRIVALS = (1.1, 3.5)
STEADY_ARRIVALS = (1.3, 1.8)
NAMED_SHARE = 0.6
# Each event has its own share of posts with its hashtag. An incident has no organiser to announce one.
SUDDEN_TAG_SHARES = (0.05, 0.35)
PLANNED_TAG_SHARES = (0.25, 0.8)
ASIDE_SHARE = 0.2
# Only a large event loses posts to the default point: a small one would have too few left to be found.
DEFAULT_POINT_SHARE = 0.04
DEFAULT_POINT_MIN_AUTHORS = 10


def write_event(rng: Rng, world: World, plan: Plan, fancy: str, coined: str) -> tuple[str, Drafts]:
    """The event's name, made where need be from the two invented ones, and its posts."""
    script = plan.script
    slots = {"place": plan.place, "area": plan.area, "fancy": fancy, "coined": coined}
    name = script.names.draw(rng, 1, **slots)[0]
    tag = hashtag(script.tags.draw(rng, 1, name=name, **slots)[0])

    posts_each = np.minimum(rng.geometric(1 / MEAN_POSTS_PER_AUTHOR, plan.authors), MAX_POSTS_PER_AUTHOR)
    who = np.repeat(np.arange(plan.authors), posts_each)
    count = len(who)
    place, area = np.full(count, plan.place, dtype=object), np.full(count, plan.area, dtype=object)
    if script.setting == AREA:
        authors = world.people.residents(rng, plan.authors, plan.point, plan.radius_m)[who]
        spots = world.people.homes[authors]
        streets = world.people.home_streets[authors]
        place, area = world.layout.streets.names[streets], world.layout.streets.neighbourhoods[streets]
    else:
        authors = world.people.visitors(rng, plan.authors)[who]
        spots = plan.point + scatter(rng, plan.authors, plan.radius_m / 2)[who]

    named = script.named.draw(rng, count, name=name, **slots | {"place": place, "area": area})
    lines = np.where(rng.random(count) < NAMED_SHARE, named, script.on_topic.draw(rng, count))
    lines = in_own_words(rng, world, lines, authors, ASIDE_SHARE)
    tag_share = rng.uniform(*(SUDDEN_TAG_SHARES if script.sudden else PLANNED_TAG_SHARES))
    append_to_some(rng, lines, tag_share, lambda _: tag)

    points, places = _positions(rng, world, plan, spots, who)
    return name, Drafts(_times(rng, plan, who), points, authors, lines, places)


def _times(rng: Rng, plan: Plan, who: Ints) -> Ints:
    arrived = rng.beta(*(SUDDEN_ARRIVALS if plan.script.sudden else STEADY_ARRIVALS), plan.authors)[who]
    is_repeat = np.diff(who, prepend=-1) == 0
    progress = arrived + is_repeat * (1 - arrived) * rng.random(len(who)) ** 2
    return plan.start_s + (progress * (plan.end_s - plan.start_s)).astype(np.int64)


def _positions(rng: Rng, world: World, plan: Plan, spots: Points, who: Ints) -> tuple[Points, Texts]:
    points, places = spots + gps_error(rng, len(who)), np.full(len(who), None)
    if plan.script.setting not in (STREET, AREA):
        pinned = (rng.random(plan.authors) < PINNED_SHARE)[who]
        points[pinned], places[pinned] = plan.point, plan.place
    if plan.authors >= DEFAULT_POINT_MIN_AUTHORS:
        vague = (rng.random(plan.authors) < DEFAULT_POINT_SHARE)[who]
        points[vague], places[vague] = world.layout.default_point, None
    return points, places
