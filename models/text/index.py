"""A hash table that kernels can read: from the hash of a string to its row in some other array."""

from typing import Any

import numpy as np

from ..compiled import compiled

MISSING = -1

_SLOT = np.dtype([("hash", "u8"), ("row", "i8")])


@compiled
def build_index(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sieve and slots. Most searches find nothing, and end at the sieve, which fits the CPU's cache."""
    size = 1
    while size <= 2 * len(hashes):
        size *= 2
    sieve, slots = np.zeros(size, np.uint8), np.zeros(size, _SLOT)
    for row, string_hash in enumerate(hashes):
        at = np.int64(string_hash) & (size - 1)
        sieve[at] |= _bit(string_hash)
        while slots[at]["hash"] != 0 and slots[at]["hash"] != string_hash:
            at = (at + 1) & (size - 1)
        slots[at]["hash"], slots[at]["row"] = string_hash, row
    return sieve, slots


@compiled
def row_of(sieve: np.ndarray, slots: np.ndarray, string_hash: Any) -> int:
    """By linear probing. An empty slot has a hash of 0."""
    last = np.uint64(len(slots) - 1)
    at = string_hash & last
    if not sieve[at] & _bit(string_hash):
        return MISSING
    while slots[at]["hash"] != 0 and slots[at]["hash"] != string_hash:
        at = (at + np.uint64(1)) & last
    return int(slots[at]["row"]) if slots[at]["hash"] else MISSING


@compiled
def _bit(string_hash: Any) -> Any:
    return np.uint8(1 << (string_hash >> np.uint64(61)))
