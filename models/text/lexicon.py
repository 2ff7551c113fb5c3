"""A fixed set of hashed tokens, each with a row in some table of weights."""

import numpy as np


def common(hashes: np.ndarray, least: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `limit` of the commonest hashes that occur `least` times or more, sorted, and their counts."""
    distinct, counts = np.unique(hashes, return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(limit, np.count_nonzero(counts >= least))])
    return distinct[kept], counts[kept]


def look_up(lexicon: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the hashes that the sorted lexicon holds, and their rows in it."""
    rows = np.searchsorted(lexicon, hashes)
    inside = np.flatnonzero(rows < len(lexicon))
    known = inside[lexicon[rows[inside]] == hashes[inside]]
    return known, rows[known]
