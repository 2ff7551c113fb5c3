"""Keeps a dense stream within bounds."""

import numpy as np

from ..stage import STEP_MS

SLOT_MS = 5 * STEP_MS


def sample(times_ms: np.ndarray, ids: np.ndarray, limit: int) -> np.ndarray:
    """Which posts to keep: of each five minutes, the `limit` with the lowest hashed ids.

    Sampling a sample together with later posts gives what sampling them all at once would.
    """
    slots = times_ms // SLOT_MS
    kept = np.ones(len(slots), bool)
    _, starts, sizes = np.unique(slots, return_index=True, return_counts=True)
    for start, size in zip(starts[sizes > limit], sizes[sizes > limit], strict=True):
        kept[start + np.argsort(ids[start : start + size], kind="stable")[limit:]] = False
    return kept
