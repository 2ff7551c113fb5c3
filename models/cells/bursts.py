"""Wide anomalies: a term that many authors suddenly use, over a district, a city or a province.

A burst is an event if its authors lie closer together than people who post in general do. One that
is spread like everybody else is news or television, unless the whole stream is one city and most
of that city speaks of little else.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..candidates import LINK, WIDE
from ..compiled import compiled
from ..space import distance_km
from ..text.embedding import cosine
from .window import Window, add_distinct

RADII_KM = (2.5, 10.0, 40.0)
MAX_STEPS_BACK = 48
CROWD_SAMPLE = 128
MIN_RISE = 1.5
"""A term is looked at only if its recent share of posts is this many times its past share."""
MIN_AUTHORS = 4

# Surprises are log-likelihood ratios, in nats.
MIN_BURST_SURPRISE = 12.0
MIN_CONCENTRATION_SURPRISE = 6.0
SURPRISE_PER_LOG_ODDS = 3.0

TAKEOVER_MIN_AUTHORS = 8
TAKEOVER_SHARE = 0.3
HAZARD_TAKEOVER_SHARE = 0.15
HAZARD_MEANING = 0.35
CITY_SHARE = 0.7
"""A stream counts as one city if this share of it lies within the largest radius."""

ANCHORS = 3
"""A candidate names this many posts that are already cited, so that it finds their event."""


class Burst(NamedTuple):
    """The stretch, ending at a post, in which one of its terms rose most."""

    surprise: float
    others: int
    posts: int
    usual_share: float


@compiled
def find_bursts(window: Window) -> np.ndarray:
    """For each new post in a burst, links to the burst's other posts."""
    posts, terms, bounds = window.posts, window.terms, window.bounds
    links = np.empty((len(posts) - window.first_new) * ANCHORS + len(posts), LINK)
    users, chosen = np.empty(MAX_STEPS_BACK, np.int64), np.empty(MAX_STEPS_BACK, np.int64)
    authors, crowd = np.empty(MAX_STEPS_BACK + 1, np.uint64), np.empty(len(RADII_KM))
    trial = np.zeros(2, LINK)
    count = 0
    for i in range(window.first_new, len(posts)):
        post, others = posts[i], 0
        if post["bot"] or post["echo"]:
            continue
        crowd[0] = trial[1]["probability"] = -1
        for t in range(bounds[i], bounds[i + 1]):
            if not _is_rising(post, terms[t]):
                continue
            burst = _steepest_burst(window, i, t, users, authors)
            if burst.surprise < MIN_BURST_SURPRISE:
                continue
            if crowd[0] < 0:
                _measure_crowd(window, i, crowd)
            _judge(posts, i, users[: burst.others], burst, crowd, trial[0])
            if trial[0]["probability"] >= max(0.5, trial[1]["probability"]):
                trial[0]["term"], trial[0]["rarity"] = terms[t]["hash"], -math.log(burst.usual_share)
                trial[1], others = trial[0], burst.others
                for k in range(others):
                    chosen[k] = users[k]

        anchors = 0
        for j in chosen[:others]:
            other = posts[j]
            if distance_km(post["point"], other["point"]) <= trial[1]["radius_km"]:
                anchors += other["cited"]
                if anchors <= ANCHORS or not other["cited"]:
                    links[count] = trial[1]
                    link = links[count]
                    link["post"], link["earlier"], link["kind"] = i, j, WIDE
                    link["similarity"] = cosine(post["vector"], other["vector"])
                    post["cited"] = other["cited"] = True
                    count += 1
    return links[:count]


@compiled
def _is_rising(post: Any, term: Any) -> bool:
    past_share = (term["uses"] - term["recent_uses"]) / (
        post["region_posts"] - post["region_recent_posts"] + 1
    )
    return (
        term["uses"] >= MIN_AUTHORS - 1.5
        and term["recent_uses"] > MIN_RISE * past_share * post["region_recent_posts"]
    )


