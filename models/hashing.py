"""64-bit hashes that are the same in every process, unlike Python's. State holds these, not strings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .compiled import compiled

EMPTY_HASH = np.uint64(0xCBF29CE484222325)


@compiled
def extend(state: Any, code_point: Any) -> Any:
    """One round of FNV-1a."""
    return (state ^ np.uint64(code_point)) * np.uint64(0x100000001B3)


@compiled
def mix(value: Any) -> Any:
    """SplitMix64's finaliser, after which any part of the bits is as good as any other."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@compiled
def hash_span(code_points: np.ndarray, start: int, end: int) -> Any:
    state = EMPTY_HASH
    for at in range(start, end):
        state = extend(state, code_points[at])
    return mix(state)


def join(strings: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The strings as one array of code points, and the n + 1 bounds between them."""
    code_points = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), np.uint32)
    return code_points, bounds_of(np.fromiter(map(len, strings), np.int64, len(strings)))


def bounds_of(lengths: np.ndarray) -> np.ndarray:
    """The n + 1 bounds of runs with these lengths, laid end to end."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def hash_strings(strings: Sequence[str]) -> np.ndarray:
    return _hash_all(*join(strings))


@compiled
def _hash_all(code_points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for i in range(len(hashes)):
        hashes[i] = hash_span(code_points, bounds[i], bounds[i + 1])
    return hashes
