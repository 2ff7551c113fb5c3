"""Visual words (Csurka et al., 2004): clusters of local descriptors, and a photo as their histogram."""

from collections.abc import Sequence

import numpy as np

WORDS = 200
SAMPLES_PER_WORD = 100
"""K-means sees a sample, drawn evenly from the photos, and not all of their 3,844 descriptors each."""
ITERATIONS = 15


def learn_vocabulary(photos: Sequence[np.ndarray], words: int, seed: int) -> np.ndarray:
    """One row for each word. There are fewer if the photos have fewer distinct descriptors."""
    from sklearn.cluster import KMeans

    random = np.random.default_rng(seed)
    each = -(-words * SAMPLES_PER_WORD // len(photos))
    sample = np.concatenate([rows[random.permutation(len(rows))[:each]] for rows in photos])
    # Every flat patch has the same descriptor, which must not seed several words.
    distinct = np.unique(sample.view(f"V{sample.shape[1]}")).view(sample.dtype).reshape(-1, sample.shape[1])
    seeds = distinct[random.permutation(len(distinct))[:words]].astype(np.float32)
    means = KMeans(len(seeds), init=seeds, n_init=1, max_iter=ITERATIONS)  # pyright: ignore[reportArgumentType]
    return means.fit(sample.astype(np.float32)).cluster_centers_


def histograms(photos: Sequence[np.ndarray], vocabulary: np.ndarray) -> np.ndarray:
    """The square root of each word's share, so that sky or grass does not drown the other words."""
    half_squares = (vocabulary**2).sum(axis=1) / 2
    shares = np.empty((len(photos), len(vocabulary)), np.float32)
    for row, descriptors in zip(shares, photos, strict=True):
        nearness = descriptors.astype(np.float32) @ vocabulary.T
        nearness -= half_squares
        row[:] = np.bincount(nearness.argmax(axis=1), minlength=len(vocabulary)) / len(descriptors)
    return np.sqrt(shares)
