"""Trains the student on what the full models say of some posts."""

import numpy as np
from scipy.sparse import csr_matrix

from ..batch import Batch
from ..regression import softmax_regression
from ..text.lexicon import common
from .members import Members, majority
from .student import BUCKET_BITS, SKETCH_DIMENSIONS, Student, Vocabulary, exact_product, read_grams, signs

MAX_GRAMS = 100_000
MIN_GRAM_POSTS = 2
RIDGE_PENALTY = 0.6
RIDGE_STEPS = 12
FOLDS = 5
HEAD_INVERSE_PENALTY = 0.1
MIN_SPREAD = 0.01
"""Scaling up a sign that hardly varies would magnify its rounding."""
CLASS_TOLERANCE = 2.0
"""Disagreement within one class may be this many times the disagreement over all posts."""


def distil(batch: Batch, members: Members, category_count: int, typical: np.ndarray) -> tuple[Student, float]:
    """From the posts that the members were fitted on: the student, and the log odds that make an event.

    The second is chosen on the posts that are marked as typical of the stream.
    """
    count, grams = len(batch), read_grams(batch)
    buckets, posts = common(grams.indices, MIN_GRAM_POSTS, MAX_GRAMS)
    columns = np.full(1 << BUCKET_BITS, -1, np.int32)
    columns[buckets] = np.arange(len(buckets))
    vocabulary = Vocabulary(columns, np.log((count + 1) / posts).astype(np.float32))
    inputs = vocabulary.inputs(batch, grams)

    vectors, votes = members.vectors[:count], members.votes[:, :count]
    bertopic, artm, sbert = votes
    basis = np.linalg.eigh(vectors.T @ vectors)[1][:, -SKETCH_DIMENSIONS:]
    targets = np.column_stack([vectors @ basis, bertopic, sbert, bertopic & sbert])
    means = targets.mean(axis=0)

    # The heads learn from guesses at unseen posts, which are far rougher than those at seen ones.
    guesses, folds, fits = np.empty_like(targets), np.arange(count) % FOLDS, []
    for fold in range(FOLDS):
        fits.append(ridge(inputs[folds != fold], targets[folds != fold] - means, RIDGE_STEPS))
        guesses[folds == fold] = inputs[folds == fold] @ fits[-1] + means
    anchors = [
        (member.vectors[member.is_event == side] @ basis).T
        for member in (members.descriptions, members.centres)
        for side in (True, False)
    ]
    read = signs(guesses, anchors, batch.posts["term_count"])
    either, both = (
        np.diff(_head(read, side.astype(int), 2)) for side in (bertopic | sbert, bertopic & sbert)
    )
    heads = np.hstack([either, both, _head(read, members.categories[:count], category_count)])

    log_odds = np.where(artm, *exact_product(read, heads[:, :2]).T)
    student = Student(vocabulary, np.mean(fits, axis=0), means, anchors, heads)
    return student, choose_threshold(log_odds[typical], majority(votes)[typical])


def ridge(inputs: csr_matrix, targets: np.ndarray, steps: int) -> np.ndarray:
    """Ridge regression by preconditioned conjugate gradients, on all the targets in one pass."""
    transposed, tiny = inputs.T.tocsr(), np.finfo(np.float32).tiny
    scale = 1 / (RIDGE_PENALTY + np.asarray(transposed.power(2).sum(axis=1)))
    residual = transposed @ targets
    weights, direction = np.zeros_like(residual), scale * residual
    size = (residual * direction).sum(axis=0)
    for _ in range(steps):
        image = transposed @ (inputs @ direction) + RIDGE_PENALTY * direction
        step = size / ((direction * image).sum(axis=0) + tiny)
        weights += step * direction
        residual -= step * image
        scaled = scale * residual
        size, before = (residual * scaled).sum(axis=0), size
        direction = scaled + size / (before + tiny) * direction
    return weights


def choose_threshold(log_odds: np.ndarray, is_event: np.ndarray) -> float:
    """The cut that keeps both classes. Events are few, and the most accurate cut would lose half of them."""
    cuts = np.unique(log_odds)
    cuts = np.append(cuts[0], (cuts[1:] + cuts[:-1]) / 2)
    events, noise = np.sort(log_odds[is_event]), np.sort(log_odds[~is_event])
    lost, passed = np.searchsorted(events, cuts), len(noise) - np.searchsorted(noise, cuts)
    in_a_class = np.maximum(lost / len(events), passed / len(noise))
    return float(cuts[np.maximum(in_a_class, CLASS_TOLERANCE * (lost + passed) / len(log_odds)).argmin()])


def _head(read: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """Softmax weights, with a column for each class. The last sign is the constant."""
    mean, spread = read[:, :-1].mean(axis=0), np.maximum(read[:, :-1].std(axis=0), MIN_SPREAD)
    weights = softmax_regression((read[:, :-1] - mean) / spread, classes, count, HEAD_INVERSE_PENALTY)
    weights[:-1] /= spread[:, None]
    weights[-1] -= mean @ weights[:-1]
    return weights
