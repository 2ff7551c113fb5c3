"""A hash table that kernels can read: from the hash of a string to its row in some other array."""

from typing import Any

import numpy as np

from ..compiled import compiled

_SLOT = np.dtype([("hash", "u8"), ("row", "i4")])


@compiled
def build_index(hashes: np.ndarray) -> np.ndarray:
    """At most half full, so that the search for a missing string soon ends."""
    slots = 1
    while slots <= 2 * len(hashes):
        slots *= 2
    index = np.zeros(slots, _SLOT)
    for row in range(len(hashes)):
        slot = slot_of(index, hashes[row])
        slot["hash"], slot["row"] = hashes[row], row
    return index


@compiled
def slot_of(index: np.ndarray, string_hash: Any) -> Any:
    """Linear probing: the slot that holds the hash, or the empty one, with a hash of 0, where it would go."""
    last = len(index) - 1
    slot = np.int64(string_hash & np.uint64(last))
    while index[slot]["hash"] != 0 and index[slot]["hash"] != string_hash:
        slot = (slot + 1) & last
    return index[slot]
