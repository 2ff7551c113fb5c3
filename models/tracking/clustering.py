"""Online single-link clustering of candidates, with guards against chaining and against duplicates."""

from collections import Counter
from functools import reduce

from ..candidates import FOLLOW_UP, Finding
from .cluster import Cluster
from .judge import Judge
from .members import Candidate, Link, Member

MERGE_PROBABILITY = 0.8
"""A link must be this strong to join two events that have both been reported."""

SUBJECT_SHARE = 0.25
"""A term is a cluster's subject if this share of its posts has it."""
WIDE_TERM_SHARE = 0.03
"""A link adds a post to a wide event only through a term that this share of the event's posts has."""

SAME_SPOT_KM = 0.1
SAME_SUBJECT_KM = 2.0
WEATHER_KM = 40.0
"""Reports of weather this near to each other are of one storm. Nothing reaches further."""
SUBJECT_TERMS = 2
WIDE_SUBJECT_TERMS = 10
CONTINUING_SHARE = 0.3
"""A cluster continues an event if this share of its posts has one of the event's heaviest terms."""


class Clustering:
    """Assigns posts to clusters. `changed` and `merges` collect what happened, for the caller to clear."""

    def __init__(self, clusters: dict[int, Cluster], judge: Judge) -> None:
        self._judge = judge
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

    def take_finding(self, finding: Finding, members: list[Member]) -> None:
        """It continues every cluster with which it shares half the posts of the smaller."""
        held = Counter(self._holder[each.number] for each in members if each.number in self._holder)
        if same := [each for each in held if 2 * held[each] >= min(len(members), len(each.numbers))]:
            cluster = reduce(self.merge, same)
        elif 2 * held.total() >= len(members):
            return  # several events explain it
        else:
            founder = next(each for each in members if each.number not in self._holder)
            cluster = self._found(Candidate(finding.step_ms, founder, []))
        for member in members:
            self._add(cluster, member, finding.step_ms)
        cluster.vouch(finding)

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
        matches = (
            each
            for each in self.clusters.values()
            if each.reported and _continues(cluster, each, self._judge)
        )
        return max(matches, key=lambda each: (len(each.authors), -each.key), default=None)

    def _take_link(self, candidate: Candidate, link: Link) -> None:
        mine, theirs = self._holder.get(candidate.member.number), self._holder.get(link.earlier.number)
        if link.kind == FOLLOW_UP:
            if theirs and not mine and not theirs.is_wide():
                self._add(theirs, candidate.member, candidate.step_ms)
            return
        if mine and theirs and mine is not theirs:
            if not _may_merge(mine, theirs, link, self._judge):
                return
            cluster = self.merge(mine, theirs)
        else:
            cluster = mine or theirs or self._found(candidate)
            if cluster.is_wide() and cluster.share_with(link.term) < WIDE_TERM_SHARE:
                return
        self._add(cluster, link.earlier, candidate.step_ms)
        self._add(cluster, candidate.member, candidate.step_ms)
        cluster.note(candidate.member, link)

    def _take_burst(self, candidate: Candidate) -> None:
        members = [*(link.earlier for link in candidate.links), candidate.member]
        link = candidate.links[0]
        held = Counter(self._holder[each.number] for each in members if each.number in self._holder)
        near = [each for each in held if each.is_within(candidate.member.point, link.radius_km)]
        # Only a common subject joins clusters. Posts in common would, in time, chain every burst in a city.
        if on_subject := [each for each in near if _is_about(each, link.term)]:
            cluster = reduce(self.merge, on_subject)
        elif holders := [each for each in near if each.reach_km and 2 * held[each] >= len(members)]:
            cluster = holders[0]
        elif 2 * held.total() >= len(members):
            return  # several events explain it: a word such as "forum", on a day with many
        else:
            cluster = self._wide_event_behind(candidate) or self._found(candidate)
        for member in members:
            self._add(cluster, member, candidate.step_ms)
        cluster.note(candidate.member, link)

    def _wide_event_behind(self, candidate: Candidate) -> Cluster | None:
        """A wide event makes lesser words burst too, as "everywhere" does in a power cut."""
        link = candidate.links[0]
        for cluster in self.clusters.values():
            has_term = cluster.reported and cluster.share_with(link.term) >= WIDE_TERM_SHARE
            if has_term and cluster.is_wide() and cluster.is_within(candidate.member.point, link.radius_km):
                return cluster
        return None

    def _found(self, candidate: Candidate) -> Cluster:
        # A post can found two clusters: one for its burst, and one for its spot.
        key = 2 * candidate.member.number + candidate.is_wide
        self.clusters[key] = Cluster(key, candidate.step_ms, candidate.step_ms, self._judge.new_summary())
        self.founded += 1
        return self.clusters[key]

    def _add(self, cluster: Cluster, member: Member, step_ms: int) -> None:
        if member.number not in self._holder:
            self._holder[member.number] = cluster
            cluster.add(member)
        cluster.last_link_ms = step_ms
        self.changed[cluster.key] = cluster


def _is_about(cluster: Cluster, term: str) -> bool:
    if cluster.share_with(term) < SUBJECT_SHARE:
        return False
    return cluster.is_wide() or term in cluster.subject(SUBJECT_TERMS)


def _may_merge(one: Cluster, other: Cluster, link: Link, judge: Judge) -> bool:
    if one.is_wide() or other.is_wide():
        # A concert inside a power cut is still a concert.
        lesser, greater = sorted((one, other), key=lambda each: (each.is_wide(), len(each.authors)))
        return _continues(lesser, greater, judge)
    return link.probability >= MERGE_PROBABILITY or not (one.reported and other.reported)


def _continues(cluster: Cluster, event: Cluster, judge: Judge) -> bool:
    centre = cluster.centre()
    if not event.is_within(centre, WEATHER_KM):
        return False
    one_storm = judge.category(cluster) == "weather" == judge.category(event)
    if not (one_storm or event.is_within(centre, max(SAME_SUBJECT_KM, cluster.reach_km, event.reach_km))):
        return False
    if event.is_wide():
        subject = event.subject(WIDE_SUBJECT_TERMS)
        if cluster.reported:  # people know it by its own leading term, so no lesser one will do
            subject = [term for term in cluster.subject(1) if term in subject]
        return one_storm or _speaks_of(cluster, subject)
    if cluster.is_wide():
        return one_storm or _speaks_of(event, cluster.subject(1))
    return event.is_within(centre, SAME_SPOT_KM) or _speaks_of(cluster, event.subject(SUBJECT_TERMS))


def _speaks_of(cluster: Cluster, subject: list[str]) -> bool:
    return any(cluster.share_with(term) >= CONTINUING_SHARE for term in subject)
