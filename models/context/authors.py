"""Learns who is behind the posts: bots, one person's several accounts, and copied words.

A bot gives itself away by sameness: each post repeats most of the terms of its last few. Two
accounts are one person when they post the same words from the same spot at the same moment.
"""

import math
from typing import Any

import numpy as np

from ..batch import VISIT, Batch
from ..compiled import compiled
from ..memory import Memory, renew, row_type
from ..rhythm import fade
from ..space import copy_point, distance_km
from ..units import DAY_MS, HOUR_MS

AUTHOR_LIFE_POSTS = 200_000
TEXT_LIFE_POSTS = 20_000

SIGNATURE_WORDS = 4
"""An author's latest terms are kept as a Bloom filter of this many 64-bit words."""
SAMENESS_POSTS = 8
BOT_SAMENESS = 0.55
BOT_MIN_POSTS = 4

SAME_SPOT_KM = 0.2
SAME_VISIT_MS = 2 * HOUR_MS
VISIT_POSTS = 6
"""A visit's means are over about this many of its latest posts."""

COPY_MIN_TERMS = 5
COPY_MS = HOUR_MS
TWIN_KM = 0.03
TWIN_MS = 180_000
TWIN_PROOFS = 2
"""After this many coincidences, all of an account's posts count as its twin's."""

AUTHOR = row_type(
    ("time_ms", "i8"),
    ("point", "f4", (3,)),
    ("posts", "i4"),
    ("daily_posts", "f4"),
    ("sameness", "f4"),
    ("signature", "u8", (SIGNATURE_WORDS,)),
    ("twin", "u8"),
    ("twin_proofs", "i4"),
    ("visit_posts", "i4"),
    ("so_far", VISIT),
)
TEXT = row_type(("time_ms", "i8"), ("point", "f4", (3,)), ("author", "u8"))


def observe_authors(authors: Memory, texts: Memory, batch: Batch) -> None:
    """Fill in each post's `author`, `echo`, `bot`, `sameness`, `visit` and `so_far`."""
    bounds = batch.term_bounds()
    running_sum = np.concatenate([np.zeros(1, np.uint64), np.cumsum(batch.terms["hash"])])
    text_rows = texts.find(np.diff(running_sum[bounds]))
    author_rows = authors.find(batch.posts["author"])
    _observe(batch.posts, batch.terms, bounds, authors.rows, author_rows, texts.rows, text_rows)


@compiled
def _observe(
    posts: np.ndarray,
    terms: np.ndarray,
    bounds: np.ndarray,
    authors: np.ndarray,
    author_rows: np.ndarray,
    texts: np.ndarray,
    text_rows: np.ndarray,
) -> None:
    blank = np.zeros(1, AUTHOR)
    signature = np.empty(SIGNATURE_WORDS, np.uint64)
    for i, post in enumerate(posts):
        author = authors[author_rows[i]]
        if not renew(author, post["number"], AUTHOR_LIFE_POSTS):
            blank[0]["expires"] = author["expires"]
            authors[author_rows[i]] = blank[0]
        account = post["author"]
        if author["twin_proofs"] >= TWIN_PROOFS:
            post["author"] = author["twin"]
        if post["term_count"] >= COPY_MIN_TERMS:
            _check_copy(post, author, texts[text_rows[i]])
        _measure_sameness(post, author, terms[bounds[i] : bounds[i + 1]], signature)

        elapsed_ms = post["time_ms"] - author["time_ms"]
        stayed = elapsed_ms < SAME_VISIT_MS and distance_km(post["point"], author["point"]) < SAME_SPOT_KM
        post["visit"] = not (stayed or post["bot"] or post["author"] != account)
        daily_posts = author["daily_posts"] * fade(elapsed_ms, DAY_MS)
        if not stayed:
            author["visit_posts"], author["so_far"]["activity"] = 0, math.log1p(daily_posts)
        _extend_visit(post, author)
        author["daily_posts"], author["time_ms"] = daily_posts + 1, post["time_ms"]
        copy_point(post, author)


@compiled
def _extend_visit(post: Any, author: Any) -> None:
    so_far = author["so_far"]
    posts = author["visit_posts"] = min(author["visit_posts"] + 1, VISIT_POSTS)
    so_far["event_meaning"] += (post["event_meaning"] - so_far["event_meaning"]) / posts
    so_far["tags"] += (post["tags"] - so_far["tags"]) / posts
    so_far["replies"] += (post["is_reply"] - so_far["replies"]) / posts
    post["so_far"] = so_far


@compiled
def _check_copy(post: Any, author: Any, text: Any) -> None:
    elapsed_ms = post["time_ms"] - text["time_ms"]
    if not renew(text, post["number"], TEXT_LIFE_POSTS) or elapsed_ms > COPY_MS:
        text["time_ms"], text["author"] = post["time_ms"], post["author"]
        copy_point(post, text)
    elif text["author"] != post["author"]:
        post["echo"] = True
        if elapsed_ms <= TWIN_MS and distance_km(post["point"], text["point"]) <= TWIN_KM:
            author["twin_proofs"] = author["twin_proofs"] + 1 if author["twin"] == text["author"] else 1
            author["twin"] = post["author"] = text["author"]


@compiled
def _measure_sameness(post: Any, author: Any, terms: np.ndarray, signature: np.ndarray) -> None:
    signature[:] = 0
    repeated = 0
    for term in terms:
        word = np.int64(term["hash"] % np.uint64(SIGNATURE_WORDS))
        bit = np.uint64(1) << (term["hash"] >> np.uint64(58))
        signature[word] |= bit
        repeated += (author["signature"][word] & bit) != 0
    if author["posts"]:
        author["sameness"] += (repeated / max(len(terms), 1) - author["sameness"]) / author["posts"]
    author["posts"] = min(author["posts"] + 1, SAMENESS_POSTS)
    for word in range(SIGNATURE_WORDS):
        author["signature"][word] = signature[word]
    # One repeat proves little, so a short record is drawn towards zero.
    post["sameness"] = author["sameness"] * (1 - 1 / author["posts"])
    post["bot"] = (
        author["posts"] >= BOT_MIN_POSTS and author["sameness"] >= BOT_SAMENESS and not post["trusted"]
    )
