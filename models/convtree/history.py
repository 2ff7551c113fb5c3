"""What grids are built from: the places, hours, topics and hashtags of a tile's posts, with no text."""

from bisect import bisect_left
from collections.abc import Sequence

import msgspec
import numpy as np

from ..batch import Batch, concatenate
from ..compiled import compiled
from ..gazetteer import main_zone
from ..space import EQUATOR_KM, GRID_LEVELS, GRID_SIZE, from_grid, grid_point
from ..text.terms import HASHTAG
from ..topics.ranking import Ranking
from .periods import Calendar
from .tree import Box

_PLACED = [("hour", "i4"), ("x", "i4"), ("y", "i4")]
SIGHTING = np.dtype([*_PLACED, ("is_event", "?")])
TAG = np.dtype([*_PLACED, ("hash", "u8")])
WHOLE_SHARE = 255
MARGIN_SHARE = 1 / 16
"""The root cell reaches this far past the tile, to hold the posts of its neighbours that it is shown."""


class Frame:
    """A tile's hours, and its coordinates, which count from its north-west corner."""

    def __init__(self, tile: str) -> None:
        self.corner = grid_point(tile, 0)
        side = 1 << GRID_LEVELS - len(tile)
        margin = round(MARGIN_SHARE * side)
        self.root = Box(-margin, -margin, side + margin, side + margin)
        lat, lon = from_grid(*grid_point(tile, 0.5))
        self.calendar = Calendar(
            main_zone(lat, lon, EQUATOR_KM * np.cos(np.radians(lat)) / 2 ** (len(tile) + 1))
        )

    def place(self, posts: np.ndarray, kind: np.dtype) -> np.ndarray:
        placed = np.zeros(len(posts), kind)
        placed["hour"] = self.calendar.hours_of(posts["time_ms"])
        # The cast wraps round, as the grid does at the antimeridian.
        placed["x"] = ((posts["x"] - self.corner[0]) % GRID_SIZE).astype(np.uint32).view(np.int32)
        placed["y"] = posts["y"] - self.corner[1]
        return placed


class History(msgspec.Struct):
    """In order of time: a `SIGHTING` and topic shares for each post, and a `TAG` for each hashtag."""

    posts: np.ndarray
    topics: np.ndarray
    tags: np.ndarray

    @staticmethod
    def of(batch: Batch, frame: Frame, ranking: Ranking | None) -> "History":
        """With no ranking there are no topics, and no post is noise."""
        posts = frame.place(batch.posts, SIGHTING)
        posts["is_event"] = True if ranking is None else ranking.is_event
        shares = np.empty((len(posts), 0)) if ranking is None else ranking.shares
        is_tag = batch.terms["kind"] == HASHTAG
        owners = np.repeat(np.arange(len(posts)), batch.posts["term_count"])[is_tag]
        tags = frame.place(batch.posts.take(owners), TAG)
        tags["hash"] = batch.terms["hash"][is_tag]
        return History(posts, np.rint(WHOLE_SHARE * shares).astype(np.uint8), tags)

    @staticmethod
    def join(parts: Sequence["History"]) -> "History":
        return History(
            concatenate([part.posts for part in parts]),
            np.concatenate([part.topics for part in parts]),
            concatenate([part.tags for part in parts]),
        )

    def during(self, hours: np.ndarray) -> "History":
        """A copy of what happened in these hours, which are in order."""
        posts, tags = _rows_during(self.posts, hours), _rows_during(self.tags, hours)
        return History(self.posts.take(posts), self.topics[posts], self.tags.take(tags))

    def since(self, hour: int) -> "History":
        posts, tags = (bisect_left(rows["hour"], hour) for rows in (self.posts, self.tags))
        return History(self.posts[posts:], self.topics[posts:], self.tags[tags:])

    def unranked(self) -> "History":
        posts = self.posts.copy()
        posts["is_event"] = True
        return History(posts, self.topics[:, :0], self.tags)

    def shares(self) -> np.ndarray:
        return self.topics / np.float32(WHOLE_SHARE)


@compiled
def _rows_during(rows: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """NumPy would copy the whole column to search it."""
    starts, ends = np.searchsorted(rows["hour"], hours), np.searchsorted(rows["hour"], hours, "right")
    return np.array([row for i in range(len(hours)) for row in range(starts[i], ends[i])])
