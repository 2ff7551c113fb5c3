"""A sliding window of posts, indexed so that a post can find earlier ones that share a term or a cell."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..batch import Batch, Rows
from ..compiled import compiled
from .tiles import within_tiles


class Window(NamedTuple):
    """The posts from `first_new` on have just arrived. Post i may look back as far as `oldest[i]`.

    A shard's window holds the posts of several tiles, in order of time. `previous_use` stays within a tile.
    """

    posts: Rows
    terms: Rows
    bounds: np.ndarray
    points: np.ndarray
    """The posts' points side by side, since most looks at a post go no further."""
    first_new: int
    oldest: np.ndarray
    owner: np.ndarray
    """For each term, its post."""
    previous_use: np.ndarray
    """For each term, the same term in the latest earlier post that has it, or -1."""


def index_window(batch: Batch, first_new: int, span_ms: int, max_posts: int) -> Window:
    posts, times = batch.posts, np.ascontiguousarray(batch.posts["time_ms"])
    oldest = np.searchsorted(times, times - span_ms)
    earlier, later = _apart_in_tile(posts, max_posts)
    oldest[later] = np.maximum(oldest[later], earlier)
    owner = np.repeat(np.arange(len(batch)), posts["term_count"])
    terms = within_tiles(batch.terms["hash"], np.repeat(posts["tile"], posts["term_count"]))
    previous_use = latest_before(terms[:, None], np.zeros(len(owner), np.int8))[:, 0]
    points = np.ascontiguousarray(posts["point"])
    return Window(posts, batch.terms, batch.term_bounds(), points, first_new, oldest, owner, previous_use)


def slide(batch: Batch, from_ms: int, max_posts: int) -> Batch:
    """The posts from this time on, and of those only each tile's latest."""
    kept = batch.posts["time_ms"] >= from_ms
    kept[_apart_in_tile(batch.posts, max_posts)[0]] = False
    return batch if kept.all() else batch.take(np.flatnonzero(kept))


def _apart_in_tile(posts: np.ndarray, distance: int) -> tuple[np.ndarray, np.ndarray]:
    """The earlier and the later post of every pair that lies this many posts apart in one tile."""
    tiles = np.ascontiguousarray(posts["tile"])
    order = np.argsort(tiles, kind="stable")
    earlier, later = order[:-distance], order[distance:]
    same = tiles[earlier] == tiles[later]
    return earlier[same], later[same]


def latest_before(keys: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For each key of each row, the latest earlier row whose own key, in column `own`, is the same, or -1."""
    codes, distinct = pd.factorize(keys.ravel())
    return _latest_before(codes.reshape(keys.shape), own, len(distinct))


@compiled
def _latest_before(codes: np.ndarray, own: np.ndarray, distinct: int) -> np.ndarray:
    latest, found = np.full(distinct, -1, np.int32), np.empty(codes.shape, np.int32)
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            found[row, column] = latest[codes[row, column]]
        latest[codes[row, own[row]]] = row
    return found


@compiled
def apart_km(points: np.ndarray, i: Any, j: Any) -> float:
    x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
    return math.sqrt(x * x + y * y + z * z)


@compiled
def add_distinct(values: np.ndarray, count: int, value: Any) -> int:
    """Append to `values[:count]` unless it is there, and return the new count."""
    for i in range(count):
        if values[i] == value:
            return count
    values[count] = value
    return count + 1
