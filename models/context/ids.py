"""Finds posts whose id the region has already had."""

import numpy as np

from ..compiled import compiled
from ..memory import Memory, renew, row_type

ID_LIFE_POSTS = 500_000
ID = row_type()


def find_repeats(ids: Memory, hashes: np.ndarray, clock: int) -> np.ndarray:
    indices = ids.find(hashes)
    return _find_repeats(ids.rows, indices, clock)


@compiled
def _find_repeats(rows: np.ndarray, indices: np.ndarray, clock: int) -> np.ndarray:
    repeated = np.empty(len(indices), np.bool_)
    for i, index in enumerate(indices):
        repeated[i] = renew(rows[index], clock, ID_LIFE_POSTS)
        clock += not repeated[i]
    return repeated
