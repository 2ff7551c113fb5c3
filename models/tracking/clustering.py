"""Online single-link clustering of candidates, with guards against chaining and against duplicates."""

import math
from collections import Counter

from ..candidates import FOLLOW_UP
from .cluster import Cluster
from .members import Candidate, Link, Member

JOIN_PROBABILITY = 0.25
MERGE_PROBABILITY = 0.8
"""A link must be this strong to join two events that have both been reported."""

BURST_OVERLAP = 0.25
"""A burst belongs to an event that holds this share of its posts, or the other way round."""

SAME_SPOT_KM = 0.1
SAME_SUBJECT_KM = 2.0
SUBJECT_TERMS = 5
WIDE_SUBJECT_TERMS = 20
WIDE_SIMILARITY = 0.5


class Clustering:
    """Assigns posts to clusters. `changed` and `merges` collect what happened, for the caller to clear."""

    def __init__(self, clusters: dict[int, Cluster]) -> None:
        self.clusters = clusters
        self.founded = 0
        self.changed: dict[int, Cluster] = {}
        self.merges: list[tuple[Cluster, Cluster]] = []
        self._holder = {number: cluster for cluster in clusters.values() for number in cluster.numbers}

    def take(self, candidate: Candidate) -> None:
        if candidate.is_wide:
            self._take_burst(candidate)
        else:
            for link in candidate.links:
                self._take_link(candidate, link)

    def remove(self, cluster: Cluster) -> None:
        del self.clusters[cluster.key]
        for number in cluster.numbers:
            del self._holder[number]

    def merge(self, one: Cluster, other: Cluster) -> Cluster:
        """The survivor is the one that people know: reported, and with more authors."""
        loser, survivor = sorted((one, other), key=lambda each: (each.reported, len(each.authors), -each.key))
        survivor.absorb(loser)
        self._holder.update(dict.fromkeys(loser.numbers, survivor))
        del self.clusters[loser.key]
        self.changed.pop(loser.key, None)
        self.changed[survivor.key] = survivor
        if loser.reported:
            self.merges.append((loser, survivor))
        return survivor

    def same_event(self, cluster: Cluster) -> Cluster | None:
        """The reported event that this cluster is another sight of, though no post links them."""
        matches = (each for each in self.clusters.values() if each.reported and _continues(cluster, each))
        return max(matches, key=lambda each: (len(each.authors), -each.key), default=None)

    def _take_link(self, candidate: Candidate, link: Link) -> None:
        mine, theirs = self._holder.get(candidate.member.number), self._holder.get(link.earlier.number)
        if link.kind == FOLLOW_UP:
            if theirs and not mine and not theirs.is_wide():
                self._add(theirs, candidate.member, candidate)
            return
        if link.probability < JOIN_PROBABILITY:
            return
        if mine and theirs and mine is not theirs:
            if not _may_merge(mine, theirs, link):
                return
            cluster = self.merge(mine, theirs)
        else:
            cluster = mine or theirs or self._found(candidate)
        self._add(cluster, link.earlier, candidate)
        self._add(cluster, candidate.member, candidate)
        cluster.note(candidate.member, link)

    def _take_burst(self, candidate: Candidate) -> None:
        members = [*(link.earlier for link in candidate.links), candidate.member]
        held = Counter(self._holder[each.number] for each in members if each.number in self._holder)
        term = candidate.links[0].term
        cluster = None
        for other, posts in held.items():
            holds_burst = posts >= max(2, BURST_OVERLAP * len(members)) and other.is_wide()
            if holds_burst or other.share_with(term) >= BURST_OVERLAP:
                cluster = self.merge(cluster, other) if cluster else other
        cluster = cluster or self._found(candidate)
        for member in members:
            self._add(cluster, member, candidate)
        cluster.note(candidate.member, candidate.links[0])

    def _found(self, candidate: Candidate) -> Cluster:
        # A post can found two clusters: one from its burst, if a local event holds it already, and one of its own.
        key = 2 * candidate.member.number + candidate.is_wide
        self.clusters[key] = Cluster(key, candidate.step_ms, candidate.step_ms)
        self.founded += 1
        return self.clusters[key]

    def _add(self, cluster: Cluster, member: Member, candidate: Candidate) -> None:
        if member.number not in self._holder:
            self._holder[member.number] = cluster
            cluster.add(member)
        cluster.last_link_ms = candidate.step_ms
        self.changed[cluster.key] = cluster


def _may_merge(one: Cluster, other: Cluster, link: Link) -> bool:
    if one.is_wide() != other.is_wide():
        # A concert inside a power cut is still a concert.
        wide, local = (one, other) if one.is_wide() else (other, one)
        return _continues(local, wide)
    return link.probability >= MERGE_PROBABILITY or not (one.reported and other.reported)


def _continues(cluster: Cluster, event: Cluster) -> bool:
    apart_km = math.dist(cluster.centre(), event.centre())
    if apart_km > max(SAME_SUBJECT_KM, cluster.reach_km, event.reach_km) + event.spread_km():
        return False
    if event.is_wide():
        subject = event.heaviest_terms(WIDE_SUBJECT_TERMS)
        return _shares_subject(cluster, subject) or event.similarity(cluster.vector) >= WIDE_SIMILARITY
    if apart_km <= SAME_SPOT_KM + event.spread_km() and not cluster.is_wide():
        return True
    return _shares_subject(cluster, event.heaviest_terms(SUBJECT_TERMS))


def _shares_subject(cluster: Cluster, subject: list[str]) -> bool:
    return any(cluster.share_with(term) >= 0.4 for term in subject)
