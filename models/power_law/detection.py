"""One round of the paper's Algorithm 1: cluster, test at all levels, verify twice, prune, merge.

It runs once both verification windows are over. Each gate looks only at the posts that the paper gives it,
and a candidate must pass them all, so their order is free: the cheapest goes first.
"""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..batch import Batch
from ..candidates import Finding
from ..checks import judged
from ..event import Check
from ..hashing import bounds_of
from ..settings import Settings
from ..stage import STEP_MS
from .birch import search_threshold
from .clauset import SIGNIFICANCE, check_power_law
from .embedding import Embedding
from .keywords import WindowTerms
from .pruning import may_pass, prune
from .quadtree import Group, groups_at_all_levels, nodes

VERIFICATION_MS = 5 * STEP_MS
VERIFICATIONS = 2
DELAY_MS = VERIFICATIONS * VERIFICATION_MS
"""From the end of a query window to its findings."""


class Candidate(NamedTuple):
    group: Group
    kept: np.ndarray
    tagged: np.ndarray
    pruning: Check
    power_law: Check
    matches: tuple[float, ...] = ()
    """The share of posts in common with its match, in each verification so far."""


class Round:
    """`window` holds the sliding windows, which end at `query_end_ms`, and the verification windows."""

    def __init__(self, window: Batch, terms: WindowTerms, query_end_ms: int, settings: Settings) -> None:
        self._posts, self._query_end_ms = window.posts, query_end_ms
        self._settings, self._min_authors = settings.power_law, settings.events.min_authors
        self._terms, self._is_telling = terms, np.array(list(map(bool, terms.telling_tags)))
        self.counts: Counter[str] = Counter()

    def findings(self, embedding: Callable[[], Embedding]) -> list[Finding]:
        if len(np.unique(self._posts["author"][self._is_telling])) < self._min_authors:
            return []
        vectors = self._terms.vectors(embedding())
        groups = self._groups(vectors.keywords, self._query_end_ms)
        candidates = [candidate for group in groups if (candidate := self._candidate(group))]
        self.counts.update(groups=len(groups), candidates=len(candidates))
        for number in range(1, VERIFICATIONS + 1):
            if candidates:
                others = self._groups(vectors.texts, self._query_end_ms + number * VERIFICATION_MS)
                candidates = verify(candidates, others, lambda group: self._stands(self._test(group)))
        merged = merge_levels(candidates)
        self.counts.update(verified=len(candidates), findings=len(merged))
        return [_finding(candidate, self._query_end_ms + DELAY_MS) for candidate in merged]

    def _groups(self, vectors: np.ndarray, end_ms: int) -> list[Group]:
        """Clusters the posts before this time once, at the root, and cuts the clusters along the quadtree."""
        settings = self._settings
        posts = self._posts[: np.searchsorted(self._posts["time_ms"], end_ms)]
        embedded = np.flatnonzero(vectors[: len(posts)].any(axis=1))
        if len(embedded) < settings.min_posts:
            return []
        labels = np.full(len(posts), -1)
        labels[embedded] = search_threshold(vectors[embedded])[0]
        tree = nodes(posts["x"].copy(), posts["y"].copy(), settings.node_posts, settings.max_depth)
        return groups_at_all_levels(tree, labels, settings.min_posts)

    def _candidate(self, group: Group) -> Candidate | None:
        has_tags, tags = self._terms.has_tags[group.posts], self._terms.telling_tags
        if not may_pass(has_tags, self._is_telling[group.posts]):
            return None
        pruned = prune(has_tags.tolist(), [tags[i] for i in group.posts.tolist()])
        pruning, tagged = pruned.check(), group.posts[pruned.tagged]
        if pruning.verdict == "fail" or len(np.unique(self._posts["author"][tagged])) < self._min_authors:
            return None
        self.counts["past_pruning"] += 1
        power_law = self._test(group)
        if not self._stands(power_law):
            return None
        return Candidate(group, group.posts[pruned.kept], tagged, pruning, power_law)

    def _test(self, group: Group) -> Check:
        return check_power_law(self._posts["time_ms"][group.posts])

    def _stands(self, check: Check) -> bool:
        if check.verdict != "abstain":
            return check.verdict == "pass"
        if self._settings.on_abstain == "p_value":
            return check.figures.get("p_value", 0) >= SIGNIFICANCE
        return self._settings.on_abstain == "pass"


def verify(
    candidates: list[Candidate], groups: list[Group], stands: Callable[[Group], bool]
) -> list[Candidate]:
    """The candidates that share over half the posts, of either, with a group whose power law stands."""
    if not groups:
        return []
    members = _membership([each.group for each in candidates] + groups)
    shared = (members[: len(candidates)] @ members[len(candidates) :].T).tocsr()
    sizes = np.array([len(group.posts) for group in groups])
    verified = []
    for candidate, (first, end) in zip(candidates, pairwise(shared.indptr), strict=True):
        others = shared.indices[first:end]
        shares = shared.data[first:end] / np.maximum(sizes[others], len(candidate.group.posts))
        close = shares > 0.5
        for share, other in sorted(zip(shares[close].tolist(), others[close], strict=True), reverse=True):
            if stands(groups[other]):
                verified.append(candidate._replace(matches=(*candidate.matches, share)))
                break
    return verified


def _membership(groups: list[Group]) -> csr_array:
    posts = np.concatenate([group.posts for group in groups])
    return csr_array((np.ones(len(posts)), posts, bounds_of(np.array([len(each.posts) for each in groups]))))


def merge_levels(candidates: list[Candidate]) -> list[Candidate]:
    """A candidate and those inside it are one event, which is placed as closely as it can be.

    The smallest that holds most of the outer one's tagged posts stands for all. Outer ones come first.
    """
    outer_of: dict[int, int] = {}
    chosen: dict[int, Candidate] = {}
    for index, candidate in enumerate(candidates):
        outer = outer_of.get(int(candidate.group.posts[0]))
        if outer is None:
            outer_of.update(dict.fromkeys(candidate.group.posts.tolist(), index))
            chosen[index] = candidate
        elif np.isin(candidates[outer].tagged, candidate.group.posts).mean() > 0.5:
            chosen[outer] = candidate
    return list(chosen.values())


def _finding(candidate: Candidate, step_ms: int) -> Finding:
    first, second = candidate.matches
    power_law = candidate.power_law
    evidence = {
        "power_law": Check(power_law.verdict, power_law.figures | {"level": float(candidate.group.level)}),
        "verification": judged(True, first_shared=first, second_shared=second),
        "pruning": candidate.pruning,
    }
    confidence = (first + second + candidate.pruning.figures["tagged_share"]) / 3
    return Finding(step_ms, candidate.kept.tolist(), confidence, evidence)
