"""Labels a group of posts, by logistic regression over its features."""

import math

import msgspec
import numpy as np

from ..fitted import read_part
from ..settings import Settings
from ..text.lexicon import look_up
from ..topics.settings import NO_EVENT
from .features import KINDS, Features, features
from .summary import GroupSummary

GROUPS_PART = "groups"

# The scale of each kind of feature, which sets how freely its weights grow.
SHAPE_SCALE = 0.1
MEANING_SCALE = 0.7
TOKEN_SCALES = (2.0, 1.0, 1.0, 1.0)
"""In the order of `KINDS`."""
MAX_Z_SCORE = 4.0
"""A group may be far larger than any that was labelled."""


class Scaling(msgspec.Struct):
    """What the training groups were like."""

    shape_mean: np.ndarray
    shape_spread: np.ndarray
    tokens: np.ndarray
    rarity: np.ndarray

    def row(self, group: Features) -> tuple[np.ndarray, np.ndarray]:
        """The columns that the group fills, and their values: z-scores, its meaning, then TF-IDF."""
        z_scores = ((group.shape - self.shape_mean) / self.shape_spread).clip(-MAX_Z_SCORE, MAX_Z_SCORE)
        dense = np.concatenate([SHAPE_SCALE * z_scores, MEANING_SCALE * group.meaning])
        known, rows = look_up(self.tokens, group.tokens)
        values = (1 + np.log(group.counts[known])) * self.rarity[rows]
        kinds = np.split(values, np.searchsorted(group.tokens[known], KINDS[1:]))
        for part, scale in zip(kinds, TOKEN_SCALES, strict=True):
            part *= scale / max(float(part @ part), 1) ** 0.5
        return np.concatenate([np.arange(len(dense)), len(dense) + rows]), np.concatenate([dense, values])


class GroupClassifier(msgspec.Struct):
    """One model tells events from the rest, and another names them. A single one misses more events."""

    labels: list[str]
    """Those of events."""
    scaling: Scaling
    weights: np.ndarray
    """A row for each feature, and columns for the log odds of an event and then for each label."""
    intercepts: np.ndarray

    def __call__(self, summary: GroupSummary) -> tuple[str, float]:
        """The label, and the probability of an event. The label is `no_event` if that is under a half."""
        return self.judge(features(summary))

    def judge(self, group: Features) -> tuple[str, float]:
        columns, values = self.scaling.row(group)
        scores = values @ self.weights[columns] + self.intercepts
        probability = (1 + math.tanh(scores[0] / 2)) / 2
        return self.labels[scores[1:].argmax()] if probability >= 0.5 else NO_EVENT, probability


def load_group_classifier(settings: Settings) -> GroupClassifier | None:
    return read_part(settings.model, GROUPS_PART, GroupClassifier)
