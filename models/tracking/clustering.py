"""Online clustering of candidates along their links, as far as `kinship.py` allows."""

from collections import Counter
from functools import reduce

from ..candidates import FOLLOW_UP, Finding
from .cluster import Cluster
from .judge import Judge
from .kinship import WIDE_TERM_SHARE, admits, continues, is_about, is_other_news, may_merge
from .members import Candidate, Link, Member
from .vicinity import Vicinity


class Clustering:
    """Assigns posts to clusters. `changed` and `merges` collect what happened, for the caller to clear."""

    def __init__(self, clusters: dict[int, Cluster], judge: Judge) -> None:
        self._judge = judge
        self.clusters = clusters
        self.founded = 0
        self.changed: dict[int, Cluster] = {}
        self.merges: list[tuple[Cluster, Cluster]] = []
        self._holder = {number: cluster for cluster in clusters.values() for number in cluster.numbers}
        self._events = Vicinity(clusters.values())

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

    def report(self, cluster: Cluster) -> None:
        cluster.reported = True
        self._events.touch(cluster)

    def remove(self, cluster: Cluster) -> None:
        self._events.remove(cluster)
        del self.clusters[cluster.key]
        for number in cluster.numbers:
            del self._holder[number]

    def merge(self, one: Cluster, other: Cluster) -> Cluster:
        """The survivor is the one that people know: reported, and with more authors."""
        loser, survivor = sorted((one, other), key=lambda each: (each.reported, len(each.authors), -each.key))
        survivor.absorb(loser)
        self._holder.update(dict.fromkeys(loser.numbers, survivor))
        del self.clusters[loser.key]
        self._events.remove(loser)
        self._events.touch(survivor)
        self.changed.pop(loser.key, None)
        self.changed[survivor.key] = survivor
        if loser.reported:
            self.merges.append((loser, survivor))
        return survivor

    def same_event(self, cluster: Cluster) -> Cluster | None:
        """The reported event that this cluster is another sight of, though no post links them."""
        events = self._events.around(cluster.centre())
        return next((event for event in events if continues(cluster, event, self._judge)), None)

    def _take_link(self, candidate: Candidate, link: Link) -> None:
        mine, theirs = self._holder.get(candidate.member.number), self._holder.get(link.earlier.number)
        if link.kind == FOLLOW_UP:
            if theirs and not mine and not theirs.is_wide():
                self._add(theirs, candidate.member, candidate.step_ms)
            return
        if mine and theirs and mine is not theirs:
            if not may_merge(mine, theirs, link, self._judge):
                return
            cluster = self.merge(mine, theirs)
        else:
            cluster = mine or theirs or self._found(candidate)
            newcomer = link.earlier if mine else candidate.member
            if not (mine and theirs) and not admits(cluster, newcomer, link, candidate.links):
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
        if on_subject := [each for each in near if is_about(each, link.term)]:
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
        for cluster in self._events.around(candidate.member.point):
            has_term = cluster.share_with(link.term) >= WIDE_TERM_SHARE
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
        if member.number not in self._holder and not is_other_news(cluster, member, self._judge):
            self._holder[member.number] = cluster
            cluster.add(member)
            self._events.touch(cluster)
        cluster.last_link_ms = step_ms
        self.changed[cluster.key] = cluster
