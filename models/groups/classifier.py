"""Labels a group of posts, by logistic regression over its features."""

import msgspec
import numpy as np

from ..fitted import read_part
from ..settings import Settings
from ..text.lexicon import look_up
from ..topics.settings import NO_EVENT
from .features import SHARED, Features, features
from .summary import GroupSummary

GROUPS_PART = "groups"

# The scale of each kind of feature, which sets how freely its weights grow.
SHAPE_SCALE = 0.1
MEANING_SCALE = 1.5
TERMS_SCALE = 2.0
SHARED_TERMS_SCALE = 1.0


class Scaling(msgspec.Struct):
    """What the training groups were like."""

    shape_mean: np.ndarray
    shape_spread: np.ndarray
    tokens: np.ndarray
    rarity: np.ndarray

    def row(self, group: Features) -> tuple[np.ndarray, np.ndarray]:
        """The columns that the group fills, and their values: z-scores, its meaning, then TF-IDF."""
        dense = np.concatenate(
            [SHAPE_SCALE * (group.shape - self.shape_mean) / self.shape_spread, MEANING_SCALE * group.meaning]
        )
        known, rows = look_up(self.tokens, group.tokens)
        values = (1 + np.log(group.counts[known])) * self.rarity[rows]
        own, shared = np.split(values, [np.searchsorted(group.tokens[known], SHARED)])
        for part, scale in (own, TERMS_SCALE), (shared, SHARED_TERMS_SCALE):
            part *= scale / max(float(part @ part), 1) ** 0.5
        return np.concatenate([np.arange(len(dense)), len(dense) + rows]), np.concatenate([dense, values])


class GroupClassifier(msgspec.Struct):
    labels: list[str]
    scaling: Scaling
    weights: np.ndarray
    """A row for each feature, and a column for each label."""
    intercepts: np.ndarray

    def __call__(self, summary: GroupSummary) -> tuple[str, float]:
        """The label, and the probability of an event. The label is `no_event` if that is under a half."""
        return self.judge(features(summary))

    def judge(self, group: Features) -> tuple[str, float]:
        columns, values = self.scaling.row(group)
        scores = values @ self.weights[columns] + self.intercepts
        odds = np.exp(scores - scores.max())
        events = odds * [label != NO_EVENT for label in self.labels]
        probability = float(events.sum() / odds.sum())
        return self.labels[events.argmax()] if probability >= 0.5 else NO_EVENT, probability


def load_group_classifier(settings: Settings) -> GroupClassifier | None:
    return read_part(settings.model, GROUPS_PART, GroupClassifier)
