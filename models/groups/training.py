"""Trains the classifier of groups, and measures it on dates that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from ..errors import InputError
from ..hashing import bounds_of
from ..post import Post
from ..regression import softmax_regression
from ..text.lexicon import common
from ..topics.settings import NO_EVENT
from ..units import DAY_MS
from .classifier import GroupClassifier, Scaling
from .features import Features, features
from .summary import summarise

MAX_LABELS = 64
MAX_TOKENS = 50_000
MIN_TOKEN_GROUPS = 2
MIN_SHAPE_SPREAD = 0.05
"""A figure that hardly varied in training must not outweigh all others when it does."""
INVERSE_PENALTY = 30.0


class Example(NamedTuple):
    features: Features
    label: str
    day: int
    """Of its first post, in UTC."""

    @staticmethod
    def of(posts: Sequence[Post], label: str) -> "Example":
        return Example(features(summarise(posts)), label, min(post.time_ms for post in posts) // DAY_MS)


def train(examples: Sequence[Example]) -> GroupClassifier:
    labels = sorted({example.label for example in examples})
    if len(labels) < 2:
        found = f"every group is labelled {labels[0]}" if labels else "there is no labelled group"
        raise InputError(f"{found}: training needs at least two labels, such as an event's and {NO_EVENT}")
    if len(labels) > MAX_LABELS:
        raise InputError(f"the groups have {len(labels):,} different labels, and the limit is {MAX_LABELS}")
    groups = [example.features for example in examples]
    shapes = np.array([group.shape for group in groups])
    tokens, counts = common(np.concatenate([group.tokens for group in groups]), MIN_TOKEN_GROUPS, MAX_TOKENS)
    rarity = 1 + np.log((1 + len(groups)) / (1 + counts))
    scaling = Scaling(shapes.mean(axis=0), np.maximum(shapes.std(axis=0), MIN_SHAPE_SPREAD), tokens, rarity)

    columns, values = zip(*map(scaling.row, groups), strict=True)
    bounds = bounds_of(np.array([len(each) for each in columns]))
    matrix = csr_matrix((np.concatenate(values), np.concatenate(columns), bounds))
    is_event = np.array([example.label != NO_EVENT for example in examples])
    events = [label for label in labels if label != NO_EVENT]
    kinds = np.array([events.index(example.label) for example in examples if example.label != NO_EVENT])
    whether = softmax_regression(matrix, is_event.astype(int), 2, INVERSE_PENALTY)
    which = softmax_regression(matrix[is_event], kinds, len(events), INVERSE_PENALTY)
    weights = np.hstack([np.diff(whether), which]).astype(np.float32)
    return GroupClassifier(events, scaling, weights[:-1], weights[-1])


def cross_validate(examples: Sequence[Example], folds: int) -> list[str] | None:
    """Each group's label by a model trained without its run of dates. None if the dates do not allow it."""
    days = np.array([example.day for example in examples])
    found = [""] * len(examples)
    for held_days in np.array_split(np.unique(days), min(folds, len(set(days)))):
        held = np.isin(days, held_days)
        rest = [examples[number] for number in np.flatnonzero(~held)]
        if len({example.label for example in rest}) < 2:
            return None
        classifier = train(rest)
        for number in np.flatnonzero(held):
            found[number], _ = classifier.judge(examples[number].features)
    return found


def score(true: Sequence[str], found: Sequence[str]) -> tuple[float, float]:
    """Accuracy over all the labels, and F1 for event against no event."""
    is_event, called_event = np.array(true) != NO_EVENT, np.array(found) != NO_EVENT
    f1 = 2 * (is_event & called_event).sum() / max(is_event.sum() + called_event.sum(), 1)
    return float(np.mean(np.array(true) == np.array(found))), float(f1)
