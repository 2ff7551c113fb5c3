"""Zero-shot categories: how near a static vector lies to the texts that describe each category."""

import numpy as np

from ..errors import InputError
from ..topics.settings import NO_CATEGORY, CategorySettings
from .embedding import VECTOR_LENGTH, embed
from .terms import tokenise

AREA_HAZARDS = ("outage", "weather")
"""The categories that can strike a whole city at once."""
MIN_SIMILARITY = 0.25
MIN_PRIVATE_SIMILARITY = 0.4
FESTIVE = ("crowd", "concert")
"""The public categories that a private party resembles."""
FESTIVE_HANDICAP = 0.1
"""They have to be this much nearer than a private category to win against it."""
MIN_OVERRULING_SIMILARITY = 0.35
"""A group this near to any other public category is not private: a fire at a wedding is news."""


class Categories:
    """The categories of some settings, in the order of `names`."""

    def __init__(self, settings: CategorySettings) -> None:
        categories = settings.all()
        self.names = [category.name for category in categories]
        kinds = np.array([category.kind for category in categories])
        self.is_event = kinds != "noise"
        self._is_public, self._is_private = kinds == "public", kinds == "private"
        self._is_festive = self._is_public & np.isin(self.names, FESTIVE)

        owners, texts = zip(*describe(settings), strict=True)
        vectors = embed(tokenise(texts)).astype(np.float32)
        if len(blank := np.flatnonzero(~vectors.any(axis=1))):
            name, text = self.names[owners[blank[0]]], texts[blank[0]]
            raise InputError(f"category {name}: the language model knows no word of {text!r}")
        self._starts = np.searchsorted(owners, range(len(categories)))

        steers = np.array([text in categories[i].descriptions for i, text in zip(owners, texts, strict=True)])
        public = steers & self._is_public.take(owners)
        is_noise = ~self.is_event.take(owners)
        self._events = vectors[public]
        self._is_hazard = np.isin(np.take(self.names, owners)[public], AREA_HAZARDS)
        self._everyday = vectors[steers & is_noise]

        # Small words pull all sentences one way, and a sum of many posts most of all. It tells nothing.
        talk = _unit(vectors[is_noise].sum(axis=0, dtype=float))
        self._texts = _whole(vectors - np.outer(vectors @ talk, talk))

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
        similarity = self.similarities(_whole(total[None]))[0]
        best = (similarity - FESTIVE_HANDICAP * self._is_festive).argmax()
        # Noise does not compete with these: people at an event chat too.
        public = np.where(self._is_public, similarity, 0)
        if self._is_private[best] and similarity[best] >= MIN_PRIVATE_SIMILARITY:
            public[self._is_festive] = 0
            return self.names[public.argmax() if public.max() >= MIN_OVERRULING_SIMILARITY else best]
        return self.names[public.argmax()] if public.max() >= MIN_SIMILARITY else NO_CATEGORY

    def is_private(self, name: str) -> bool:
        return name in self.names and bool(self._is_private[self.names.index(name)])


def describe(settings: CategorySettings) -> list[tuple[int, str]]:
    """Every description and example, after the number of its category."""
    return [
        (number, text)
        for number, category in enumerate(settings.all())
        for text in (*category.descriptions, *category.examples)
    ]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1)


def _whole(vectors: np.ndarray) -> np.ndarray:
    """The same directions, in whole numbers and at the length of a post's vector."""
    return np.rint(VECTOR_LENGTH * _unit(vectors)).astype(np.float32)


def _similarity(texts: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    # Sums of products of such small whole numbers are exact in float32, in any order.
    return texts @ vectors.T / VECTOR_LENGTH**2
