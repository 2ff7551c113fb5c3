"""The paper's quadtree, over the same Web Mercator grid as every other cell, and clusters cut along it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..space import GRID_LEVELS


class Node(NamedTuple):
    level: int
    posts: np.ndarray


class Group(NamedTuple):
    """The posts of one cluster in one node, in rising order."""

    cluster: int
    level: int
    posts: np.ndarray


def nodes(x: np.ndarray, y: np.ndarray, node_posts: int, max_depth: int) -> Iterator[Node]:
    """Every node that has posts, parents first. A line of only children is given once, as its deepest.

    A node with over `node_posts` is split, unless they all lie on one point.
    """
    waiting = [Node(0, np.arange(len(x)))] if len(x) else []
    while waiting:
        level, posts = waiting.pop()
        if len(posts) <= node_posts:
            yield Node(level, posts)
            continue
        across, down = x[posts], y[posts]
        differing = int((across.min() ^ across.max()) | (down.min() ^ down.max()))
        level = min(GRID_LEVELS - differing.bit_length(), max_depth)
        yield Node(level, posts)
        if level < max_depth:
            bit = GRID_LEVELS - 1 - level
            quarters = (across >> bit & 1) + 2 * (down >> bit & 1)
            children = (posts[quarters == quarter] for quarter in range(4))
            waiting += [Node(level + 1, child) for child in children if len(child)]


def groups_at_all_levels(tree: Iterator[Node], labels: np.ndarray, min_posts: int) -> list[Group]:
    """Each cluster's part in each node, larger parts before those inside them. Label -1 is no cluster.

    The same posts in several nodes are one group, at the deepest of those levels.
    """
    groups: dict[tuple[int, int], Group] = {}
    for level, posts in tree:
        if len(posts) < min_posts:
            continue
        held = labels[posts]
        for cluster in np.flatnonzero(np.bincount(held + 1)[1:] >= min_posts).tolist():
            part = posts[held == cluster]
            # Groups are nested or disjoint, so one post and the size identify one.
            groups[int(part[0]), len(part)] = Group(cluster, level, part)
    return list(groups.values())
