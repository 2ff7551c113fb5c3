"""Local anomalies: different authors, close together, who share something rare.

Half of all events have two authors, so counts alone cannot find them. Each new post is compared
with a bounded number of earlier ones, those that share a rare term nearby and the latest at its
spot, which keeps the cost of a post the same at any density.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..batch import Rows
from ..candidates import FOLLOW_UP, LINK, LOCAL
from ..compiled import compiled
from ..rhythm import HOUR_MS, RECENT_MS, fade
from ..space import distance_km
from ..text.embedding import cosine
from ..text.terms import MAX_TERMS_PER_POST, WORD
from .baselines import BLOCK, DISTRICT, RECENT, SPOT, USUAL
from .weights import Signs
from .window import Window, add_distinct

REACH_KM = 2.0
"""How far apart two posts with a rare term may lie. Tiles overlap by as much."""
SPOT_KM = 0.1
BLOCK_KM = 0.4
"""How far apart two posts with no term in common may lie."""
VAGUE_KM = 0.5
"""The least distance from a post whose position is vague."""

MAX_STEPS_BACK = 32
PARTNERS_PER_TERM = 4
PARTNERS_PER_CELL = 4
MAX_PARTNERS = 48
MOSTLY_HERE = 0.85
COMMON_TERM_SHARE = 0.02
BASE_RARITY = 4.0
"""Rarity counts from here up: a term in more than one post in 55 says nothing."""
MIN_PARTNER_RARITY = 1.0
TELLING_RARITY = 4.0
USUAL_OVERLAP = 0.4
"""Posts that share more of their terms than this look like a template, or like one person."""
GPS_ERROR_KM = 0.05
SAME_POINT_KM = 0.005
GAP_UNIT_MS = HOUR_MS // 2

FOLLOW_UP_KM = 0.2
FOLLOW_UP_MS = 3 * HOUR_MS
MIN_LINK_PROBABILITY = 0.3
LINKS_PER_POST = 6


class Neighbours(NamedTuple):
    """For each post, the latest earlier post in its four nearest blocks, and which block is its own."""

    latest: np.ndarray
    own: np.ndarray


class Scratch(NamedTuple):
    """What is known of the post in hand: the rarity of its terms, and its partners."""

    rarity: Rows
    authors: np.ndarray
    partners: np.ndarray


@compiled
def make_scratch() -> Scratch:
    return Scratch(
        np.zeros(MAX_TERMS_PER_POST), np.zeros(MAX_STEPS_BACK, np.uint64), np.zeros(MAX_PARTNERS, np.int64)
    )


@compiled
def find_links(window: Window, neighbours: Neighbours, visits: np.ndarray, weights: Signs) -> np.ndarray:
    """The likeliest links of each new post. `visits` comes from `observe_visits`."""
    posts, scratch = window.posts, make_scratch()
    links = np.empty((len(posts) - window.first_new) * LINKS_PER_POST + 1, LINK)
    count = 0
    for i in range(window.first_new, len(posts)):
        post, around, first = posts[i], visits[i - window.first_new], count
        if post["guest"] or post["bot"]:
            continue
        for j in scratch.partners[: find_partners(window, neighbours, i, scratch)]:
            link, earlier = links[count], posts[j]
            link["post"], link["earlier"] = i, j
            if earlier["author"] != post["author"]:
                signs = measure(window, around, scratch, link)
                log_odds = 0.0
                for sign in range(len(signs)):
                    log_odds += signs[sign] * weights[sign]
                link["kind"], link["probability"] = LOCAL, 1 / (1 + math.exp(-log_odds))
                if link["probability"] < MIN_LINK_PROBABILITY:
                    continue
                link["similarity"] = cosine(post["vector"], earlier["vector"])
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
def find_partners(window: Window, neighbours: Neighbours, i: int, scratch: Scratch) -> int:
    """Fill in the scratch for post i, and return its number of partners."""
    posts, terms, bounds, _, oldest, owner, previous_use = window
    post, partners, authors = posts[i], scratch.partners, scratch.authors
    count = 0
    for corner in range(4):
        j, steps, seen = neighbours.latest[i, corner], 0, 0
        while j >= oldest[i] and steps < MAX_STEPS_BACK and seen < PARTNERS_PER_CELL:
            other = posts[j]
            if not other["bot"] and distance_km(post["point"], other["point"]) <= BLOCK_KM:
                before, seen = seen, add_distinct(authors, seen, other["author"])
                if seen > before:
                    count = add_distinct(partners, count, np.int64(j))
            j, steps = neighbours.latest[j, neighbours.own[j]], steps + 1

    for t in range(bounds[i], bounds[i + 1]):
        term, slot = terms[t], t - bounds[i]
        scratch.rarity[slot] = 0
        if term["uses"] - term["recent_uses"] > COMMON_TERM_SHARE * post["region_posts"]:
            continue
        use, steps, seen, with_term = previous_use[t], 0, 0, count
        uses_here = recent_uses_here = 0.0
        while use >= 0 and owner[use] >= oldest[i] and steps < MAX_STEPS_BACK:
            other = posts[owner[use]]
            if distance_km(post["point"], other["point"]) <= REACH_KM:
                if terms[use]["counted"]:
                    uses_here += 1
                    recent_uses_here += fade(post["time_ms"] - other["time_ms"], RECENT_MS)
                if other["author"] != post["author"] and not other["bot"]:
                    before, seen = seen, add_distinct(authors, seen, other["author"])
                    if before < seen <= PARTNERS_PER_TERM and with_term < MAX_PARTNERS:
                        with_term = add_distinct(partners, with_term, owner[use])
            use, steps = previous_use[use], steps + 1
        if steps == MAX_STEPS_BACK and use >= 0 and uses_here > MOSTLY_HERE * steps:
            # A crowd: the recent uses that lie beyond the steps taken were made here too.
            uses_here += terms[use]["recent_uses"]
            recent_uses_here += terms[use]["recent_uses"]
        if seen:
            scratch.rarity[slot] = _rarity(
                post, term["uses"] - uses_here, term["recent_uses"] - recent_uses_here
            )
            if scratch.rarity[slot] >= MIN_PARTNER_RARITY:
                count = with_term
    return count


@compiled
def _rarity(post: Any, other_uses: float, other_recent_uses: float) -> float:
    """How surprising a term is, from its uses at other places and times, and from how it trends elsewhere."""
    usual_share = (max(other_uses, 0) + 0.5) / (post["region_posts"] + 100)
    # An event's friends post about it from afar, so the first uses elsewhere are not a trend.
    trending_share = (other_recent_uses - 2.5) / (post["region_recent_posts"] + 10)
    return max(-math.log(max(usual_share, trending_share)) - BASE_RARITY, 0)


@compiled
def measure(window: Window, visits: np.ndarray, scratch: Scratch, link: Any) -> Signs:
    """The signs of the link's two posts. Also notes the link's evidence."""
    post, other = window.posts[link["post"]], window.posts[link["earlier"]]
    shared, rarity, tag_rarity = _compare_terms(window, scratch, link)
    apart_km = max(distance_km(post["point"], other["point"]), VAGUE_KM * (post["vague"] or other["vague"]))
    distance = math.log1p(apart_km / GPS_ERROR_KM)
    size = SPOT if apart_km <= SPOT_KM else BLOCK if apart_km <= BLOCK_KM else DISTRICT
    link["radius_km"] = (SPOT_KM, BLOCK_KM, REACH_KM)[size]
    link["observed"], link["expected"] = visits[size, RECENT] + 1, visits[size, USUAL]
    link["rarity"] = rarity + BASE_RARITY
    overlap = shared / max(min(post["term_count"], other["term_count"]), 3)
    return Signs(
        bias=1.0,
        distance=distance,
        distance_without_term=distance * max(1 - rarity / TELLING_RARITY, 0.0),
        same_point=1.0 * (apart_km <= SAME_POINT_KM),
        gap=math.log1p((post["time_ms"] - other["time_ms"]) / GAP_UNIT_MS),
        rarity=rarity,
        tag_rarity=tag_rarity,
        same_words=max(overlap - USUAL_OVERLAP, 0.0),
        event_meaning=_both(post["event_meaning"], other["event_meaning"]),
        everyday_meaning=_both(post["everyday_meaning"], other["everyday_meaning"]),
        semantic_weight=math.log(1.0 * post["semantic_weight"] * other["semantic_weight"]),
        hashtags=_both(post["has_hashtag"], other["has_hashtag"]),
        links=_both(post["has_link"], other["has_link"]),
        newcomers=_both(post["visit"], other["visit"]),
        residents=_both(post["resident"], other["resident"]),
        activity=math.log(1.0 + max(post["author_posts"], other["author_posts"])),
        spot_excess=math.log((visits[SPOT, RECENT] + 1.0) / (visits[SPOT, USUAL] + 1.0)),
        area_excess=math.log((visits[size, RECENT] + 0.3) / (visits[size, USUAL] + 0.3)),
        spot_crowd=math.log(visits[SPOT, USUAL] + 1.0),
        district_crowd=math.log(visits[DISTRICT, USUAL] + 1.0),
    )


@compiled
def _compare_terms(window: Window, scratch: Scratch, link: Any) -> tuple[int, float, float]:
    """How many terms the posts share, the rarity of the rarest, and that of the rarest hashtag or mention."""
    i, j, terms, bounds = link["post"], link["earlier"], window.terms, window.bounds
    shared, rarity, tag_rarity = 0, 0.0, 0.0
    link["term"] = 0
    for t in range(bounds[i], bounds[i + 1]):
        for u in range(bounds[j], bounds[j + 1]):
            if terms[t]["hash"] == terms[u]["hash"]:
                shared += 1
                term_rarity = scratch.rarity[t - bounds[i]]
                if terms[t]["kind"] != WORD or terms[u]["kind"] != WORD:
                    tag_rarity = max(tag_rarity, term_rarity)
                if term_rarity > rarity:
                    rarity, link["term"] = term_rarity, terms[t]["hash"]
    return shared, rarity, tag_rarity


@compiled
def _both(one: float, other: float) -> float:
    return 1.0 * one + other