@compiled
def _steepest_burst(window: Window, i: int, t: int, users: np.ndarray, authors: np.ndarray) -> Burst:
    """Fill `users` with the term's latest posts by other authors, and find how many of them make the burst."""
    posts, terms, _, _, oldest, owner, previous_use = window
    best = Burst(0.0, 0, 1, 1.0)
    authors[0] = posts[i]["author"]
    use, steps, others = previous_use[t], 0, 0
    while use >= 0 and owner[use] >= oldest[i] and steps < MAX_STEPS_BACK:
        other = posts[owner[use]]
        if (
            not (other["bot"] or other["echo"])
            and add_distinct(authors, others + 1, other["author"]) > others + 1
        ):
            users[others] = owner[use]
            others += 1
            # The burst's first post only marks where it starts, so it counts with the past.
            past_uses, past_posts = terms[use]["uses"] + 1.0, other["region_posts"] + 1.0
            since = posts[i]["number"] - other["number"]
            if others + 1 >= MIN_AUTHORS and others * past_posts > MIN_RISE * past_uses * since:
                pooled = (others + past_uses) / (since + past_posts)
                surprise = _surprise(others, since * pooled) + _surprise(past_uses, past_posts * pooled)
                if surprise > best.surprise:
                    best = Burst(surprise, others, since, past_uses / past_posts)
        use, steps = previous_use[use], steps + 1
    return best


@compiled
def _surprise(observed: float, expected: float) -> float:
    """One term of a G-test's sum."""
    return observed * math.log(observed / expected) if observed > 0 else 0.0


@compiled
def _measure_crowd(window: Window, i: int, crowd: np.ndarray) -> None:
    """The share of the window's posts that lie within each radius of post i."""
    posts = window.posts
    crowd[:], sampled = 1, 2
    for j in range(i - 1, window.oldest[i] - 1, -1 - (i - window.oldest[i]) // CROWD_SAMPLE):
        apart_km = distance_km(posts[i]["point"], posts[j]["point"])
        for ring, radius_km in enumerate(RADII_KM):
            crowd[ring] += apart_km <= radius_km
        sampled += 1
    crowd /= sampled


@compiled
def _judge(posts: np.ndarray, i: int, users: np.ndarray, burst: Burst, crowd: np.ndarray, link: Any) -> None:
    """Note in the link the radius at which the burst is likeliest to be an event, and how likely."""
    hazard = 0.0
    for j in users:
        hazard += posts[j]["hazard_meaning"] / len(users)
    best = -np.inf
    for ring, radius_km in enumerate(RADII_KM):
        inside = 0
        for j in users:
            inside += distance_km(posts[i]["point"], posts[j]["point"]) <= radius_km
        expected, margin = len(users) * crowd[ring], -np.inf
        if inside + 1 >= MIN_AUTHORS and inside > expected:
            concentration = _surprise(inside, expected) + _surprise(
                len(users) - inside, len(users) - expected
            )
            margin = concentration - MIN_CONCENTRATION_SURPRISE
        if radius_km == RADII_KM[-1] and crowd[ring] >= CITY_SHARE and inside + 1 >= TAKEOVER_MIN_AUTHORS:
            needed = HAZARD_TAKEOVER_SHARE if hazard >= HAZARD_MEANING else TAKEOVER_SHARE
            if inside >= needed * burst.posts:
                margin = max(margin, SURPRISE_PER_LOG_ODDS * inside / (needed * burst.posts))
        if margin > best:
            best = margin
            link["radius_km"], link["observed"] = radius_km, inside + 1
            link["expected"] = burst.posts * burst.usual_share * crowd[ring]
    log_odds = min(best, burst.surprise - MIN_BURST_SURPRISE) / SURPRISE_PER_LOG_ODDS
    link["probability"] = 1 / (1 + math.exp(-log_odds))
