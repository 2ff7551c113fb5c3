"""Whether a post belongs to a cluster, and whether two clusters are one event.

Links alone would chain every event in a district into one, so a cluster's subject and centre have a say.
"""

import math

from ..text.categories import AREA_HAZARDS, INCIDENTS, OVERRULING
from ..units import HOUR_MS
from .cluster import Cluster
from .judge import Judge
from .members import Link, Member

ESTABLISHED_AUTHORS = 3
"""A cluster with fewer has no subject or centre to go by, and takes any post."""
CORE_KM = 0.15
MAX_CORE_SPREAD_KM = 0.1
"""A post that lacks a cluster's subject must lie in its core: `CORE_KM`, and twice its spread up to this."""
MIN_BYSTANDER_PROBABILITY = 0.35
"""Its link must also be this strong."""
WIDE_TERM_SHARE = 0.03
"""A link adds a post to a wide event only through a term that this share of the event's posts has."""

NAME_SHARE = 0.6
NAME_AUTHORS = 4
"""A cluster goes by a name if that share of its posts has its leading term. Fewer authors leave doubt."""
RIVAL_RARITY = 7.0
"""Two posts without a cluster's name, but with a hashtag this rare of their own, are next door."""

MERGE_PROBABILITY = 0.8
"""A link must be this strong to join two events that have both been reported."""
SUBJECT_TERMS = 2
SUBJECT_SHARE = 0.25
"""A cluster speaks of a term if this share of its posts has it."""
SAME_SPOT_KM = 0.075
SAME_TIME_MS = 2 * HOUR_MS
"""After a longer pause, a hall is taken to hold something else."""
SPILLING = (*INCIDENTS, "sport")
SPILL_KM = 1.0
"""An incident is seen from afar, and a match fills the pubs around it. Talks and gigs stay in their halls."""
SAME_SUBJECT_KM = 2.0
WEATHER_KM = 40.0
"""Reports of weather this near to each other are of one storm. Nothing reaches further."""
GREAT_STORM_MS = 6 * HOUR_MS
"""The power cuts in a storm that has lasted this long are part of it."""


def admits(cluster: Cluster, member: Member, link: Link, all_links: list[Link]) -> bool:
    """`all_links` are those of the same candidate, which may show that the post belongs next door."""
    if cluster.is_wide():
        return cluster.share_with(link.term) >= WIDE_TERM_SHARE
    if len(cluster.authors) < ESTABLISHED_AUTHORS:
        return True
    marks = cluster.marks()
    if any(term in member.terms for term in marks):
        return member.vague or cluster.is_within(member.point, SAME_SUBJECT_KM)
    has_own_name = any(
        each.term in member.hashtags
        and each.rarity >= RIVAL_RARITY
        and each.earlier.terms.keys().isdisjoint(marks)
        for each in all_links
    )
    if has_own_name and len(cluster.authors) >= NAME_AUTHORS and _has_name(cluster):
        return False
    in_core = not member.vague and _from_core_km(cluster, member.point) <= CORE_KM
    return in_core and link.probability >= MIN_BYSTANDER_PROBABILITY


def is_other_news(cluster: Cluster, member: Member, judge: Judge) -> bool:
    """A fire in a power cut is a fire, whatever lesser words their posts have in common."""
    if not cluster.is_wide() or any(term in member.terms for term in cluster.subject(1)):
        return False
    return judge.post_category(member) in OVERRULING and judge.category(cluster) in AREA_HAZARDS


def is_about(cluster: Cluster, term: str) -> bool:
    return _speaks_of(cluster, [term]) and (cluster.is_wide() or term in cluster.subject(SUBJECT_TERMS))


def may_merge(one: Cluster, other: Cluster, link: Link, judge: Judge) -> bool:
    """Whether a link between their posts makes them one."""
    if one.is_wide() or other.is_wide():
        # A concert inside a power cut is still a concert.
        lesser, greater = sorted((one, other), key=lambda each: (each.is_wide(), len(each.authors)))
        return continues(lesser, greater, judge)
    if _have_rival_names(one, other):
        return False
    both_reported = one.reported and other.reported
    if _speaks_of(one, other.marks()[:SUBJECT_TERMS]) or _speaks_of(other, one.marks()[:SUBJECT_TERMS]):
        return link.probability >= MERGE_PROBABILITY or not both_reported
    rivals = one.marks() and other.marks() and math.dist(one.centre(), other.centre()) > CORE_KM
    return not (both_reported or rivals)


def continues(cluster: Cluster, event: Cluster, judge: Judge) -> bool:
    """Whether a cluster is another sight of an event, going by place and subject alone."""
    centre = cluster.centre()
    if not event.is_within(centre, WEATHER_KM):
        return False
    one_storm = _in_one_storm(cluster, event, judge)
    if not (one_storm or event.is_within(centre, max(SAME_SUBJECT_KM, cluster.reach_km, event.reach_km))):
        return False
    if event.is_wide():
        subject = event.marks()
        if judge.category(cluster) in OVERRULING and judge.category(event) in AREA_HAZARDS:
            subject = subject[:1]
        if cluster.reported:  # people know it by its own leading term, so no lesser one will do
            subject = [term for term in cluster.subject(1) if term in subject]
        return one_storm or _speaks_of(cluster, subject)
    if cluster.is_wide():
        return one_storm or _speaks_of(event, cluster.subject(1))
    spills = judge.category(cluster) == judge.category(event) and judge.category(event) in SPILLING
    if not spills and _have_rival_names(cluster, event):
        return False
    same_place = _from_core_km(event, centre) <= (SPILL_KM if spills else SAME_SPOT_KM)
    same_time = cluster.start_ms - event.end_ms <= SAME_TIME_MS
    return (same_place and (same_time or spills)) or _speaks_of(cluster, event.subject(SUBJECT_TERMS))


def _has_name(cluster: Cluster) -> bool:
    return any(cluster.share_with(term) >= NAME_SHARE for term in cluster.subject(1))


def _have_rival_names(one: Cluster, other: Cluster) -> bool:
    """One building can hold two conferences."""
    if max(len(one.authors), len(other.authors)) < NAME_AUTHORS or not (_has_name(one) and _has_name(other)):
        return False
    return not (_speaks_of(one, other.marks()) or _speaks_of(other, one.marks()))


def _from_core_km(cluster: Cluster, point: tuple[float, float, float]) -> float:
    return math.dist(point, cluster.centre()) - 2 * min(cluster.spread_km(), MAX_CORE_SPREAD_KM)


def _in_one_storm(cluster: Cluster, event: Cluster, judge: Judge) -> bool:
    if event.is_wide() and event.last_link_ms - event.founded_ms >= GREAT_STORM_MS:
        return judge.category(event) in AREA_HAZARDS and judge.category(cluster) in AREA_HAZARDS
    return judge.category(event) == "weather" == judge.category(cluster)


def _speaks_of(cluster: Cluster, subject: list[str]) -> bool:
    return any(cluster.share_with(term) >= SUBJECT_SHARE for term in subject)
