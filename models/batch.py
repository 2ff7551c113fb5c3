"""Posts in columns, as they travel between stages and lie in windows."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import msgspec
import numpy as np

from .compiled import compiled
from .hashing import bounds_of
from .post import Post
from .text.table import DIMENSIONS
from .text.terms import TERM

VISIT = np.dtype([("event_meaning", "f4"), ("tags", "f4"), ("replies", "f4"), ("activity", "f4")])
"""Means over an author's posts from one spot, and log(1 + their posts a day) as they arrived."""

POST = np.dtype(
    [
        # From the post alone.
        ("time_ms", "i8"),
        ("id", "u8"),
        ("author", "u8"),  # the context gives all of one person's accounts the same value
        ("content", "u8"),  # only to order posts that have the same time and id
        ("x", "i8"),
        ("y", "i8"),
        ("point", "f4", (3,)),
        ("event_meaning", "f4"),
        ("hazard_meaning", "f4"),
        ("everyday_meaning", "f4"),
        ("term_count", "i2"),
        ("record_size", "i4"),
        ("tags", "u1"),  # one for having a hashtag, and one for a mention outside a reply
        ("is_reply", "?"),
        ("vague", "?"),  # the position means no more than "somewhere in this city"
        ("echo", "?"),  # somebody else's words
        ("trusted", "?"),
        # From the region's context, as it stood just before this post.
        ("number", "i8"),
        ("visit", "?"),  # a person newly posting from this spot: what baselines count
        ("at_venue", "?"),  # on an exact point that others have posted from
        ("bot", "?"),
        ("sameness", "f4"),
        ("so_far", VISIT),
        ("wording", "f4"),  # how typical its terms are of posts made in company
        ("region_posts", "f4"),
        ("region_recent_posts", "f4"),
        ("region_visits", "f4", (3,)),
        # From the tile that holds it.
        ("tile", "i4"),  # its cell code, or 0 in the root
        ("guest", "?"),  # it lies in the tile next door, near the border
        ("resident", "?"),
        ("cited", "?"),
        ("category", "i1"),  # the nearest, or -1 if that is noise
        ("semantic_weight", "f4"),
        # From the post alone. It lies last, so that the fields which are read most share cache lines.
        ("vector", "i1", (DIMENSIONS,)),
    ]
)

Rows: TypeAlias = Any
"""An array that kernels index by row and field, which NumPy's type stubs cannot follow."""

_ENCODER = msgspec.msgpack.Encoder()
_DECODER = msgspec.msgpack.Decoder(Post)


class Batch(msgspec.Struct):
    """A `POST` row for each post; then all their terms, and their encoded records, end to end."""

    posts: np.ndarray
    terms: np.ndarray
    records: np.ndarray
    history_shift_ms: int | None = None
    """From the context: how far its region moved the model's history in time, if it started from one."""

    @staticmethod
    def empty() -> "Batch":
        return Batch(np.empty(0, POST), np.empty(0, TERM), np.empty(0, np.uint8))

    @staticmethod
    def of(rows: np.ndarray, terms: np.ndarray, posts: Sequence[Post]) -> "Batch":
        records = list(map(_ENCODER.encode, posts))
        rows["record_size"] = list(map(len, records))
        return Batch(rows, terms, np.frombuffer(bytearray().join(records), np.uint8))

    @staticmethod
    def join(batches: Sequence["Batch"]) -> "Batch":
        return Batch(
            concatenate([batch.posts for batch in batches]),
            concatenate([batch.terms for batch in batches]),
            concatenate([batch.records for batch in batches]),
        )

    def __len__(self) -> int:
        return len(self.posts)

    def term_bounds(self) -> np.ndarray:
        return bounds_of(self.posts["term_count"])

    def take(self, indices: np.ndarray) -> "Batch":
        return self.split(indices, [])[0]

    def split(self, indices: np.ndarray, cuts: Sequence[int] | np.ndarray) -> list["Batch"]:
        """A batch for each part of `indices`, cut at these positions."""
        terms, records = self.term_bounds() * TERM.itemsize, bounds_of(self.posts["record_size"])
        return [
            Batch(
                self.posts.take(part),
                _take_runs(self.terms.view(np.uint8), terms, part).view(TERM),
                _take_runs(self.records, records, part),
            )
            for part in np.split(indices, cuts)
        ]

    def group(self, indices: np.ndarray, keys: np.ndarray) -> Iterator[tuple[int, np.ndarray, "Batch"]]:
        """For each distinct key: the key, the places that have it, and the posts that `indices` has there."""
        order = np.argsort(keys, kind="stable")
        distinct, starts = np.unique(keys[order], return_index=True)
        parts = self.split(indices[order], starts[1:])
        return zip(distinct.tolist(), np.split(order, starts[1:]), parts, strict=True)

    def tail(self, start: int) -> "Batch":
        before = self.posts[:start]
        terms, records = before["term_count"].sum(), before["record_size"].sum()
        return Batch(self.posts[start:], self.terms[terms:], self.records[records:])

    def originals(self) -> list[Post]:
        data, bounds = self.records.data, bounds_of(self.posts["record_size"]).tolist()
        return [_DECODER.decode(data[bounds[i] : bounds[i + 1]]) for i in range(len(self))]


def concatenate(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """`np.concatenate` as plain bytes: NumPy would copy record arrays one field at a time."""
    return np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)


@compiled
def _take_runs(data: np.ndarray, bounds: np.ndarray, indices: np.ndarray) -> np.ndarray:
    taken = np.empty((bounds[indices + 1] - bounds[indices]).sum(), np.uint8)
    at = 0
    for index in indices:
        source, target = data[bounds[index] : bounds[index + 1]], taken[at:]
        for i in range(len(source)):
            target[i] = source[i]
        at += len(source)
    return taken
