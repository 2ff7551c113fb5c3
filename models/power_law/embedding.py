"""Word vectors as plain data, and the vectors of posts that are averaged from them."""

from collections.abc import Sequence
from functools import cache

import msgspec
import numpy as np

from ..compiled import compiled
from ..hashing import hash_span, join
from ..text.terms import spell_terms

DIMENSIONS = 64
"""Unless the user's model has another number."""
MIN_GRAM, MAX_GRAM = 3, 6
GRAM_BUCKETS = 1 << 15
MAX_WORD_LENGTH = 40


class Words(msgspec.Struct):
    """Distinct words, those most worth keeping first, and a half-precision unit vector for each."""

    words: list[str]
    vectors: np.ndarray

    @staticmethod
    def empty(dimensions: int = DIMENSIONS) -> "Words":
        return Words([], np.empty((0, dimensions), np.float16))

    @staticmethod
    def of(words: list[str], vectors: np.ndarray) -> "Words":
        """From fastText's own vectors. The direction that they all share says nothing, and is removed.

        After a day's posts it is most of every vector, and would put all posts in one cluster.
        """
        vectors = _unit(vectors.astype(np.float32))
        common = _unit(vectors.sum(axis=0))
        return Words(words, _unit(vectors - np.outer(vectors @ common, common)).astype(np.float16))

    def over(self, older: "Words", limit: int) -> "Words":
        """These words and then the other older ones, as far as there is room."""
        known = set(self.words)
        rest = [i for i, word in enumerate(older.words) if word not in known]
        words = self.words + [older.words[i] for i in rest]
        return Words(words[:limit], np.concatenate([self.vectors, older.vectors[rest]])[:limit])


class Embedding:
    """As in fastText, an unknown word is the sum of its character n-grams.

    An n-gram stands for the known words that have it, since a .vec file holds no n-grams and fastText
    cannot carry them from one training to the next. One that no word has gets a fixed random vector, so
    with no model at all posts are alike as far as their words are spelt alike.
    """

    def __init__(self, model: Words) -> None:
        self._rows = {word: row for row, word in enumerate(model.words)}
        self._vectors = model.vectors.astype(np.float32)
        buckets, words = grams_of(model.words)
        used, owners = np.unique(buckets, return_inverse=True)
        self._grams = _random_grams(self._vectors.shape[1]).copy()
        self._grams[used] = _unit(average(self._vectors, words, owners, len(used)))

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """A unit vector for each."""
        rows = np.array([self._rows.get(word, -1) for word in words], np.int64)
        vectors = np.empty((len(words), self._grams.shape[1]), np.float32)
        vectors[rows >= 0] = self._vectors[rows[rows >= 0]]
        unknown = [word for word in words if word not in self._rows]
        vectors[rows < 0] = _unit(average(self._grams, *grams_of(unknown), len(unknown)))
        return vectors


@compiled
def average(vectors: np.ndarray, rows: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` owners, the mean of the vectors at those `rows` that it owns.

    A sparse product would do, but for a small round SciPy takes ten times as long to set one up.
    """
    means, sizes = np.zeros((count, vectors.shape[1]), np.float32), np.zeros(count, np.int64)
    for owner in owners:
        sizes[owner] += 1
    for i in range(len(rows)):
        mean, vector, share = means[owners[i]], vectors[rows[i]], np.float32(1 / sizes[owners[i]])
        for axis in range(len(mean)):
            mean[axis] += share * vector[axis]
    return means


def as_word(term: str) -> str:
    """A term as one word of fastText's. Only a `#topic#` can hold a space."""
    return "_".join(term[:MAX_WORD_LENGTH].replace("\0", " ").split())


def as_lines(texts: Sequence[str]) -> list[str]:
    """Texts as fastText is to read them."""
    return [" ".join(map(as_word, terms)) for terms in spell_terms(texts)]


def grams_of(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """For every n-gram of these words: its bucket, and the index of its word."""
    return _hash_grams(*join([f"<{word}>" for word in words]))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-6))


@cache
def _random_grams(dimensions: int) -> np.ndarray:
    # NumPy promises that this generator's numbers never change between releases.
    return _unit(np.random.RandomState(0).uniform(-1, 1, (GRAM_BUCKETS, dimensions)).astype(np.float32))


@compiled
def _hash_grams(code_points: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    buckets = np.empty(len(code_points) * (MAX_GRAM - MIN_GRAM + 1), np.int64)
    owners, count = np.empty_like(buckets), 0
    for word in range(len(words) - 1):
        for length in range(MIN_GRAM, MAX_GRAM + 1):
            for start in range(words[word], words[word + 1] - length + 1):
                buckets[count] = hash_span(code_points, start, start + length) % np.uint64(GRAM_BUCKETS)
                owners[count] = word
                count += 1
    return buckets[:count], owners[:count]
