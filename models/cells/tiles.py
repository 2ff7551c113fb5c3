"""Tiles in shards. A shard is one key of the cells stage, and runs all its tiles through the kernels at once.

A key for each tile would cost milliseconds for every tile that a batch touches, which is every post of a
worldwide stream. Tiles that share a shard know nothing of each other, so sharing changes no result.
"""

from typing import Any

import numpy as np

from ..compiled import compiled
from ..hashing import mix
from ..memory import Memory
from ..units import DAY_MS

SHARDS = 64
"""For each region. Saved state and fitted models depend on it."""
SILENCE_MS = 60 * DAY_MS
"""A tile with no post for this long forgets its baselines, and with them the last of its state."""

TILE = np.dtype([("clock", "i8"), ("last_post_ms", "i8")])
"""A clock counts posts in its low bits, under the tile's code. So a row's expiry names its tile."""
_COUNT_BITS = 38
_SILENCE_POSTS = 1 << 26
"""What a silence adds to a clock: more than any row has to live."""


def shard_of(tiles: np.ndarray) -> np.ndarray:
    return (_spread(tiles) % SHARDS).astype(np.int64)


def within_tiles(keys: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """Rows of keys, made distinct from those of other tiles. Doing it again gives the keys back."""
    return (keys.view(np.uint64).T ^ _spread(tiles)).T


def tile_of(clocks: np.ndarray) -> np.ndarray:
    return clocks >> _COUNT_BITS


def advance_clocks(table: np.ndarray, posts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `TILE` rows after these posts, in order of tile, and its tile's clock at each post."""
    known = tile_of(table["clock"])
    tiles = np.union1d(known, posts["tile"])
    grown = np.zeros(len(tiles), TILE)
    grown["clock"] = tiles << _COUNT_BITS
    grown[np.searchsorted(tiles, known)] = table
    return grown, _advance(grown, np.searchsorted(tiles, posts["tile"]), posts)


def forget_in_tiles(memory: Memory, table: np.ndarray) -> None:
    """Each row by the clock of its tile. Those of a tile that is not in the table go too."""
    expires, clocks = memory.rows["expires"], np.append(0, table["clock"])
    passed = clocks[np.maximum(np.searchsorted(clocks, expires) - 1, 0)]
    memory.keep((passed > 0) & (tile_of(passed) == tile_of(expires)))


def _spread(tiles: np.ndarray) -> np.ndarray:
    return mix(tiles.astype(np.uint64))


@compiled
def _advance(table: Any, indices: np.ndarray, posts: np.ndarray) -> np.ndarray:
    clocks = np.empty(len(posts), np.int64)
    for i, post in enumerate(posts):
        tile = table[indices[i]]
        # A long silence inside a batch must act like one between batches, which drops the tile.
        tile["clock"] += _SILENCE_POSTS if post["time_ms"] - tile["last_post_ms"] > SILENCE_MS else 1
        clocks[i], tile["last_post_ms"] = tile["clock"], post["time_ms"]
    return clocks
