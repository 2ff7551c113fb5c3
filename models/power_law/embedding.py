"""Word vectors as plain data, and the vectors of posts that are averaged from them."""

from collections.abc import Sequence
from functools import cache

import msgspec
import numpy as np
from scipy.sparse import csr_array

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
        sums = grams_of(model.words).T @ self._vectors
        self._grams = np.where(sums.any(axis=1)[:, None], _unit(sums), _random_grams(sums.shape[1]))

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """A unit vector for each."""
        rows = np.array([self._rows.get(word, -1) for word in words], np.int64)
        vectors = np.empty((len(words), self._grams.shape[1]), np.float32)
        vectors[rows >= 0] = self._vectors[rows[rows >= 0]]
        vectors[rows < 0] = _unit(grams_of([word for word in words if word not in self._rows]) @ self._grams)
        return vectors


def average(vectors: np.ndarray, rows: np.ndarray, owners: np.ndarray, posts: int) -> np.ndarray:
    """For each post, the mean of the vectors at those `rows` that it owns."""
    shares = (1 / np.bincount(owners)[owners]).astype(np.float32)
    return csr_array((shares, (owners, rows)), shape=(posts, len(vectors))) @ vectors


def as_word(term: str) -> str:
    """A term as one word of fastText's. Only a `#topic#` can hold a space."""
    return "_".join(term[:MAX_WORD_LENGTH].replace("\0", " ").split())


def as_lines(texts: Sequence[str]) -> list[str]:
    """Texts as fastText is to read them."""
    return [" ".join(map(as_word, terms)) for terms in spell_terms(texts)]


def grams_of(words: Sequence[str]) -> csr_array:
    """A row for each word, with an entry in the bucket of each of its n-grams."""
    buckets, bounds = _hash_grams(*join([f"<{word}>" for word in words]))
    return csr_array((np.ones(len(buckets), np.float32), buckets, bounds), shape=(len(words), GRAM_BUCKETS))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-6))


@cache
def _random_grams(dimensions: int) -> np.ndarray:
    # NumPy promises that this generator's numbers never change between releases.
    return _unit(np.random.RandomState(0).uniform(-1, 1, (GRAM_BUCKETS, dimensions)).astype(np.float32))


@compiled
def _hash_grams(code_points: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    buckets = np.empty(len(code_points) * (MAX_GRAM - MIN_GRAM + 1), np.int64)
    bounds, count = np.zeros(len(words), np.int64), 0
    for word in range(len(words) - 1):
        for length in range(MIN_GRAM, MAX_GRAM + 1):
            for start in range(words[word], words[word + 1] - length + 1):
                buckets[count] = hash_span(code_points, start, start + length) % np.uint64(GRAM_BUCKETS)
                count += 1
        bounds[word + 1] = count
    return buckets[:count], bounds
