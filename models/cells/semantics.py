"""Learns which topics are usual in each district, and weighs each post against them by equation 8."""

import numpy as np

from ..compiled import compiled
from ..convtree.semantic import semantic_weight, smoothed_mean
from ..memory import Memory, renew, row_type
from ..rhythm import fade
from ..topics.settings import MAX_CATEGORIES
from .tiles import within_tiles

USUAL_LIFE_POSTS = 100_000
USUAL_VISITS = 1000
"""A cell's topic vector is that of about this many of its latest visits."""
_WHOLE_TILE = 0

USUAL_TOPICS = row_type(("visits", "f4"), ("totals", "f4", (MAX_CATEGORIES,)))


def weigh_topics(
    usual: Memory,
    posts: np.ndarray,
    shares: np.ndarray,
    cells: np.ndarray,
    clock: np.ndarray,
    alpha: float,
    betas: np.ndarray,
) -> None:
    """Fill in each post's `semantic_weight`, and learn from it."""
    areas = np.stack([np.full(len(cells), _WHOLE_TILE), cells], axis=1)
    indices = usual.find(within_tiles(areas, posts["tile"]))
    _weigh(posts, shares, usual.rows, indices, clock, alpha, betas)


@compiled
def _weigh(
    posts: np.ndarray,
    shares: np.ndarray,
    rows: np.ndarray,
    indices: np.ndarray,
    clock: np.ndarray,
    alpha: float,
    betas: np.ndarray,
) -> None:
    topics, kept = shares.shape[1], fade(1, USUAL_VISITS)
    usual = np.empty(topics)
    for i, post in enumerate(posts):
        usual[:] = 1 / topics
        for index in indices[i]:
            row = rows[index]
            totals = row["totals"]
            if not renew(row, clock[i], USUAL_LIFE_POSTS):
                row["visits"], totals[:] = 0, 0
            for topic in range(topics):
                usual[topic] = smoothed_mean(totals[topic], row["visits"], usual[topic])
            if post["visit"]:
                row["visits"] = kept * row["visits"] + 1
                for topic in range(topics):
                    totals[topic] = kept * totals[topic] + shares[i, topic]
        post["semantic_weight"] = semantic_weight(shares[i], usual, alpha, betas)
