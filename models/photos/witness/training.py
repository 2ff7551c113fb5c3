"""From labelled photos to a witness model: a linear SVM on visual words or on embeddings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.svm import SVC

from ..duplicates import MIN_LIKENESS, likeness
from .model import WitnessModel, feature_id
from .vocabulary import WORDS, histograms, learn_vocabulary

ERROR_COST = 10.0
"""The SVM's C. Both kinds of feature have unit length."""
KINSHIP_SHARE = 0.25
"""An SVM only guesses about a photo that is unlike all of its examples. So a witness account's embedding
also needs this share of the examples' usual cosine with their mean."""
NO_VOCABULARY = np.empty((0, 0), np.float32)


@dataclass(frozen=True)
class Examples:
    """Labelled photos, no two of them near-duplicates."""

    photos: Sequence[np.ndarray]
    """Each one's descriptors, or its embedding."""
    witness: np.ndarray

    @property
    def uses_words(self) -> bool:
        return self.photos[0].ndim == 2

    def take(self, rows: Iterable[int]) -> "Examples":
        rows = list(rows)
        return Examples([self.photos[row] for row in rows], self.witness[rows])


def sift(fingerprints: Sequence[bytes], witness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which photos repeat an earlier one, and which have near-duplicates under both labels.

    A chain of near-duplicates counts as one photo, so that no part of it can be tested on another.
    """
    identical = np.unique(np.array(fingerprints, object), return_inverse=True)[1]
    alike = (likeness(fingerprints) >= MIN_LIKENESS) | (identical[:, None] == identical)
    _, group = connected_components(alike, directed=False)
    disputed = np.isin(group, group[witness]) & np.isin(group, group[~witness])
    repeats = ~disputed
    repeats[np.unique(group, return_index=True)[1]] = False
    return repeats, disputed


def train(examples: Examples, words: int = WORDS, seed: int = 0) -> WitnessModel:
    vocabulary = vocabulary_for(examples, words, seed)
    return fit_planes(rows_of(examples, vocabulary), examples.witness, vocabulary)


def vocabulary_for(examples: Examples, words: int, seed: int) -> np.ndarray:
    return learn_vocabulary(examples.photos, words, seed) if examples.uses_words else NO_VOCABULARY


def rows_of(examples: Examples, vocabulary: np.ndarray) -> np.ndarray:
    return histograms(examples.photos, vocabulary) if examples.uses_words else np.array(examples.photos)


def fit_planes(rows: np.ndarray, witness: np.ndarray, vocabulary: np.ndarray) -> WitnessModel:
    """Visual words get the paper's plain SVM. Embeddings get class weights, and a plane for kinship."""
    uses_words = len(vocabulary) > 0
    svm = SVC(kernel="linear", C=ERROR_COST, class_weight=None if uses_words else "balanced")
    svm.fit(rows, witness)
    planes, intercepts = [np.asarray(svm.coef_)[0]], [svm.intercept_[0]]
    if not uses_words:
        mean = rows[witness].mean(axis=0)
        planes.append(mean / (KINSHIP_SHARE * (mean @ mean)))
        intercepts.append(-1)
    return WitnessModel(
        feature_id(uses_words), vocabulary, np.array(planes, np.float32), np.array(intercepts, np.float32)
    )
