"""The semantic threshold of SemConvTree (Kovalchuk and others, 2024): a post counts for more, the more its
topics differ from those that are usual where it was made.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiled import compiled
from ..errors import InputError
from ..settings import Settings

MAX_WEIGHT = 4.0
"""Equation 8 grows without bound as a topic gets rarer in a cell. No post outweighs this many."""
PARENT_POSTS = 10.0
"""A cell's topic vector is drawn towards its parent's, as if by this many more posts."""
MIN_SHARE = 1e-4


def betas_of(settings: Settings, topics: Sequence[str]) -> np.ndarray:
    """The β of each topic, from that of its category."""
    semantic, known = settings.semantic, {*topics, *(each.name for each in settings.categories.all())}
    if unknown := sorted(semantic.betas.keys() - known):
        raise InputError(
            f"semantic.betas: there is no category {unknown[0]}: there are {', '.join(sorted(known))}"
        )
    return np.array([semantic.betas.get(topic, semantic.beta) for topic in topics], float)


@compiled
def smoothed_mean(total: Any, posts: Any, parent: Any) -> Any:
    """Equation 6, from the sum of a cell's topic vectors."""
    return (total + PARENT_POSTS * parent) / (posts + PARENT_POSTS)


@compiled
def semantic_weight(shares: np.ndarray, usual: np.ndarray, alpha: float, betas: np.ndarray) -> float:
    """Equation 8. A post with just the usual shares weighs 1."""
    total = 0.0
    for topic in range(len(shares)):
        share, mean = shares[topic], max(usual[topic], MIN_SHARE)
        ratio, beta = share / mean, betas[topic]
        # A square root is several times as fast as a power.
        total += math.exp((math.sqrt(ratio) if beta == 0.5 else ratio**beta) * (share - mean) / alpha)
    return min(total / len(shares), MAX_WEIGHT)


@compiled
def semantic_weights(
    shares: np.ndarray, cells: np.ndarray, usual: np.ndarray, alpha: float, betas: np.ndarray
) -> np.ndarray:
    """For each post, against the row of `usual` that `cells` names."""
    weights = np.empty(len(shares))
    for i in range(len(shares)):
        weights[i] = semantic_weight(shares[i], usual[cells[i]], alpha, betas)
    return weights
