"""Zero-shot categories: how near a static vector lies to the texts that describe each category."""

import numpy as np

from ..errors import InputError
from ..topics.settings import NO_CATEGORY, CategorySettings
from .embedding import VECTOR_LENGTH, embed
from .terms import tokenise

AREA_HAZARDS = ("outage", "weather")
"""The categories that can strike a whole city at once."""
MIN_SIMILARITY = 0.25
MIN_PRIVATE_SIMILARITY = 0.45


class Categories:
    """The categories of some settings, in the order of `names`."""

    def __init__(self, settings: CategorySettings) -> None:
        categories = settings.all()
        self.names = [category.name for category in categories]
        kinds = np.array([category.kind for category in categories])
        self.is_event = kinds != "noise"
        self._is_private = kinds == "private"

        owners, texts = zip(*describe(settings), strict=True)
        self._texts = embed(tokenise(texts)).astype(np.float32)
        if len(blank := np.flatnonzero(~self._texts.any(axis=1))):
            name, text = self.names[owners[blank[0]]], texts[blank[0]]
            raise InputError(f"category {name}: the language model knows no word of {text!r}")
        self._starts = np.searchsorted(owners, range(len(categories)))

        steers = np.array([text in categories[i].descriptions for i, text in zip(owners, texts, strict=True)])
        public = steers & (kinds.take(owners) == "public")
        self._events = self._texts[public]
        self._is_hazard = np.isin(np.take(self.names, owners)[public], AREA_HAZARDS)
        self._everyday = self._texts[steers & (kinds.take(owners) == "noise")]

    def read_meaning(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each vector, its greatest similarity to an event, to an area hazard, and to everyday talk."""
        vectors = vectors.astype(np.float32)
        events = _similarity(self._events, vectors)
        hazards = events[self._is_hazard]
        hazard = hazards.max(axis=0) if len(hazards) else np.zeros(len(vectors), np.float32)
        return events.max(axis=0), hazard, _similarity(self._everyday, vectors).max(axis=0)

    def similarities(self, vectors: np.ndarray) -> np.ndarray:
        """A row for each vector, with its cosine to the nearest text of each category."""
        return np.maximum.reduceat(_similarity(self._texts, vectors.astype(np.float32)).T, self._starts, 1)

    def categorise(self, total: np.ndarray) -> str:
        """The category of a group of posts, from the sum of their vectors. It is never one of noise."""
        direction = np.rint(total * (VECTOR_LENGTH / max(float(np.linalg.norm(total)), 1)))
        similarity = self.similarities(direction[None])[0]
        similarity[similarity < np.where(self._is_private, MIN_PRIVATE_SIMILARITY, MIN_SIMILARITY)] = 0
        best = similarity.argmax()
        return self.names[best] if similarity[best] and self.is_event[best] else NO_CATEGORY

    def is_private(self, name: str) -> bool:
        return name in self.names and bool(self._is_private[self.names.index(name)])


def describe(settings: CategorySettings) -> list[tuple[int, str]]:
    """Every description and example, after the number of its category."""
    return [
        (number, text)
        for number, category in enumerate(settings.all())
        for text in (*category.descriptions, *category.examples)
    ]


def zero_shot(similarities: np.ndarray, is_event: np.ndarray, floor: float) -> np.ndarray:
    """Whether the nearest column of each row is an event's, and is at least this near."""
    return is_event[similarities.argmax(axis=1)] & (similarities.max(axis=1) >= floor)


def _similarity(texts: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    # Sums of products of such small whole numbers are exact in float32, in any order.
    return texts @ vectors.T / VECTOR_LENGTH**2
