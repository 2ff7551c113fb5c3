"""BIRCH (Zhang, Ramakrishnan and Livny, 1996), and the paper's search for its threshold.

The tree is the one that scikit-learn builds. Compiled, it is cheap enough to build afresh for each threshold.
A vector's cluster is the leaf entry that absorbed it.
"""

import math
from bisect import bisect_left
from functools import cache

import numpy as np

from ..compiled import compiled

BRANCHING = 50
SMALL_CLUSTER_POSTS = 10
MAX_SMALL_SHARE = 0.05
THRESHOLD_STEP = 0.04
"""As a share of the radius of all the vectors, so that it suits any word model."""
LOOK_BACK_STEPS = 3

_MIN_RADIUS = 1e-3
_MAX_HEIGHT = 64
_ENTRY = np.dtype([("count", "i8"), ("link", "i8"), ("norm", "f8"), ("scatter", "f8")])
"""`link` is a child node or, in a leaf, a cluster. `norm` is the centroid's squared length, and `scatter`
the sum of the members' squared distances from it."""


def birch(vectors: np.ndarray, threshold: float, give_up: bool = False) -> np.ndarray:
    """Each vector's cluster. No cluster has a radius above the threshold.

    With `give_up`, it returns no labels as soon as the clusters can no longer end up coarse enough.
    """
    return _birch(np.ascontiguousarray(vectors, np.float32), float(threshold), give_up)


def search_threshold(vectors: np.ndarray) -> tuple[np.ndarray, float]:
    """The clusters at the lowest threshold that makes them coarse enough, and that threshold.

    The paper tries every step up from zero. Clusters nearly always grow with the threshold, so bisection
    finds the same one with a third of the trees, once it has looked a few steps further down.
    """
    squares = np.square(vectors - vectors.mean(axis=0)).sum(axis=1)
    step = THRESHOLD_STEP * max(math.sqrt(squares.mean()), _MIN_RADIUS)
    labels_at = cache(lambda steps: birch(vectors, steps * step, True))

    def stops(steps: int) -> bool:
        return len(labels := labels_at(steps)) > 0 and is_coarse_enough(np.bincount(labels))

    one_cluster = int(math.sqrt(squares.max()) / step) + 2
    steps = bisect_left(range(one_cluster), True, lo=1, key=stops)
    while lower := next(filter(stops, range(max(steps - LOOK_BACK_STEPS, 1), steps)), 0):
        steps = lower
    return labels_at(steps), steps * step


def is_coarse_enough(sizes: np.ndarray) -> bool:
    """Under 5% of the items are in small clusters, or over half are in the largest."""
    total = sizes.sum()
    return bool(sizes[sizes < SMALL_CLUSTER_POSTS].sum() < MAX_SMALL_SHARE * total or 2 * sizes.max() > total)


