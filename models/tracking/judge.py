"""What is said of a cluster as a whole: its category, its confidence, and the checks behind that."""

import msgspec
import numpy as np

from ..event import Check
from ..power_law.clauset import check_power_law
from ..rhythm import HOUR_MS
from ..settings import Settings
from ..stage import STEP_MS
from ..text.categories import Categories
from ..topics.settings import NO_CATEGORY
from .cluster import Cluster

POWER_LAW_POSTS = 16
"""A cluster's timing is tested at this size, and again whenever it has doubled."""
POWER_LAW_MS = 6 * HOUR_MS


class Verdict(msgspec.Struct):
    category: str
    confidence: float
    evidence: dict[str, Check]
    private: bool
    unconfirmed: bool


class Judge:
    def __init__(self, settings: Settings) -> None:
        self._events = settings.events
        self._is_default = settings.method == "default"
        self._categories = Categories(settings.categories)

    def category(self, cluster: Cluster) -> str:
        return self._categories.categorise(cluster.vector)

    def is_event(self, cluster: Cluster) -> bool:
        if cluster.vouched:
            return True
        enough_authors = len(cluster.authors) >= self._events.min_authors
        return enough_authors and cluster.confidence() >= self._events.min_confidence

    def verdict(self, cluster: Cluster, earlier: Verdict | None = None) -> Verdict:
        if self._is_default:
            self._test_timing(cluster)
        category, confidence, evidence = self.category(cluster), cluster.confidence(), cluster.evidence
        # One more guest's post must not publish a wedding. A fire at the wedding does.
        if earlier and earlier.private and category == NO_CATEGORY:
            category = earlier.category
        trusted = "trusted_account" in evidence
        unconfirmed = trusted and len(cluster.authors) < self._events.min_authors
        private = self._categories.is_private(category) and not trusted
        return Verdict(category, round(confidence, 3), dict(sorted(evidence.items())), private, unconfirmed)

    def _test_timing(self, cluster: Cluster) -> None:
        """It is evidence for a reader, and has no weight: no verdict was measured to favour true events."""
        cluster.evidence.setdefault("power_law", Check("abstain", {}))
        if len(cluster.numbers) >= max(POWER_LAW_POSTS, 2 * cluster.timed_posts):
            cluster.timed_posts = len(cluster.numbers)
            times_ms = np.repeat(np.array(list(cluster.steps)) * STEP_MS, list(cluster.steps.values()))
            cluster.evidence["power_law"] = check_power_law(
                times_ms[times_ms > cluster.end_ms - POWER_LAW_MS]
            )
