"""Learns a platform's default points: exact coordinates that stand for a whole city.

Such a point takes a large share of the region's visits, hour after hour. A stadium can take as
large a share, but only for an evening. A dense stream cannot wait hours to tell the two apart, so
a point that has had its share ever since the stream's first posts counts too.
"""

import numpy as np

from ..compiled import compiled
from ..memory import Memory, renew, row_type
from ..rhythm import fade
from ..units import HOUR_MS

POINT_LIFE_POSTS = 10_000
SHARE_POSTS = 50_000
"""The share is taken over about this many of the region's latest posts."""
MIN_SHARE = 0.02
MIN_HOURS = 10
OBVIOUS_SHARE = 0.25
OBVIOUS_MIN_HOURS = 5
FIRST_POSTS = 200
STEADY_POSTS = 2_000
"""A point of the `FIRST_POSTS` needs only this many posts of the stream, unless its share is obvious."""

POINT = row_type(
    ("number", "i8"), ("hour", "i4"), ("hours", "i4"), ("visits", "f4"), ("author", "u8"), ("early", "?")
)


def mark_default_points(points: Memory, posts: np.ndarray) -> None:
    """Set `vague` on the posts that lie on a default point, and `at_venue` on those at other shared ones."""
    indices = points.find(point_keys(posts))
    _mark(posts, points.rows, indices)


def point_keys(posts: np.ndarray) -> np.ndarray:
    return posts["x"] << 32 | posts["y"]


@compiled
def _mark(posts: np.ndarray, points: np.ndarray, indices: np.ndarray) -> None:
    for i, post in enumerate(posts):
        point, clock, hour = points[indices[i]], post["number"], post["time_ms"] // HOUR_MS
        if not renew(point, clock, POINT_LIFE_POSTS):
            point["hour"], point["hours"], point["visits"], point["author"] = -1, 0, 0, 0
            point["early"] = clock < FIRST_POSTS
        point["visits"] *= fade(clock - point["number"], SHARE_POSTS)
        point["number"] = clock
        if post["visit"] and post["author"] != point["author"]:
            point["visits"] += 1
            point["hours"] += hour != point["hour"]
            point["hour"], point["author"] = hour, post["author"]
        share = point["visits"] / (SHARE_POSTS * (1 - fade(clock + 1, SHARE_POSTS)))
        lasting = point["hours"] >= (OBVIOUS_MIN_HOURS if share >= OBVIOUS_SHARE else MIN_HOURS)
        steady = point["early"] and clock >= STEADY_POSTS and share < OBVIOUS_SHARE
        post["vague"] |= (lasting or steady) and share >= MIN_SHARE
        post["at_venue"] = point["visits"] > 1 and not post["vague"]
