"""Anomaly candidates: what the cells send to be clustered."""

import msgspec
import numpy as np

from .batch import Batch

LOCAL, WIDE, FOLLOW_UP = range(3)
"""Kinds of link: two authors at one spot; a term bursting over an area; an author who posts again."""

LINK = np.dtype(
    [
        ("post", "i4"),
        ("earlier", "i4"),
        ("kind", "u1"),
        ("probability", "f4"),  # that both posts belong to one event
        ("term", "u8"),  # the most telling term that they share, or 0
        ("rarity", "f4"),  # of that term, as -log of its usual share of posts
        ("similarity", "f4"),
        ("radius_km", "f4"),
        ("observed", "f4"),  # authors within the radius
        ("expected", "f4"),
    ]
)


class Candidates(msgspec.Struct):
    """A candidate is a new post with its links to earlier ones. Links index into `batch`."""

    batch: Batch
    links: np.ndarray

    @staticmethod
    def of(window: Batch, links: np.ndarray) -> "Candidates":
        """From links that index into a window, keeping only the posts that they name."""
        named, indices = np.unique(np.concatenate([links["post"], links["earlier"]]), return_inverse=True)
        links["post"], links["earlier"] = np.split(indices, 2)
        return Candidates(window.take(named), links)
