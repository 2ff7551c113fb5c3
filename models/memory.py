"""Tables of things remembered (terms, authors, cells), bounded however fast the stream runs.

A table's clock counts posts. Each use buys a row a fixed number of further posts to live, so the
table cannot outgrow that number times the uses per post, and what is used often stays. A row that
has run out reads as absent, so when it is really removed makes no difference to any result.
"""

from typing import Any

import msgspec
import numpy as np
import pandas as pd

from .batch import concatenate
from .compiled import compiled

MAX_LIVES = 50
"""How many uses' worth of life a row can save up."""


def row_type(*fields: tuple[Any, ...]) -> np.dtype:
    return np.dtype([*fields, ("expires", "i8")])


class Memory(msgspec.Struct):
    """Rows of a `row_type`, under 64-bit keys."""

    keys: np.ndarray
    rows: np.ndarray

    @staticmethod
    def empty(row: np.dtype) -> "Memory":
        return Memory(np.empty(0, np.uint64), np.empty(0, row))

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The index of each key's row, adding run-out rows for new keys. Valid until `forget`."""
        known = len(self.keys)
        indices, distinct = pd.factorize(np.concatenate([self.keys, keys.ravel().view(np.uint64)]))
        self.keys = np.asarray(distinct)
        self.rows = concatenate([self.rows, np.zeros(len(self.keys) - known, self.rows.dtype)])
        return indices[known:].reshape(keys.shape)

    def forget(self, clock: int) -> None:
        self.keep(self.rows["expires"] > clock)

    def keep(self, is_alive: np.ndarray) -> None:
        alive = np.flatnonzero(is_alive)
        self.keys, self.rows = self.keys.take(alive), self.rows.take(alive)


@compiled
def is_alive(row: Any, clock: int) -> bool:
    return row["expires"] > clock


@compiled
def renew(row: Any, clock: int, life_posts: int) -> bool:
    """Record a use. Returns whether the row was alive; if not, the caller sets its fields afresh."""
    alive = is_alive(row, clock)
    row["expires"] = min(max(row["expires"], clock) + life_posts, clock + MAX_LIVES * life_posts)
    return alive
