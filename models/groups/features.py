"""A group as numbers: its shape and meaning, and its terms, authors and style."""

from typing import NamedTuple

import numpy as np

from ..text.embedding import VECTOR_LENGTH
from ..units import DAY_MS
from .summary import SAMPLED_TERM, GroupSummary

KINDS = np.arange(4, dtype=np.uint64) << np.uint64(32)
"""Added to a token to tell its kind: a term, a term that several authors use, an author, or style."""


class Features(NamedTuple):
    shape: np.ndarray
    """Counts and shares of posts, authors and terms; how long it lasts, and its time of day."""
    meaning: np.ndarray
    """A unit vector."""
    tokens: np.ndarray
    counts: np.ndarray


def features(summary: GroupSummary) -> Features:
    """Of a group with at least one post."""
    sample, posts = summary.sample, len(summary.sample)
    terms = np.frombuffer(b"".join(post.terms for post in sample), SAMPLED_TERM)
    numbers: dict[int, int] = {}
    authors = np.array([numbers.setdefault(post.author, len(numbers)) for post in sample])
    users = authors.repeat([len(post.terms) // SAMPLED_TERM.itemsize for post in sample])

    _, first, term, uses = np.unique(terms["tokens"][:, 0], True, True, True)
    used = np.zeros((len(uses), len(numbers)), bool)
    used[term, users] = True
    term_authors = used.sum(axis=1)
    shared = term_authors > 1
    tagged = shared & (np.bincount(term, terms["tagged"], len(uses)) > 0)
    long = shared & terms["long"][first]

    days = np.array([post.time_ms for post in sample]) / DAY_MS
    # By the sun, which needs no time zone.
    time_of_day = np.exp(2j * np.pi * (days + np.array([post.lon for post in sample]) / 360)).mean()
    squares = int(summary.vector @ summary.vector)
    shape = [
        *np.log1p([summary.posts, len(numbers), len(terms) / posts, shared.sum(), tagged.sum(), long.sum()]),
        np.log1p(np.ptp(days) * 24 * 60),
        time_of_day.real,
        time_of_day.imag,
        len(numbers) / posts,
        np.bincount(authors).max() / posts,
        *(sum(marks) / posts for marks in zip(*(post.marks for post in sample), strict=True)),
        uses[shared].sum() / max(len(terms), 1),
        uses[tagged].max(initial=0) / posts,
        uses[long].max(initial=0) / posts,
        term_authors[tagged].max(initial=0) / len(numbers),
        # The mean cosine between two of its posts.
        (squares / VECTOR_LENGTH**2 - summary.posts) / max(summary.posts * (summary.posts - 1), 1),
    ]
    style = np.frombuffer(b"".join(post.style for post in sample), "<u4")
    kinds = terms["tokens"], terms["tokens"][first[shared]], np.array(list(numbers), np.uint32), style
    tokens = np.concatenate([each.ravel() + kind for each, kind in zip(kinds, KINDS, strict=True)])
    return Features(
        np.array(shape), summary.vector / max(squares, 1) ** 0.5, *np.unique(tokens, return_counts=True)
    )
