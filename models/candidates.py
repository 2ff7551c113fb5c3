"""Anomaly candidates: what the cells send to be clustered."""

import msgspec
import numpy as np

from .batch import Batch
from .event import Check

LOCAL, WIDE, FOLLOW_UP = range(3)
"""Kinds of link: two authors at one spot; a term bursting over an area; an author who posts again."""

ESTABLISHED_PROBABILITY = 0.5
"""Of the weakest link of a burst: one that has no more to show than that the burst goes on."""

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
        ("everywhere", "?"),  # a burst that is spread like the crowd, and counts only by its size
    ]
)


class Finding(msgspec.Struct):
    """A group of posts that a method has already judged to be an event. `posts` index into the batch."""

    step_ms: int
    posts: list[int]
    confidence: float
    evidence: dict[str, Check]


class Candidates(msgspec.Struct):
    """A candidate is a new post with its links to earlier ones. Links index into `batch`."""

    batch: Batch
    links: np.ndarray
    findings: list[Finding] = []

    @staticmethod
    def of(window: Batch, links: np.ndarray) -> "Candidates":
        """From links that index into a window, keeping only the posts that they name."""
        named, indices = np.unique(np.concatenate([links["post"], links["earlier"]]), return_inverse=True)
        links["post"], links["earlier"] = np.split(indices, 2)
        return Candidates(window.take(named), links)

    @staticmethod
    def found(window: Batch, findings: list[Finding]) -> "Candidates":
        """The same, from findings."""
        named = np.unique(np.concatenate([finding.posts for finding in findings]))
        for finding in findings:
            finding.posts = np.searchsorted(named, finding.posts).tolist()
        return Candidates(window.take(named), np.empty(0, LINK), findings)
