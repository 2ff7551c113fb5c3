"""Chooses the earlier posts that a new one is compared with, and weighs the terms that it shares with them.

Their number is bounded, which keeps the cost of a post the same at any density: the latest authors at
its spot, and the latest nearby users of each of its rare terms.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..batch import Rows
from ..compiled import compiled
from ..context.vocabulary import RARITY_POSTS, recency
from ..text.terms import MAX_TERMS_PER_POST
from .window import Window, add_distinct, apart_km

REACH_KM = 2.0
"""How far apart two posts with a rare term may lie. Tiles overlap by as much."""
BLOCK_KM = 0.4
"""How far apart two posts with no term in common may lie."""

MAX_STEPS_BACK = 32
PARTNERS_PER_TERM = 4
PARTNERS_PER_CELL = 4
MAX_PARTNERS = 48
SURE_ARRIVAL = 8.0
"""With this much, none of a term's uses at its site count against it, however many they are."""
BASE_RARITY = 4.0
"""Rarity counts from here up: a term in more than one post in 55 says nothing."""
COMMON_TERM_SHARE = 0.01
MIN_PARTNER_RARITY = 1.0
MIN_SPAN_POSTS = 30


class Neighbours(NamedTuple):
    """For each post, the latest earlier post in its four nearest blocks, and which block is its own."""

    latest: np.ndarray
    own: np.ndarray


class Scratch(NamedTuple):
    """What is known of the post in hand: its partners, and two figures for each of its terms."""

    partners: np.ndarray
    rarity: Rows
    """In nats above a common term, or 0 if nobody else nearby has used it."""
    arrival: Rows
    """How surprising it is that the term was never used here before its present run of uses."""
    authors: np.ndarray


@compiled
def make_scratch() -> Scratch:
    rarity, arrival = np.zeros(MAX_TERMS_PER_POST), np.zeros(MAX_TERMS_PER_POST)
    return Scratch(np.zeros(MAX_PARTNERS, np.int64), rarity, arrival, np.zeros(MAX_STEPS_BACK, np.uint64))


@compiled
def find_partners(window: Window, neighbours: Neighbours, i: int, scratch: Scratch) -> int:
    """Fill in the scratch for post i, and return its number of partners."""
    posts, terms, bounds, points, _, oldest, owner, previous_use = window
    post, partners, authors = posts[i], scratch.partners, scratch.authors
    count = 0
    for corner in range(4):
        j, steps, seen = neighbours.latest[i, corner], 0, 0
        while j >= oldest[i] and steps < MAX_STEPS_BACK and seen < PARTNERS_PER_CELL:
            if apart_km(points, i, j) <= BLOCK_KM and not posts[j]["bot"]:
                before, seen = seen, add_distinct(authors, seen, posts[j]["author"])
                if seen > before:
                    count = add_distinct(partners, count, np.int64(j))
            j, steps = neighbours.latest[j, neighbours.own[j]], steps + 1

    for t in range(bounds[i], bounds[i + 1]):
        term, slot = terms[t], t - bounds[i]
        scratch.rarity[slot] = 0
        elsewhere = term["uses"] - max(term["site_uses"], MAX_STEPS_BACK)
        if elsewhere > COMMON_TERM_SHARE * post["region_posts"]:
            continue
        use, steps, seen, with_term = previous_use[t], 0, 0, count
        uses_here, recent_uses_here, age = 0.0, 0.0, 0
        while use >= 0 and owner[use] >= oldest[i] and steps < MAX_STEPS_BACK:
            if apart_km(points, i, owner[use]) <= REACH_KM:
                other = posts[owner[use]]
                if terms[use]["counted"]:
                    uses_here, age = uses_here + 1, post["number"] - other["number"]
                    recent_uses_here += recency(post["time_ms"] - other["time_ms"], age)
                if other["author"] != post["author"] and not other["bot"]:
                    before, seen = seen, add_distinct(authors, seen, other["author"])
                    if before < seen <= PARTNERS_PER_TERM and with_term < MAX_PARTNERS:
                        with_term = add_distinct(partners, with_term, owner[use])
            use, steps = previous_use[use], steps + 1
        if not seen:
            continue
        scratch.arrival[slot] = _arrival(post, term, uses_here, age)
        crowd = term["site_uses"] - 1.0 * term["old_site_uses"]
        if crowd > uses_here and scratch.arrival[slot] >= SURE_ARRIVAL:
            uses_here, recent_uses_here = crowd, crowd
        scratch.rarity[slot] = _rarity(post, term, uses_here, recent_uses_here)
        if scratch.rarity[slot] >= MIN_PARTNER_RARITY:
            count = with_term
    return count


@compiled
def _rarity(post: Any, term: Any, uses_here: float, recent_uses_here: float) -> float:
    """How surprising a term is, from its uses at other places and times, and from how it trends elsewhere."""
    usual_share = (max(term["uses"] - uses_here, 0) + 0.5) / (post["region_posts"] + 100)
    # An event's friends post about it from afar, so the first uses elsewhere are not a trend.
    trending_share = (term["recent_uses"] - recent_uses_here - 2.5) / (post["region_recent_posts"] + 10)
    return max(-math.log(max(usual_share, trending_share)) - BASE_RARITY, 0)


@compiled
def _arrival(post: Any, term: Any, uses: float, age: float) -> float:
    """-log of the chance that these uses, if spread over all the stream, all lie in its last `age` posts.

    It needs no days of history: a venue's name has been in use since the stream began, and scores about 1.
    """
    if term["site_uses"] >= uses and term["site_age"] > age:
        uses, age = term["site_uses"], term["site_age"]
    return uses * math.log1p(min(max(post["number"] - age, 0), RARITY_POSTS) / (age + MIN_SPAN_POSTS))
