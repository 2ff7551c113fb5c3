"""Local anomalies: different authors, close together, who share something rare.

Half of all events have two authors, so counts alone cannot find them. Each new post is compared with its
partners, and a logistic model of the pair's signs says how likely it is that both witness one event.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..candidates import FOLLOW_UP, LINK, LOCAL
from ..compiled import compiled
from ..space import distance_km
from ..text.embedding import cosine
from ..text.terms import WORD
from ..units import HOUR_MS, MINUTE_MS
from .baselines import BLOCK, DISTRICT, RECENT, SPOT, USUAL
from .partners import BASE_RARITY, BLOCK_KM, REACH_KM, Neighbours, Scratch, find_partners, make_scratch
from .weights import Signs
from .window import Window

SPOT_KM = 0.1
VAGUE_KM = 0.5
"""The least distance from a post whose position is vague."""
GPS_ERROR_KM = 0.05
SAME_POINT_KM = 0.025
NEAR_DISTANCE = 2.0
"""In the units of the signs: about 300 m. Posts with a rare term lose nothing by lying so far apart."""
GAP_UNIT_MS = HOUR_MS // 2
GAP_UNIT_POSTS = 1000

TELLING_RARITY = 4.0
FIXTURE_COST = 1.5
"""What a term loses in rarity, for each factor of e in its uses here on earlier occasions."""
MIN_STEM_RARITY = 5.0
COPY_OVERLAP = 0.6
COPY_MS = 10 * MINUTE_MS

HABIT_VISITS = 1.0
HABIT_EXCESS = 2.0
HABIT_RARITY = 2.0

FOLLOW_UP_KM = 0.2
FOLLOW_UP_MS = 3 * HOUR_MS
MIN_LINK_PROBABILITY = 0.2
LINKS_PER_POST = 6


class Scene(NamedTuple):
    """What is the same for all pairs of one post."""

    spot_excess: float
    spot_is_busy: bool
    district_crowd: float
    short_history: float


class Shared(NamedTuple):
    """What the terms of two posts have in common."""

    terms: int
    rarity: float
    tag_rarity: float
    stem_rarity: float
    arrival: float
    old_uses: float


@compiled
def find_links(window: Window, neighbours: Neighbours, visits: np.ndarray, weights: Signs) -> np.ndarray:
    """The likeliest links of each new post. `visits` comes from `observe_visits`."""
    posts, scratch = window.posts, make_scratch()
    links = np.empty((len(posts) - window.first_new) * LINKS_PER_POST + 1, LINK)
    min_log_odds = math.log(MIN_LINK_PROBABILITY / (1 - MIN_LINK_PROBABILITY))
    count = 0
    for i in range(window.first_new, len(posts)):
        post, around, first = posts[i], visits[i - window.first_new], count
        if post["guest"] or post["bot"]:
            continue
        partners = scratch.partners[: find_partners(window, neighbours, i, scratch)]
        scene = view_scene(post, around)
        for j in partners:
            link, earlier = links[count], posts[j]
            link["post"], link["earlier"], link["everywhere"] = i, j, False
            if earlier["author"] != post["author"]:
                shared = compare_terms(window, scratch, link)
                if is_habit(scene, shared):
                    continue
                signs, log_odds = measure(post, earlier, scene, shared), 0.0
                for sign in range(len(signs)):
                    log_odds += signs[sign] * weights[sign]
                if log_odds < min_log_odds:
                    continue
                link["kind"], link["probability"] = LOCAL, 1 / (1 + math.exp(-log_odds))
                _note_evidence(post, earlier, around, link)
            elif _follows_up(post, earlier):
                link["kind"], link["probability"], link["term"] = FOLLOW_UP, 0, 0
            else:
                continue
            if count - first < LINKS_PER_POST:
                count += 1
            else:
                weakest = first + links["probability"][first:count].argmin()
                if link["probability"] > links[weakest]["probability"]:
                    links[weakest] = link
        for link in links[first:count]:
            post["cited"] = posts[link["earlier"]]["cited"] = True
    return links[:count]


@compiled
def _follows_up(post: Any, earlier: Any) -> bool:
    near = distance_km(post["point"], earlier["point"]) <= FOLLOW_UP_KM
    soon = post["time_ms"] - earlier["time_ms"] <= FOLLOW_UP_MS
    return earlier["cited"] and near and soon and not (post["resident"] or post["vague"] or post["is_reply"])


@compiled
def view_scene(post: Any, visits: np.ndarray) -> Scene:
    return Scene(
        spot_excess=math.log((visits[SPOT, RECENT] + 1.0) / (visits[SPOT, USUAL] + 1.0)),
        spot_is_busy=visits[SPOT, USUAL] >= HABIT_VISITS,
        district_crowd=math.log(visits[DISTRICT, USUAL] + 1.0),
        short_history=math.log1p(3.0 * post["region_recent_posts"] / (post["number"] + 1)),
    )


@compiled
def compare_terms(window: Window, scratch: Scratch, link: Any) -> Shared:
    """Also notes the most telling term in the link."""
    i, j, terms, bounds = link["post"], link["earlier"], window.terms, window.bounds
    shared, rarity, tag_rarity, stem_rarity, arrival = 0, 0.0, 0.0, 0.0, 0.0
    link["term"], old_uses = 0, 0
    for t in range(bounds[i], bounds[i + 1]):
        term, slot = terms[t], t - bounds[i]
        for u in range(bounds[j], bounds[j + 1]):
            other = terms[u]
            if term["stem"] != other["stem"]:
                continue
            if term["hash"] != other["hash"]:
                if term["old_site_uses"] or other["old_site_uses"]:
                    continue
                share = (max(term["uses"], other["uses"]) + 0.5) / (window.posts[i]["region_posts"] + 100)
                stem_rarity = max(stem_rarity, -math.log(share) - MIN_STEM_RARITY)
                continue
            shared, term_rarity = shared + 1, scratch.rarity[slot]
            if term["old_site_uses"] or other["old_site_uses"]:
                uses = max(term["old_site_uses"], other["old_site_uses"])
                old_uses, term_rarity = max(old_uses, uses), term_rarity - FIXTURE_COST * math.log1p(uses)
            if term_rarity <= 0:
                continue
            arrival = max(arrival, _telling(term_rarity) * math.log1p(scratch.arrival[slot]))
            if term["kind"] != WORD or other["kind"] != WORD:
                tag_rarity = max(tag_rarity, term_rarity)
            if term_rarity > rarity:
                rarity, link["term"] = term_rarity, term["hash"]
    link["rarity"] = rarity + BASE_RARITY
    return Shared(shared, rarity, tag_rarity, max(stem_rarity - rarity, 0.0), arrival, 1.0 * old_uses)


@compiled
def is_habit(scene: Scene, shared: Shared) -> bool:
    """The usual crowd says the usual things. Labelled streams have too few rush hours to fit this."""
    is_usual = scene.spot_is_busy and scene.spot_excess < math.log(HABIT_EXCESS)
    return is_usual and shared.old_uses > 0 and shared.rarity < HABIT_RARITY


@compiled
def measure(post: Any, other: Any, scene: Scene, shared: Shared) -> Signs:
    km, gap_ms = _km_between(post, other), post["time_ms"] - other["time_ms"]
    distance = math.log1p(km / GPS_ERROR_KM)
    overlap = shared.terms / max(min(post["term_count"], other["term_count"]), 3)
    is_copy = overlap >= COPY_OVERLAP and km <= GPS_ERROR_KM and gap_ms <= COPY_MS
    same_category = post["category"] == other["category"] >= 0
    visit, other_visit = post["so_far"], other["so_far"]
    return Signs(
        bias=1.0,
        far=max(distance - NEAR_DISTANCE, 0.0),
        distance_without_term=distance * (1 - _telling(shared.rarity)),
        same_point=max(1 - km / SAME_POINT_KM, 0.0),
        time_between=math.log1p(gap_ms / GAP_UNIT_MS),
        posts_between=math.log1p((post["number"] - other["number"]) / GAP_UNIT_POSTS),
        rarity=shared.rarity,
        arrival=shared.arrival,
        tag_rarity=shared.tag_rarity,
        stem_rarity=shared.stem_rarity,
        fixture=math.log1p(shared.old_uses) * (post["at_venue"] | other["at_venue"]),
        copy=1.0 * is_copy,
        echo=1.0 * (post["echo"] | other["echo"]),
        event_meaning=_both(visit["event_meaning"], other_visit["event_meaning"]),
        everyday_meaning=_both(post["everyday_meaning"], other["everyday_meaning"]),
        same_category=1.0 * same_category,
        semantic_weight=math.log(1.0 * post["semantic_weight"] * other["semantic_weight"]),
        wording=_both(post["wording"], other["wording"]),
        tags=_both(visit["tags"], other_visit["tags"]),
        replies=_both(visit["replies"], other_visit["replies"]),
        newcomers=_both(post["visit"], other["visit"]),
        residents=_both(post["resident"], other["resident"]),
        activity=_both(visit["activity"], other_visit["activity"]),
        spot_excess=scene.spot_excess,
        district_crowd=scene.district_crowd,
        short_history=scene.short_history,
    )


@compiled
def _note_evidence(post: Any, other: Any, visits: np.ndarray, link: Any) -> None:
    km = _km_between(post, other)
    size = SPOT if km <= SPOT_KM else BLOCK if km <= BLOCK_KM else DISTRICT
    link["radius_km"] = (SPOT_KM, BLOCK_KM, REACH_KM)[size]
    link["observed"], link["expected"] = visits[size, RECENT] + 1, visits[size, USUAL]
    link["similarity"] = cosine(post["vector"], other["vector"])


@compiled
def _km_between(post: Any, other: Any) -> float:
    return max(distance_km(post["point"], other["point"]), VAGUE_KM * (post["vague"] or other["vague"]))


@compiled
def _telling(rarity: float) -> float:
    return min(rarity / TELLING_RARITY, 1.0)


@compiled
def _both(one: float, other: float) -> float:
    return 1.0 * one + other
