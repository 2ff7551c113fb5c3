"""Zero-shot categories: how near a static vector lies to the texts that describe each category."""

import numpy as np

from ..errors import InputError
from ..topics.settings import NO_CATEGORY, CategorySettings
from .embedding import VECTOR_LENGTH, embed
from .table import DIMENSIONS, MANNER_DIMENSIONS
from .terms import tokenise

INCIDENTS = ("fire", "accident", "police", "outage", "transport", "weather", "protest")
"""The categories that a duty desk acts on."""
AREA_HAZARDS = ("outage", "weather")
"""The categories that can strike a whole city at once."""
OVERRULING = ("fire", "accident", "police", "protest")
"""News even at a private occasion. Of a storm or a delay, others will tell."""
MIN_SIMILARITY = 0.18
MIN_INCIDENT_SIMILARITY = 0.22
"""To one of its descriptions. Its examples also name streets and buildings, as any post may."""
MAX_INCIDENT_SHORTFALL = 0.05
"""An incident may be this much further than the nearest noise: a station full of commuters is none."""
MIN_PRIVATE_SIMILARITY = 0.4
PRIVATE_ADVANTAGE = 0.1
"""A gathering has to be this much nearer than a private occasion, which resembles one."""
MIN_OVERRULING_SIMILARITY = 0.4
"""For what the posts say besides the private occasion."""

_IS_SUBJECT = np.arange(DIMENSIONS) >= MANNER_DIMENSIONS


class Categories:
    """The categories of some settings, in the order of `names`."""

    def __init__(self, settings: CategorySettings) -> None:
        categories = settings.all()
        self.names = [category.name for category in categories]
        kinds = np.array([category.kind for category in categories])
        self.is_event = kinds != "noise"
        self._is_public, self._is_private = kinds == "public", kinds == "private"
        self._is_incident = self._is_public & np.isin(self.names, INCIDENTS)
        self._overrules = self._is_public & np.isin(self.names, OVERRULING)

        owners, texts = zip(*describe(settings), strict=True)
        vectors = embed(tokenise(texts)).astype(np.float32)
        if len(blank := np.flatnonzero(~vectors.any(axis=1))):
            name, text = self.names[owners[blank[0]]], texts[blank[0]]
            raise InputError(f"category {name}: the language model knows no word of {text!r}")
        self._starts = np.searchsorted(owners, range(len(categories)))
        self._texts = _subject(vectors)
        self._centres = _subject(np.add.reduceat(self._texts, self._starts))

        # Manner helps to tell a report from small talk, but not one kind of event from another.
        steers = np.array([text in categories[i].descriptions for i, text in zip(owners, texts, strict=True)])
        self._describes = steers | np.take([not category.descriptions for category in categories], owners)
        public = steers & self._is_public.take(owners)
        kinds_of_meaning = (
            vectors[public],
            self._texts[public & np.isin(self.names, AREA_HAZARDS).take(owners)],
            vectors[steers & ~self.is_event.take(owners)],
        )
        self._meanings = np.concatenate(kinds_of_meaning)
        self._meaning_bounds = np.cumsum([len(texts) for texts in kinds_of_meaning[:-1]])

    def read_meaning(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each vector, its greatest similarity to an event, to an area hazard, and to everyday talk."""
        similarity = _similarity(self._meanings, vectors.astype(np.float32))
        kinds = np.split(similarity, self._meaning_bounds)
        event, hazard, everyday = (kind.max(axis=0, initial=0) for kind in kinds)
        return event, hazard, everyday

    def similarities(self, vectors: np.ndarray) -> np.ndarray:
        """A row for each vector, with its cosine to the nearest text of each category."""
        return np.maximum.reduceat(_similarity(self._texts, vectors.astype(np.float32)).T, self._starts, 1)

    def categorise(self, total: np.ndarray) -> str:
        """The category of a group of posts, from the sum of their vectors. It is never one of noise."""
        subject = _subject(total[None])[0]
        nearness = self._nearness(subject)
        best = (nearness - PRIVATE_ADVANTAGE * (self._is_public & ~self._is_incident)).argmax()
        if self._is_private[best] and nearness[best] >= MIN_PRIVATE_SIMILARITY:
            besides = self._nearness(_without(subject, self._centres[best]))
            is_news = self._overrules[besides.argmax()] and besides.max() >= MIN_OVERRULING_SIMILARITY
            return self.names[besides.argmax() if is_news else best]
        public = nearness * self._is_public
        return self.names[public.argmax()] if public.max() >= MIN_SIMILARITY else NO_CATEGORY

    def _nearness(self, subject: np.ndarray) -> np.ndarray:
        """To each category, or 0 for an incident that the subject does not plainly name."""
        texts = _similarity(self._texts, subject)
        # The nearest text alone would favour the categories that have many.
        nearness = (np.maximum.reduceat(texts, self._starts) + _similarity(self._centres, subject)) / 2
        is_named = np.maximum.reduceat(texts * self._describes, self._starts) >= MIN_INCIDENT_SIMILARITY
        # Noise does not compete with gatherings: people there chat too.
        is_plain = is_named & (nearness >= nearness[~self.is_event].max() - MAX_INCIDENT_SHORTFALL)
        return nearness * (is_plain | ~self._is_incident)

    def is_private(self, name: str) -> bool:
        return name in self.names and bool(self._is_private[self.names.index(name)])


def describe(settings: CategorySettings) -> list[tuple[int, str]]:
    """Every description and example, after the number of its category."""
    return [
        (number, text)
        for number, category in enumerate(settings.all())
        for text in (*category.descriptions, *category.examples)
    ]


def _subject(vectors: np.ndarray) -> np.ndarray:
    """What the vectors are about, without their manner: in whole numbers, at the length of a post's."""
    subject = (vectors * _IS_SUBJECT).astype(float)
    lengths = np.maximum(np.linalg.norm(subject, axis=1, keepdims=True), 1)
    return np.rint(VECTOR_LENGTH * subject / lengths).astype(np.float32)


def _without(subject: np.ndarray, part: np.ndarray) -> np.ndarray:
    return _subject((subject - part * (float(part @ subject) / float(part @ part)))[None])[0]


def _similarity(texts: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    # Sums of products of such small whole numbers are exact in float32, in any order.
    return texts @ vectors.T / VECTOR_LENGTH**2
