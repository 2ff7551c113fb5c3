"""What is said of a cluster as a whole: its category, its confidence, and the checks behind that."""

from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import logit

from ..checks import judged
from ..event import Check, with_log_odds
from ..groups.classifier import load_group_classifier
from ..groups.summary import GroupSummary
from ..power_law.clauset import check_power_law
from ..rhythm import HOUR_MS
from ..settings import Settings
from ..stage import STEP_MS
from ..text.categories import Categories
from ..topics.settings import NO_CATEGORY, NO_EVENT
from .cluster import Cluster

POWER_LAW_POSTS = 16
"""A cluster's timing is tested at this size, and again whenever it has doubled."""
POWER_LAW_MS = 6 * HOUR_MS
CLASSIFIER_WEIGHT = 0.5
"""How much of a trained classifier's log-odds is added to those of the links."""
MAX_LOG_ODDS = 6.0
CACHED_CATEGORIES = 1024


class Verdict(msgspec.Struct):
    category: str
    confidence: float
    evidence: dict[str, Check]
    private: bool
    unconfirmed: bool


class _Classified(NamedTuple):
    label: str
    confidence: float
    checks: dict[str, Check]


class Judge:
    def __init__(self, settings: Settings) -> None:
        self._events = settings.events
        self._is_default = settings.method == "default"
        self._categories = Categories(settings.categories)
        # A new cluster is compared with every open event.
        self._category_of = lru_cache(CACHED_CATEGORIES)(
            lambda vector: self._categories.categorise(np.frombuffer(vector, np.int64))
        )
        self._classifier = load_group_classifier(settings)

    def new_summary(self) -> GroupSummary | None:
        return GroupSummary() if self._classifier else None

    def category(self, cluster: Cluster) -> str:
        """By zero-shot, whatever labels a classifier has."""
        return self._category_of(cluster.vector.tobytes())

    def is_event(self, cluster: Cluster) -> bool:
        if cluster.vouched:
            return True
        enough_authors = len(cluster.authors) >= self._events.min_authors
        return enough_authors and self._classify(cluster).confidence >= self._events.min_confidence

    def verdict(self, cluster: Cluster, earlier: Verdict | None = None) -> Verdict:
        if self._is_default:
            self._test_timing(cluster)
        category, (label, confidence, checks) = self.category(cluster), self._classify(cluster)
        # One more guest's post must not publish a wedding. A fire at the wedding does.
        if earlier and earlier.private and category == NO_CATEGORY:
            category = earlier.category
        if label not in (NO_EVENT, NO_CATEGORY) and not self._categories.is_private(category):
            category = label
        trusted = "trusted_account" in cluster.evidence
        return Verdict(
            category,
            round(confidence, 3),
            dict(sorted((cluster.evidence | checks).items())),
            private=self._categories.is_private(category) and not trusted,
            unconfirmed=trusted and len(cluster.authors) < self._events.min_authors,
        )

    def _classify(self, cluster: Cluster) -> _Classified:
        if not (self._classifier and cluster.summary):
            return _Classified(NO_CATEGORY, cluster.confidence(), {})
        label, probability = self._classifier(cluster.summary)
        log_odds = float(np.clip(logit(probability), -MAX_LOG_ODDS, MAX_LOG_ODDS))
        confidence = with_log_odds(cluster.confidence(), CLASSIFIER_WEIGHT * log_odds)
        return _Classified(
            label, confidence, {"classifier": judged(label != NO_EVENT, probability=probability)}
        )

    def _test_timing(self, cluster: Cluster) -> None:
        """It is evidence for a reader, and has no weight: no verdict was measured to favour true events."""
        cluster.evidence.setdefault("power_law", Check("abstain", {}))
        if len(cluster.numbers) >= max(POWER_LAW_POSTS, 2 * cluster.timed_posts):
            cluster.timed_posts = len(cluster.numbers)
            times_ms = np.repeat(np.array(list(cluster.steps)) * STEP_MS, list(cluster.steps.values()))
            cluster.evidence["power_law"] = check_power_law(
                times_ms[times_ms > cluster.end_ms - POWER_LAW_MS]
            )
