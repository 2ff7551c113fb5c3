"""What is said of a cluster as a whole: its category, its confidence, and the checks behind that."""

from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import logit

from ..cells.bursts import HAZARD_MEANING
from ..checks import judged
from ..event import Check, with_log_odds
from ..groups.classifier import load_group_classifier
from ..groups.summary import GroupSummary
from ..power_law.clauset import check_power_law
from ..settings import Settings
from ..stage import STEP_MS
from ..text.categories import Categories
from ..text.embedding import embed
from ..text.terms import tokenise
from ..topics.settings import NO_CATEGORY, NO_EVENT
from ..units import HOUR_MS
from .cluster import LEADING_TERMS, Cluster
from .confidence import confidence
from .members import Member

POWER_LAW_POSTS = 16
"""A cluster's timing is tested at this size, and again whenever it has doubled."""
POWER_LAW_MS = 6 * HOUR_MS
CLASSIFIER_WEIGHT = 0.5
"""How much of a trained classifier's log-odds is added to those of the links."""
MAX_LOG_ODDS = 6.0
CACHED_CATEGORIES = 1024
SURE_CONFINED_LINKS = 20
"""News makes a few confined links by chance. A vast event makes few too, once it is the crowd."""
LASTING_MS = 5 * HOUR_MS
"""A subject that still fills the stream after this long is no passing news."""
NAMED_SHARE = 0.75
"""A term in this share of a burst's posts is the name of its subject."""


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

    def post_category(self, member: Member) -> str:
        return self._category_of(member.meaning().tobytes())

    def is_event(self, cluster: Cluster) -> bool:
        if cluster.vouched:
            return True
        if cluster.confined_links < min(cluster.spread_links, SURE_CONFINED_LINKS) and not self._is_here(
            cluster
        ):
            return False
        enough_authors = len(cluster.authors) >= self._events.min_authors
        return enough_authors and self._classify(cluster).confidence >= self._events.min_confidence

    def verdict(self, cluster: Cluster, earlier: Verdict | None = None) -> Verdict:
        if self._is_default:
            self._test_timing(cluster)
        category, (label, probability, checks) = self.category(cluster), self._classify(cluster)
        # One more guest's post must not publish a wedding. A fire at the wedding does.
        if earlier and earlier.private and category == NO_CATEGORY:
            category = earlier.category
        if label not in (NO_EVENT, NO_CATEGORY) and not self._categories.is_private(category):
            category = label
        trusted = "trusted_account" in cluster.evidence
        return Verdict(
            category,
            round(probability, 3),
            dict(sorted((cluster.evidence | checks).items())),
            private=self._categories.is_private(category) and not trusted,
            unconfirmed=trusted and len(cluster.authors) < self._events.min_authors,
        )

    def _is_here(self, cluster: Cluster) -> bool:
        """Whether talk that is spread like the crowd is of the place itself, rather than of the news.

        News names its subject in every post, and fades within hours. People in a storm say "storm".
        """
        if cluster.takeover_ms - cluster.founded_ms >= LASTING_MS:
            return True
        if not cluster.takeover_ms:
            return False
        common = [term for term in cluster.subject(LEADING_TERMS) if cluster.share_with(term) >= NAMED_SHARE]
        return not common or self._categories.read_meaning(embed(tokenise(common)))[1].max() >= HAZARD_MEANING

    def _classify(self, cluster: Cluster) -> _Classified:
        own = confidence(cluster)
        if not (self._classifier and cluster.summary):
            return _Classified(NO_CATEGORY, own, {})
        label, probability = self._classifier(cluster.summary)
        log_odds = float(np.clip(logit(probability), -MAX_LOG_ODDS, MAX_LOG_ODDS))
        check = judged(label != NO_EVENT, probability=probability)
        return _Classified(label, with_log_odds(own, CLASSIFIER_WEIGHT * log_odds), {"classifier": check})

    def _test_timing(self, cluster: Cluster) -> None:
        """It is evidence for a reader, and has no weight: no verdict was measured to favour true events."""
        cluster.evidence.setdefault("power_law", Check("abstain", {}))
        if len(cluster.numbers) >= max(POWER_LAW_POSTS, 2 * cluster.timed_posts):
            cluster.timed_posts = len(cluster.numbers)
            times_ms = np.repeat(np.array(list(cluster.steps)) * STEP_MS, list(cluster.steps.values()))
            cluster.evidence["power_law"] = check_power_law(
                times_ms[times_ms > cluster.end_ms - POWER_LAW_MS]
            )
