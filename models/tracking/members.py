"""Unpacks candidates from columns into the plain objects that clustering works on."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from ..candidates import WIDE, Candidates
from ..post import Post
from ..stage import step_end_ms
from ..text.terms import HASHTAG, MENTION, spell_terms

KIND_WEIGHTS = {HASHTAG: 1.5, MENTION: 0.4}
"""How much more or less than a word these say about a post's subject."""


class Member(msgspec.Struct, array_like=True, gc=False):
    """A post as a cluster sees it. Terms map to their weight: the rarer, the heavier."""

    number: int
    post: Post
    author: int
    terms: dict[str, float]
    vector: bytes
    point: tuple[float, float, float]
    vague: bool

    def meaning(self) -> np.ndarray:
        return np.frombuffer(self.vector, np.int8).astype(np.int64)


class Link(NamedTuple):
    """A `LINK` row, with its earlier post and its term spelt out."""

    earlier: Member
    kind: int
    probability: float
    term: str
    rarity: float
    similarity: float
    radius_km: float
    observed: float
    expected: float


class Candidate(NamedTuple):
    """A new post and its links, strongest first."""

    step_ms: int
    member: Member
    links: list[Link]

    @property
    def is_wide(self) -> bool:
        return self.links[0].kind == WIDE


def unpack(messages: list[Candidates]) -> list[Candidate]:
    """In order of time. Within a step wide candidates come first, so that local ones find their event."""
    candidates = [candidate for message in messages for candidate in _unpack(message)]
    return sorted(candidates, key=lambda each: (each.step_ms, not each.is_wide, each.member.number))


def _unpack(message: Candidates) -> Iterator[Candidate]:
    batch, links = message.batch, message.links
    rows, posts = batch.posts, batch.originals()
    spelt = spell_terms([post.text for post in posts])
    spellings = dict(
        zip(batch.terms["hash"].tolist(), (term for terms in spelt for term in terms), strict=True)
    )
    weights = _term_weights(batch.terms, np.repeat(rows["region_posts"], rows["term_count"])).tolist()
    columns = (rows[field].tolist() for field in ("number", "author", "point", "vague"))
    members = [
        Member(
            number,
            post,
            author,
            dict(zip(terms, weights[start:end], strict=True)),
            vector.tobytes(),
            tuple(point),
            vague,
        )
        for post, terms, (start, end), vector, number, author, point, vague in zip(
            posts, spelt, pairwise(batch.term_bounds().tolist()), rows["vector"], *columns, strict=True
        )
    ]
    ordered = links[np.lexsort((links["earlier"], -links["probability"], links["post"]))].tolist()
    for index, group in groupby(ordered, key=lambda row: row[0]):
        found = [
            Link(members[earlier], kind, probability, spellings.get(term, ""), *figures)
            for _, earlier, kind, probability, term, *figures in group
        ]
        yield Candidate(step_end_ms(posts[index].time_ms), members[index], found)


def _term_weights(terms: np.ndarray, region_posts: np.ndarray) -> np.ndarray:
    """Squared rarity, leaving out recent uses: an event's own posts make its terms common."""
    past_uses = np.maximum(terms["uses"].astype(float) - terms["recent_uses"], 0)
    rarity = np.log1p((region_posts.astype(float) + 100) / (past_uses + 1) / 30)
    weights = rarity**2
    for kind, weight in KIND_WEIGHTS.items():
        weights[terms["kind"] == kind] *= weight
    return weights.round(3)