@compiled
def _birch(vectors: np.ndarray, threshold: float, give_up: bool) -> np.ndarray:
    total, room = len(vectors), len(vectors) // 16 + 4
    centroids = np.empty((room, BRANCHING + 1, vectors.shape[1]), np.float32)
    entries, sizes = np.zeros((room, BRANCHING + 1), _ENTRY), np.zeros(room, np.int64)
    labels, path = np.empty(total, np.int64), np.empty((_MAX_HEIGHT, 2), np.int64)
    products = np.empty(BRANCHING + 1, np.float32)
    root, nodes, height, clusters, largest = 0, 1, 0, 0, 1
    too_many = total * (MAX_SMALL_SHARE + 1 / SMALL_CLUSTER_POSTS)

    for i in range(total):
        if give_up and clusters > too_many and 2 * (largest + total - i) <= total:
            return labels[:0]
        if nodes + height + 2 > len(sizes):
            centroids, entries = np.concatenate((centroids, centroids)), np.concatenate((entries, entries))
            sizes = np.concatenate((sizes, sizes))
        vector, node = vectors[i], root
        for level in range(height):
            slot = _nearest(centroids[node], entries[node], sizes[node], vector, products)
            _absorb(centroids[node, slot], entries[node], slot, vector)
            path[level, 0], path[level, 1] = node, slot
            node = entries[node, slot]["link"]

        if sizes[node]:
            slot = _nearest(centroids[node], entries[node], sizes[node], vector, products)
            entry, apart = entries[node, slot], 0.0
            for axis in range(len(vector)):
                apart += (vector[axis] - centroids[node, slot, axis]) ** 2
            scatter = entry["scatter"] + apart * entry["count"] / (entry["count"] + 1)
            if scatter <= threshold**2 * (entry["count"] + 1):
                _absorb(centroids[node, slot], entries[node], slot, vector)
                entry["scatter"], labels[i], largest = scatter, entry["link"], max(largest, entry["count"])
                continue
        entry = entries[node, sizes[node]]
        entry["count"], entry["link"], entry["scatter"], labels[i] = 1, clusters, 0, clusters
        entry["norm"] = np.dot(vector, vector)
        for axis in range(len(vector)):
            centroids[node, sizes[node], axis] = vector[axis]
        sizes[node] += 1
        clusters += 1

        level = height
        while sizes[node] > BRANCHING:
            sibling, level, nodes = nodes, level - 1, nodes + 1
            _split(centroids, entries, sizes, node, sibling)
            if level >= 0:
                parent, slot = path[level, 0], path[level, 1]
            else:
                parent, slot, root, nodes, height = nodes, 0, nodes, nodes + 1, height + 1
                sizes[parent] = 1
            _summarise(centroids, entries, sizes, node, parent, slot)
            _summarise(centroids, entries, sizes, sibling, parent, sizes[parent])
            sizes[parent] += 1
            node = parent
    return labels


@compiled
def _nearest(
    centroids: np.ndarray, entries: np.ndarray, size: int, vector: np.ndarray, products: np.ndarray
) -> int:
    np.dot(centroids[:size], vector, products[:size])
    nearest, least = 0, np.inf
    for slot in range(size):
        apart = entries[slot]["norm"] - 2 * products[slot]
        if apart < least:
            nearest, least = slot, apart
    return nearest


@compiled
def _absorb(centroid: np.ndarray, entries: np.ndarray, slot: int, vector: np.ndarray) -> None:
    entry = entries[slot]
    entry["count"] += 1
    share = np.float32(1 / entry["count"])
    for axis in range(len(vector)):
        centroid[axis] += (vector[axis] - centroid[axis]) * share
    entry["norm"] = np.dot(centroid, centroid)


@compiled
def _split(centroids: np.ndarray, entries: np.ndarray, sizes: np.ndarray, node: int, sibling: int) -> None:
    """The two entries that lie farthest apart part ways, and the others follow the nearer."""
    products = np.dot(centroids[node], centroids[node].T)
    one, other, farthest = 0, 1, -np.inf
    for i in range(len(products)):
        for j in range(i + 1, len(products)):
            apart = products[i, i] + products[j, j] - 2 * products[i, j]
            if apart > farthest:
                one, other, farthest = i, j, apart
    sizes[node] = sizes[sibling] = 0
    for i in range(len(products)):
        nearer = products[one, one] - 2 * products[one, i] < products[other, other] - 2 * products[other, i]
        target = node if i == one or (nearer and i != other) else sibling
        slot = sizes[target]
        entries[target, slot] = entries[node, i]
        for axis in range(centroids.shape[2]):
            centroids[target, slot, axis] = centroids[node, i, axis]
        sizes[target] += 1


@compiled
def _summarise(
    centroids: np.ndarray, entries: np.ndarray, sizes: np.ndarray, child: int, parent: int, slot: int
) -> None:
    entry, centroid = entries[parent, slot], centroids[parent, slot]
    entry["count"], entry["link"] = 0, child
    for i in range(sizes[child]):
        entry["count"] += entries[child, i]["count"]
    centroid[:] = 0
    for i in range(sizes[child]):
        share, member = np.float32(entries[child, i]["count"] / entry["count"]), centroids[child, i]
        for axis in range(len(centroid)):
            centroid[axis] += share * member[axis]
    entry["norm"] = np.dot(centroid, centroid)
