"""The fast stand-in for the two members that need the transformer.

A linear map takes a post's static vector, terms and runs of characters to a sketch of its sentence
vector. Small logistic models read the members' votes and the post's category from the sketch.

No result depends on the batch: a sparse product adds up each row on its own, and dense ones are exact.
"""

import msgspec
import numpy as np
from scipy.sparse import csr_matrix, hstack

from ..batch import Batch
from ..hashing import join
from ..text.embedding import VECTOR_LENGTH
from .sentences import plain

READ_CHARACTERS = 280
GRAM_LENGTHS = (1, 3, 5)
BUCKET_BITS = 20
SKETCH_DIMENSIONS = 64
GRID = 2.0**14
"""Dense products round their factors to this fraction, so that their sums are exact in float64."""

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Vocabulary(msgspec.Struct):
    columns: np.ndarray
    """For each bucket, its column, or -1."""
    rarity: np.ndarray

    def inputs(self, batch: Batch, grams: csr_matrix) -> csr_matrix:
        """A row for each post: its static vector, then its grams by TF-IDF."""
        columns = self.columns[grams.indices]
        known = np.flatnonzero(columns >= 0)
        columns, bounds = columns[known], np.searchsorted(known, grams.indptr)
        values, posts = self.rarity[columns], np.arange(len(batch)).repeat(np.diff(bounds))
        values /= np.sqrt(np.bincount(posts, values**2, len(batch)))[posts]
        weighted = csr_matrix((values, columns, bounds), (len(batch), len(self.rarity)))
        return csr_matrix(hstack([csr_matrix(batch.posts["vector"] / np.float32(VECTOR_LENGTH)), weighted]))


class Student(msgspec.Struct):
    vocabulary: Vocabulary
    weights: np.ndarray
    means: np.ndarray
    """With `weights`, they give the sketch, and then a first guess at some votes."""
    anchors: list[np.ndarray]
    """In the sketch's space: the descriptions of events and of noise, then the centres of such topics."""
    heads: np.ndarray
    """From `signs` to the log odds that either member votes event, that both do, and of each category."""

    def __call__(self, batch: Batch) -> np.ndarray:
        guesses = self.vocabulary.inputs(batch, read_grams(batch)) @ self.weights + self.means
        return exact_product(signs(guesses, self.anchors, batch.posts["term_count"]), self.heads)


def read_grams(batch: Batch) -> csr_matrix:
    """A row for each post, which has an entry in the bucket of each term and run of characters."""
    texts = [f" {plain(post.text)[:READ_CHARACTERS].casefold()} " for post in batch.originals()]
    code_points, bounds = join(texts)
    numbers = np.arange(len(batch), dtype=np.int32)
    owners, rolling = numbers.repeat(np.diff(bounds)), np.zeros(len(code_points) + 1, np.uint64)
    posts, hashes = [numbers.repeat(batch.posts["term_count"])], [batch.terms["hash"]]
    for length in range(1, max(GRAM_LENGTHS) + 1):
        rolling = (rolling[:-1] + code_points[length - 1 :]) * _MULTIPLIER
        if length in GRAM_LENGTHS:
            whole = owners[: len(rolling)] == owners[length - 1 :]
            posts.append(owners[length - 1 :][whole])
            hashes.append(rolling[whole])
    buckets = (np.concatenate(hashes) >> np.uint64(64 - BUCKET_BITS)).astype(np.int32)
    entries = np.ones(len(buckets), bool), (np.concatenate(posts), buckets)
    return csr_matrix(entries, (len(batch), 1 << BUCKET_BITS))


def signs(guesses: np.ndarray, anchors: list[np.ndarray], term_counts: np.ndarray) -> np.ndarray:
    """What the heads read: the guesses, and how much nearer the sketch is to events than to noise."""
    sketch = guesses[:, :SKETCH_DIMENSIONS]
    length = np.sqrt(exact_product(sketch**2, np.ones(SKETCH_DIMENSIONS)) + 1 / GRID)
    event, noise, event_topic, noise_topic = (
        exact_product(sketch, each).max(axis=1, initial=0) / length for each in anchors
    )
    margins = event - noise, event_topic - noise_topic
    terms = np.sqrt(term_counts)
    extremes = np.minimum(*margins), np.maximum(*margins)
    return np.column_stack([guesses, event, *margins, *extremes, length, terms, np.ones(len(guesses))])


def exact_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.rint(left * GRID, dtype=float) @ np.rint(right * GRID, dtype=float) / GRID**2
