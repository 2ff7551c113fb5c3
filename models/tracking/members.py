"""Unpacks candidates from columns into the plain objects that clustering works on."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, groupby, pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from ..batch import Batch
from ..candidates import WIDE, Candidates, Finding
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
    semantic_weight: float
    hashtags: tuple[str, ...]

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
    everywhere: bool


class Candidate(NamedTuple):
    """A new post and its links, strongest first."""

    step_ms: int
    member: Member
    links: list[Link]

    @property
    def is_wide(self) -> bool:
        return bool(self.links) and self.links[0].kind == WIDE


class Step(NamedTuple):
    """What one step brought. Wide candidates come first, so that local ones find their event."""

    candidates: list[Candidate]
    findings: list[tuple[Finding, list[Member]]]


def unpack(messages: list[Candidates]) -> list[tuple[int, Step]]:
    """By the end of the step, in order of time and in an order that no arrival changes."""
    steps: dict[int, Step] = defaultdict(lambda: Step([], []))
    for message in messages:
        members, spellings = members_of(message.batch)
        for candidate in _candidates(members, spellings, message.links):
            steps[candidate.step_ms].candidates.append(candidate)
        for finding in message.findings:
            steps[finding.step_ms].findings.append((finding, [members[i] for i in sorted(finding.posts)]))
    for step in steps.values():
        step.candidates.sort(key=lambda each: (not each.is_wide, each.member.number))
        step.findings.sort(key=_finding_order)
    return sorted(steps.items())


def _finding_order(found: tuple[Finding, list[Member]]) -> tuple[object, ...]:
    finding, members = found
    return -len(members), [member.number for member in members], msgspec.json.encode(finding.evidence)


def members_of(batch: Batch) -> tuple[list[Member], dict[int, str]]:
    """And how each of their terms is spelt."""
    rows, posts = batch.posts, batch.originals()
    spelt = spell_terms([post.text for post in posts])
    spellings = dict(
        zip(batch.terms["hash"].tolist(), (term for terms in spelt for term in terms), strict=True)
    )
    weights = _term_weights(batch.terms, rows).tolist()
    is_hashtag = (batch.terms["kind"] == HASHTAG).tolist()
    columns = (rows[field].tolist() for field in ("number", "author", "point", "vague", "semantic_weight"))
    members = [
        Member(
            number,
            post,
            author,
            dict(zip(terms, weights[start:end], strict=True)),
            vector.tobytes(),
            tuple(point),
            vague,
            semantic_weight,
            tuple(compress(terms, is_hashtag[start:end])),
        )
        for post, terms, (start, end), vector, number, author, point, vague, semantic_weight in zip(
            posts, spelt, pairwise(batch.term_bounds().tolist()), rows["vector"], *columns, strict=True
        )
    ]
    return members, spellings


def _candidates(members: list[Member], spellings: dict[int, str], links: np.ndarray) -> Iterator[Candidate]:
    ordered = links[np.lexsort((links["earlier"], -links["probability"], links["post"]))].tolist()
    for index, group in groupby(ordered, key=lambda row: row[0]):
        found = [
            Link(members[earlier], kind, probability, spellings.get(term, ""), *figures)
            for _, earlier, kind, probability, term, *figures in group
        ]
        yield Candidate(step_end_ms(members[index].post.time_ms), members[index], found)


def _term_weights(terms: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Squared rarity, with recent uses or without them: an event's own posts make its terms common."""
    posts, recent_posts = (
        np.repeat(rows[field].astype(float), rows["term_count"])
        for field in ("region_posts", "region_recent_posts")
    )
    uses = terms["uses"].astype(float)
    past_uses = np.maximum(uses - terms["recent_uses"], 0)
    one_in = np.maximum((posts + 100) / (uses + 1), (posts - recent_posts) / (past_uses + 1))
    weights = np.log1p(one_in / 30) ** 2
    for kind, weight in KIND_WEIGHTS.items():
        weights[terms["kind"] == kind] *= weight
    return weights.round(3)
