"""Describes a cluster to a reader: title, keywords, place and samples, in updates of bounded size."""

import hashlib
import math
from collections.abc import Iterator
from typing import Literal
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from ..event import CitedPost, Update
from ..gazetteer import place_name, time_zone
from ..post import Post
from ..privacy import Privacy
from ..space import enclosing_quadkey, lat_lon, to_grid
from ..text.embedding import VECTOR_LENGTH
from ..text.titles import headline
from ..units import as_moment
from .cluster import Cluster
from .judge import Verdict
from .members import Member

KEYWORDS = 8
MAX_KEYWORD_CHARACTERS = 64
MIN_KEYWORD_WEIGHT = 0.03
"""Of the heaviest keyword's."""
SAMPLES = 3
FULL_POST_TERMS = 8
"""A post with fewer terms tells less."""
CITED_TEXT_CHARACTERS = 2000
LOW_SCALE_POSTS = 3
MIN_RADIUS_M = 25
PLACE_SHARE = 0.3
"""The posts' own name for the place is used if this share of them gives it."""
ADDED_BYTES_PER_UPDATE = 300_000
"""With the samples and the rest, an update stays under 500 kB."""


Status = Literal["open", "closed", "merged"]


class Report(msgspec.Struct):
    """What has been said of an event so far."""

    id: str
    detected_ms: int
    verdict: Verdict
    revision: int = 0
    cited: int = 0
    """How many of the cluster's `post_ids` have been published under this id."""
    samples: list[Member] = []


def open_report(region: str, cluster: Cluster, verdict: Verdict, now_ms: int) -> Report:
    """The id depends only on the data, so a replay gives the same one."""
    name = f"{region} {now_ms} {cluster.key} {cluster.post_ids[0]}"
    return Report(hashlib.blake2b(name.encode(errors="replace"), digest_size=8).hexdigest(), now_ms, verdict)


def revise(
    report: Report,
    cluster: Cluster,
    privacy: Privacy,
    now_ms: int,
    status: Status,
    into: str | None = None,
) -> Iterator[Update]:
    """The event's next revision, or several if its new posts would not fit in one."""
    lat, lon = lat_lon(cluster.centre())
    zone = time_zone(lat, lon)
    radius_km = math.sqrt(2) * cluster.spread_km()  # the radius of an evenly filled disc
    keywords, verdict = _keywords(cluster), report.verdict
    mentioned = cluster.mentions.names({term: cluster.terms[term][0] for term in keywords})
    report.samples = _most_telling([*report.samples, *cluster.unreported], cluster, keywords)
    # A list of pseudonyms tells a reader nothing. The first may be the venue or the speaker.
    keywords = [term for term in keywords if term not in mentioned or term == next(iter(mentioned))]
    place = _own_place(cluster) or place_name(lat, lon, radius_km)
    update = Update(
        id=report.id,
        revision=0,
        status="open",
        merged_into=None,
        updated_at=_local(now_ms, zone),
        title=headline(report.samples[0].post.text, keywords) or ", ".join(keywords) or place,
        keywords=keywords,
        category=verdict.category,
        unconfirmed=verdict.unconfirmed,
        confidence=verdict.confidence,
        evidence=verdict.evidence,
        scale="low" if len(cluster.post_ids) <= LOW_SCALE_POSTS else "high",
        start=_local(cluster.start_ms, zone),
        end=_local(cluster.end_ms, zone),
        timezone=zone.key,
        detected_at=_local(report.detected_ms, zone),
        lat=round(lat, 5),
        lon=round(lon, 5),
        radius_m=max(round(1000 * radius_km), MIN_RADIUS_M),
        cell=enclosing_quadkey(cluster.corners or [to_grid(lat, lon)]),
        place=place,
        posts=0,
        authors=len(cluster.authors),
        samples=[_cite(sample.post, zone) for sample in report.samples],
        witnesses=[],
        added_post_ids=[],
        added_posts=[],
    )
    new_posts = {member.post.id: _cite(member.post, zone) for member in cluster.unreported}
    parts = _split(cluster.post_ids[report.cited :], new_posts)
    cluster.unreported = []
    for ids in parts:
        report.revision += 1
        report.cited += len(ids)
        posts = [new_posts[post_id] for post_id in ids if post_id in new_posts]
        part = msgspec.structs.replace(
            update, revision=report.revision, posts=report.cited, added_post_ids=ids, added_posts=posts
        )
        if ids is parts[-1]:
            part.status, part.merged_into = status, into
        yield privacy(part, verdict.private, mentioned)


def _split(ids: list[str], posts: dict[str, CitedPost]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    used = 0
    for post_id in ids:
        size = len(msgspec.json.encode((post_id, posts.get(post_id))))
        if used + size > ADDED_BYTES_PER_UPDATE:
            parts.append([])
            used = 0
        parts[-1].append(post_id)
        used += size
    return parts


def _keywords(cluster: Cluster) -> list[str]:
    terms = [term for term in cluster.heaviest_terms(KEYWORDS) if len(term) <= MAX_KEYWORD_CHARACTERS]
    return [
        term for term in terms if cluster.terms[term][1] >= MIN_KEYWORD_WEIGHT * cluster.terms[terms[0]][1]
    ]


def _most_telling(members: list[Member], cluster: Cluster, keywords: list[str]) -> list[Member]:
    """By different authors, the posts that hold most of the keywords and lie nearest the event's meaning."""
    weights = {term: cluster.terms[term][1] for term in keywords}
    total = sum(weights.values()) or 1
    vectors = np.frombuffer(b"".join(member.vector for member in members), np.int8).reshape(len(members), -1)
    length = VECTOR_LENGTH * max(math.sqrt(cluster.vector @ cluster.vector), 1)

    def telling(pair: tuple[Member, int]) -> float:
        member, product = pair
        covered = sum(weight for term, weight in weights.items() if term in member.terms)
        return (covered / total + product / length) * min(len(member.terms), FULL_POST_TERMS)

    best: dict[int, Member] = {}
    pairs = zip(members, (vectors @ cluster.vector).tolist(), strict=True)
    for member, _ in sorted(pairs, key=telling, reverse=True):
        best.setdefault(member.author, member)
    return list(best.values())[:SAMPLES]


def _own_place(cluster: Cluster) -> str | None:
    name = max(cluster.places, key=cluster.places.__getitem__, default=None)
    return name if name and cluster.places[name] >= PLACE_SHARE * len(cluster.post_ids) else None


def _cite(post: Post, zone: ZoneInfo) -> CitedPost:
    text = post.text[:CITED_TEXT_CHARACTERS]
    time, repost = _local(post.time_ms, zone), post.repost and bool(post.images)
    return CitedPost(post.id, time, post.lat, post.lon, post.user, text, post.url, post.images, repost)


def _local(time_ms: int, zone: ZoneInfo) -> str:
    moment = as_moment(time_ms, zone)
    return moment.isoformat(timespec="milliseconds" if time_ms % 1000 else "seconds")
