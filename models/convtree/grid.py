"""A period's grid: a convolutional quadtree, and what is usual in each of its cells."""

import msgspec
import numpy as np

from ..compiled import compiled
from ..hashing import mix
from ..settings import Settings
from .history import History
from .semantic import MAX_WEIGHT, semantic_weights, smoothed_mean
from .tree import ROUNDING, Box, Tree, build_tree

LEAF_POSTS = {"convtree": 12.0, "semconvtree": 3.0}
NOISE_WEIGHT = 0.1
"""What a post counts for if the ensemble calls it noise. Noise still shows where people are."""
SIGMAS = 2.0
USUAL_TAG_DAYS = 2
USUAL_TAG_SHARE = 0.25
"""A hashtag is in a cell's baseline if it was used there on that many days, and on this share of them."""

BASELINE = np.dtype([("mean", "f4"), ("sigma", "f4")])
"""Of a cell's posts an hour, weighted."""


class Grid(msgspec.Struct):
    """Its arrays have a row for each node of the tree."""

    level: int
    """In `periods.LEVELS`: how alike the hours are that it was built from."""
    hours: int
    tree: Tree
    baselines: np.ndarray
    topics: np.ndarray
    usual_tags: np.ndarray
    """Sorted keys from `in_cell`."""
    outstanding: float
    """The semantic weight from which a single post stands out."""

    def thresholds(self) -> np.ndarray:
        return self.baselines["mean"] + SIGMAS * self.baselines["sigma"]


def build_grid(history: History, hours: np.ndarray, level: int, root: Box, settings: Settings) -> Grid:
    """From the given hours of a history. Those with no post count too."""
    past = history.during(hours)
    shape, weights = settings.convtree.tree, ranked_weights(past)
    tree = build_tree(
        past.posts, weights, root, (shape.leaf_posts or LEAF_POSTS[settings.method]) * len(hours), shape
    )
    cells, columns = tree.leaves_of(past.posts), np.searchsorted(hours, past.posts["hour"])

    def by_cell_and_hour(values: np.ndarray) -> np.ndarray:
        size = len(tree.nodes) * len(hours)
        return np.bincount(cells * len(hours) + columns, values, size).reshape(-1, len(hours))

    ordinary = ordinary_hours(by_cell_and_hour(weights))
    kept, shares = ordinary[cells, columns], past.shares()
    topics = topic_vectors(tree.nodes, cells[kept], shares[kept]).astype(np.float16)
    outstanding = MAX_WEIGHT
    if shares.size:
        betas = np.full(shares.shape[1], settings.semantic.beta)
        semantic = semantic_weights(shares, cells, topics.astype(np.float32), settings.semantic.alpha, betas)
        weights = weights * semantic
        if kept.any():
            outstanding = min(semantic[kept].mean() + SIGMAS * semantic[kept].std(), MAX_WEIGHT)

    counts, baselines = by_cell_and_hour(weights), np.empty(len(tree.nodes), BASELINE)
    baselines["mean"], baselines["sigma"] = counts.mean(1, where=ordinary), counts.std(1, where=ordinary)
    tags = _usual_tags(past.tags, tree, hours, ordinary)
    return Grid(level, len(hours), tree, baselines, topics, tags, float(outstanding))


def ranked_weights(history: History) -> np.ndarray:
    return np.where(history.posts["is_event"], 1.0, NOISE_WEIGHT)


def ordinary_hours(counts: np.ndarray) -> np.ndarray:
    """For each cell, all but the hours that were anomalies themselves: events must not become the norm."""
    return counts <= counts.mean(1, keepdims=True) + SIGMAS * counts.std(1, keepdims=True) + ROUNDING


@compiled
def topic_vectors(nodes: np.ndarray, cells: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Equation 6 for every node of a tree. The root is drawn towards equal shares."""
    topics, parents = shares.shape[1], np.zeros(len(nodes), np.int64)
    for node, first in enumerate(nodes["children"]):
        if first:
            parents[first : first + 4] = node
    posts, totals = np.zeros(len(nodes)), np.zeros((len(nodes), topics))
    for post, cell in enumerate(cells):
        posts[cell] += 1
        for topic in range(topics):
            totals[cell, topic] += shares[post, topic]
    for node in range(len(nodes) - 1, 0, -1):
        posts[parents[node]] += posts[node]
        for topic in range(topics):
            totals[parents[node], topic] += totals[node, topic]
    means = np.empty_like(totals)
    for node in range(len(nodes)):
        for topic in range(topics):
            above = means[parents[node], topic] if node else 1 / topics
            means[node, topic] = smoothed_mean(totals[node, topic], posts[node], above)
    return means


def in_cell(cells: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """One key for a cell and a term or an author."""
    return hashes ^ mix(cells.view(np.uint64))


def _usual_tags(tags: np.ndarray, tree: Tree, hours: np.ndarray, ordinary: np.ndarray) -> np.ndarray:
    cells, columns = tree.leaves_of(tags), np.searchsorted(hours, tags["hour"])
    kept = ordinary[cells, columns]
    # Counted back from the latest hour, so that an evening is not cut in two by some midnight.
    days = (hours[-1] - hours) // 24
    keys, uses = np.unique(in_cell(cells, tags["hash"])[kept], return_inverse=True)
    days_used = np.bincount(np.unique(uses * (days[0] + 1) + days[columns[kept]]) // (days[0] + 1))
    return keys[days_used >= max(USUAL_TAG_DAYS, USUAL_TAG_SHARE * len(np.unique(days)))]
