"""Learns how rare each term is in a region, and what is trending there.

It counts authors rather than posts: a use counts only if the term's last two users were others.
"""

import numpy as np

from ..batch import Batch
from ..compiled import compiled
from ..memory import Memory, renew, row_type
from ..rhythm import RECENT_MS, fade

TERM_LIFE_POSTS = 150_000
RARITY_POSTS = 300_000
"""A term's rarity is taken over about this many of the region's latest posts."""

USAGE = row_type(("number", "i8"), ("time_ms", "i8"), ("uses", "f4"), ("recent", "f4"), ("users", "u4", (2,)))


def observe_terms(vocabulary: Memory, batch: Batch) -> None:
    """Fill in each term's `uses`, `recent_uses` and `counted`."""
    indices = vocabulary.find(batch.terms["hash"])
    _observe(batch.posts, batch.terms, batch.term_bounds(), vocabulary.rows, indices)


@compiled
def _observe(
    posts: np.ndarray, terms: np.ndarray, bounds: np.ndarray, vocabulary: np.ndarray, indices: np.ndarray
) -> None:
    for i, post in enumerate(posts):
        clock, time_ms, user = post["number"], post["time_ms"], np.uint32(post["author"])
        for t in range(bounds[i], bounds[i + 1]):
            term, usage = terms[t], vocabulary[indices[t]]
            users = usage["users"]
            if renew(usage, clock, TERM_LIFE_POSTS):
                term["uses"] = usage["uses"] * fade(clock - usage["number"], RARITY_POSTS)
                term["recent_uses"] = usage["recent"] * fade(time_ms - usage["time_ms"], RECENT_MS)
            else:
                users[0] = users[1] = 0
            term["counted"] = users[0] != user and users[1] != user
            if term["counted"]:
                users[0], users[1] = user, users[0]
            usage["uses"] = term["uses"] + term["counted"]
            usage["recent"] = term["recent_uses"] + term["counted"]
            usage["number"], usage["time_ms"] = clock, time_ms
