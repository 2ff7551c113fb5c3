"""Post ranking on the stream: whether each post is about an event, and its shares of the topics."""

from typing import NamedTuple, Protocol

import msgspec
import numpy as np

from ..batch import Batch
from ..errors import InputError
from ..fitted import read_part
from ..settings import Settings
from ..text.categories import Categories
from . import artm
from .settings import CategorySettings
from .student import Student

TOPICS_PART = "topics"
MIN_NOISE_SIMILARITY = 0.35
"""Static vectors are too rough to go by the nearest category alone: only what is plainly noise is."""
TEMPERATURE = 0.05
"""A category that is this much nearer in cosine gets e times the share."""
POSTS_PER_PASS = 2000
"""More would only take more memory."""


class Ranking(NamedTuple):
    is_event: np.ndarray
    shares: np.ndarray
    """A float32 row for each post, which sums to 1 (equation 5)."""


class Ranker(Protocol):
    """A post's result is exactly the same whatever shares its batch."""

    topics: list[str]
    """The category of each column of `shares`."""

    def __call__(self, batch: Batch) -> Ranking: ...


class Ensemble(msgspec.Struct):
    """The fast form of the three models: TSB-ARTM itself, and a student of the other two."""

    categories: CategorySettings
    artm: artm.TopicModel
    artm_event_topics: np.ndarray
    student: Student
    threshold: float


def load_ranker(settings: Settings) -> Ranker:
    if (ensemble := read_part(settings.model, TOPICS_PART, Ensemble)) is None:
        return ZeroShotRanker(Categories(settings.categories))
    if ensemble.categories.all() != settings.categories.all():
        raise InputError(
            f"the model in {settings.model} was fitted with other categories: "
            "give `fit` and `detect` the same settings"
        )
    return EnsembleRanker(ensemble)


class ZeroShotRanker:
    """The nearest categories, by static vectors. It needs no fitting."""

    def __init__(self, categories: Categories) -> None:
        self._categories = categories
        self.topics = categories.names

    def __call__(self, batch: Batch) -> Ranking:
        similarities = self._categories.similarities(batch.posts["vector"])
        is_unclear = similarities.max(axis=1) < MIN_NOISE_SIMILARITY
        is_event = self._categories.is_event[similarities.argmax(axis=1)] | is_unclear
        return Ranking(is_event, _softmax(similarities / TEMPERATURE))


class EnsembleRanker:
    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        self._zero_shot = ZeroShotRanker(Categories(ensemble.categories))
        self.topics = self._zero_shot.topics

    def __call__(self, batch: Batch) -> Ranking:
        parts = batch.split(np.arange(len(batch)), np.arange(POSTS_PER_PASS, len(batch), POSTS_PER_PASS))
        return Ranking(*map(np.concatenate, zip(*map(self._rank, parts), strict=True)))

    def _rank(self, batch: Batch) -> Ranking:
        ensemble = self._ensemble
        artm_vote = artm.vote(ensemble.artm_event_topics, artm.infer(ensemble.artm, artm.documents(batch)))
        log_odds = ensemble.student(batch)
        # With TSB-ARTM's vote, either of the others makes a majority. Without it, it takes both.
        is_event = np.where(artm_vote, log_odds[:, 0], log_odds[:, 1]) >= ensemble.threshold
        # The student knows only what history held. Zero-shot also knows the fire that has not happened yet.
        return Ranking(is_event, (_softmax(log_odds[:, 2:]) + self._zero_shot(batch).shares) / 2)


def _softmax(scores: np.ndarray) -> np.ndarray:
    # Whole numbers have the same sum in any order.
    weights = np.rint(np.exp(scores - scores.max(axis=1, keepdims=True), dtype=float) * 2**24)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
