"""What the classifier needs of a group of posts, in bounded space and whatever order they come in."""

import bisect
import re
import zlib
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from ..hashing import hash_strings
from ..post import Post
from ..text.embedding import embed
from ..text.table import DIMENSIONS
from ..text.terms import fold, spell_terms, tokenise

SAMPLED_POSTS = 32
AFFIX_CHARACTERS = 4
"""A term's start and end stand for it too, so that inflections and compounds have something in common."""
LONG_TERM_CHARACTERS = 6
MAX_SYMBOLS = 64

SAMPLED_TERM = np.dtype([("tokens", "<u4", (3,)), ("tagged", "?"), ("long", "?")])
"""The tokens are hashes of the term, of its start and of its end."""

_SYMBOL = re.compile(r"[^\w\s]")


class SampledPost(msgspec.Struct, array_like=True, order=True, gc=False):
    draw: int
    """A hash of its id. The posts with the lowest are a uniform sample, in any order of arrival."""
    author: int
    time_ms: int
    lon: float
    terms: bytes
    style: bytes
    """Hashes of its first term, and of its punctuation and emoji."""
    marks: tuple[bool, bool, bool, bool]
    """Whether it has a link, a hashtag and a mention, and whether it is a reply."""


class GroupSummary(msgspec.Struct, eq=False):
    posts: int = 0
    vector: np.ndarray = msgspec.field(default_factory=lambda: np.zeros(DIMENSIONS, np.int64))
    sample: list[SampledPost] = []

    def add(self, post: Post, terms: Iterable[str], vector: np.ndarray) -> None:
        """The terms are those of `spell_terms`, and the vector is that of `embed`."""
        self.posts += 1
        self.vector += vector
        draw = zlib.crc32(post.id.encode())
        if len(self.sample) < SAMPLED_POSTS or draw <= self.sample[-1].draw:
            bisect.insort(self.sample, _sampled(draw, post, terms))
            del self.sample[SAMPLED_POSTS:]

    def absorb(self, other: "GroupSummary") -> None:
        self.posts += other.posts
        self.vector += other.vector
        self.sample = sorted(self.sample + other.sample)[:SAMPLED_POSTS]


def summarise(posts: Sequence[Post]) -> GroupSummary:
    summary, texts = GroupSummary(), [post.text for post in posts]
    for post, terms, vector in zip(posts, spell_terms(texts), embed(tokenise(texts)), strict=True):
        summary.add(post, terms, vector)
    return summary


def _sampled(draw: int, post: Post, terms: Iterable[str]) -> SampledPost:
    text, terms = fold(post.text), list(terms)
    rows = np.zeros(len(terms), SAMPLED_TERM)
    parts = [(term, f"{term[:AFFIX_CHARACTERS]}-", f"-{term[-AFFIX_CHARACTERS:]}") for term in terms]
    rows["tokens"] = hash_strings([token for tokens in parts for token in tokens]).reshape(-1, 3)
    rows["tagged"] = [f"#{term}" in text or f"@{term}" in text for term in terms]
    rows["long"] = [len(term) >= LONG_TERM_CHARACTERS for term in terms]
    style = hash_strings(terms[:1] + _SYMBOL.findall(text)[:MAX_SYMBOLS]).astype("<u4").tobytes()
    has_link = bool(post.images) or "http://" in text or "https://" in text
    marks = has_link, "#" in text, "@" in text, text.startswith("@")
    return SampledPost(
        draw, zlib.crc32(post.user.encode()), post.time_ms, post.lon, rows.tobytes(), style, marks
    )
