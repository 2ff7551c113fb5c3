"""Post ranking on the stream: whether each post is about an event, and its shares of the topics."""

from typing import NamedTuple, Protocol

import numpy as np

from ..batch import Batch
from ..settings import Settings
from ..text.categories import MIN_SIMILARITY, Categories


class Ranking(NamedTuple):
    is_event: np.ndarray
    shares: np.ndarray
    """A float32 row for each post, which sums to 1 (equation 5)."""


class Ranker(Protocol):
    """A post's result is exactly the same whatever shares its batch."""

    topics: list[str]
    """The category of each column of `shares`."""

    def __call__(self, batch: Batch) -> Ranking: ...


def load_ranker(settings: Settings) -> Ranker:
    return ZeroShotRanker(Categories(settings.categories))


class ZeroShotRanker:
    def __init__(self, categories: Categories) -> None:
        self.topics = categories.names
        self._categories = categories

    def __call__(self, batch: Batch) -> Ranking:
        similarity = self._categories.similarities(batch.posts["vector"])
        is_event = self._categories.is_event[similarity.argmax(1)] & (similarity.max(1) >= MIN_SIMILARITY)
        weights = np.rint(np.exp((similarity - similarity.max(1, keepdims=True)) / 0.05) * 65536)
        return Ranking(is_event, weights / weights.sum(1, keepdims=True))
