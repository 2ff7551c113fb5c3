"""Learns about a region's terms: how rare each is, where it is said, and whether it is said in company.

It counts authors rather than posts: a use counts only if the term's last two users were others.

A term's *site* is the place that has most of its uses, if one has, found by a running majority vote.
A term that returns to its site after a night's silence is a fixture there, as a venue's name is.

A post is *in company* if it shares a new, rare term with somebody who has just posted next to it. That
is a rough label for "at an event" which needs no language. The other words of such posts, like "tonight"
or "speaker", give every later post its `wording`.
"""

import math
from typing import Any

import numpy as np

from ..batch import Batch
from ..compiled import compiled
from ..memory import Memory, renew, row_type
from ..rhythm import HISTORY_MS, RECENT_MS, fade
from ..space import copy_point, distance_km
from ..units import HOUR_MS, MINUTE_MS

TERM_LIFE_POSTS = 150_000
RARITY_POSTS = 300_000
"""A term's rarity is taken over about this many of the region's latest posts."""
RECENT_POSTS = 30_000
"""What is recent fades by time, and in a dense stream sooner, over about this many posts."""

SITE_KM = 1.0
VOTE_AGAINST_SITE = 0.5
MAX_SITE_USES = 60_000
SILENCE_MS = 6 * HOUR_MS

COMPANY_KM = 0.3
COMPANY_MS = 4 * HOUR_MS
MAX_COMPANY_SHARE = 3e-4
"""Of the region's posts, the share that may have the term away from its site."""
ONE_DEVICE_KM = 0.003
ONE_DEVICE_MS = 10 * MINUTE_MS
PRIOR_USES = 10
PRIOR_USES_IN_COMPANY = 0.5
"""With `PRIOR_USES`, it draws the wording of a term with few uses towards nothing."""

USAGE = row_type(
    ("number", "i8"),
    ("time_ms", "i8"),
    ("uses", "f4"),
    ("recent", "f4"),
    ("users", "u4", (2,)),
    ("in_company", "f4"),  # a share of its uses
    ("point", "f4", (3,)),  # of its last use at its site
    ("site_ms", "i8"),
    ("site_since", "i8"),  # the number of its first post there
    ("site_uses", "f4"),
    ("old_site_uses", "f4"),
)


def observe_terms(vocabulary: Memory, pulse: np.void, batch: Batch) -> None:
    """Fill in what each term's `TERM` row says of its past, and each post's `wording`."""
    indices = vocabulary.find(batch.terms["hash"])
    _observe(batch.posts, batch.terms, batch.term_bounds(), vocabulary.rows, indices, pulse)


@compiled
def recency(elapsed_ms: int, elapsed_posts: int) -> float:
    return math.exp(-elapsed_ms / RECENT_MS - elapsed_posts / RECENT_POSTS)


@compiled
def _observe(
    posts: np.ndarray,
    terms: np.ndarray,
    bounds: np.ndarray,
    vocabulary: np.ndarray,
    indices: np.ndarray,
    pulse: Any,
) -> None:
    for i, post in enumerate(posts):
        usual = (pulse["in_company"] + 1) / (post["region_posts"] + 50)
        in_company, wording = False, 0.0
        for t in range(bounds[i], bounds[i + 1]):
            term, usage = terms[t], vocabulary[indices[t]]
            _count(post, term, usage)
            in_company |= _visit_site(post, term, usage)
            if not term["old_site_uses"]:
                expected, prior = usual * term["uses"], usual * PRIOR_USES + PRIOR_USES_IN_COMPANY
                wording += math.log((usage["in_company"] * term["uses"] + prior) / (expected + prior))
        post["wording"] = wording / math.sqrt(post["term_count"] + 1)

        in_company &= not (post["vague"] or post["echo"] or post["bot"])
        pulse["in_company"] = pulse["in_company"] * fade(1, RARITY_POSTS) + in_company
        for t in range(bounds[i], bounds[i + 1]):
            if terms[t]["counted"]:
                usage = vocabulary[indices[t]]
                usage["in_company"] += (in_company - usage["in_company"]) / usage["uses"]


@compiled
def _count(post: Any, term: Any, usage: Any) -> None:
    clock, time_ms, user, users = post["number"], post["time_ms"], np.uint32(post["author"]), usage["users"]
    if renew(usage, clock, TERM_LIFE_POSTS):
        kept = fade(clock - usage["number"], RARITY_POSTS)
        term["uses"], usage["site_uses"] = kept * usage["uses"], kept * usage["site_uses"]
        term["recent_uses"] = usage["recent"] * recency(time_ms - usage["time_ms"], clock - usage["number"])
    else:
        users[0] = users[1] = usage["in_company"] = usage["site_uses"] = 0
    term["counted"] = users[0] != user and users[1] != user
    if term["counted"]:
        users[0], users[1] = user, users[0]
    usage["uses"] = term["uses"] + term["counted"]
    usage["recent"] = term["recent_uses"] + term["counted"]
    usage["number"], usage["time_ms"] = clock, time_ms


@compiled
def _visit_site(post: Any, term: Any, usage: Any) -> bool:
    """Returns whether the term puts the post in company."""
    apart_km, elapsed_ms = distance_km(post["point"], usage["point"]), post["time_ms"] - usage["site_ms"]
    if apart_km > SITE_KM or not usage["site_uses"]:
        usage["site_uses"] -= VOTE_AGAINST_SITE * term["counted"]
        if usage["site_uses"] <= VOTE_AGAINST_SITE:
            usage["site_uses"], usage["old_site_uses"] = 1, 0
            usage["site_ms"], usage["site_since"] = post["time_ms"], post["number"]
            copy_point(post, usage)
        return False

    returns = elapsed_ms > SILENCE_MS
    if returns:
        usage["old_site_uses"] = usage["site_uses"] = usage["site_uses"] * fade(elapsed_ms, HISTORY_MS)
    term["site_uses"], term["site_age"] = round(usage["site_uses"]), post["number"] - usage["site_since"]
    term["old_site_uses"] = max(term["old_site_uses"], round(usage["old_site_uses"]))
    is_rare = term["uses"] - usage["site_uses"] < MAX_COMPANY_SHARE * post["region_posts"]
    is_next_to = apart_km <= COMPANY_KM and elapsed_ms < COMPANY_MS
    one_device = apart_km <= ONE_DEVICE_KM and elapsed_ms <= ONE_DEVICE_MS
    usage["site_uses"] = min(usage["site_uses"] + (term["counted"] or returns), MAX_SITE_USES)
    usage["site_ms"] = post["time_ms"]
    copy_point(post, usage)
    return term["counted"] and is_rare and is_next_to and not (one_device or term["old_site_uses"])
