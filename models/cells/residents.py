"""Learns who lives or works in each cell. People who are there every day are poor witnesses of an event."""

import numpy as np

from ..compiled import compiled
from ..hashing import mix
from ..memory import Memory, renew, row_type
from ..rhythm import HISTORY_MS, fade
from ..units import HOUR_MS
from .tiles import within_tiles

STAY_LIFE_POSTS = 100_000
STAY_MS = 10 * HOUR_MS
"""Posts this long after the start of a stay begin a new one."""
MIN_EARLIER_POSTS = 0.5
"""Faded count. One earlier post makes a resident for about ten days."""

STAY = row_type(("start_ms", "i8"), ("posts", "f4"), ("earlier_posts", "f4"))


def mark_residents(stays: Memory, posts: np.ndarray, cells: np.ndarray, clock: np.ndarray) -> None:
    """Set `resident` on posts whose author posted from the same cell during an earlier stay."""
    indices = stays.find(posts["author"] ^ mix(within_tiles(cells, posts["tile"])))
    _mark(posts, stays.rows, indices, clock)


@compiled
def _mark(posts: np.ndarray, stays: np.ndarray, indices: np.ndarray, clock: np.ndarray) -> None:
    for i, post in enumerate(posts):
        stay = stays[indices[i]]
        elapsed_ms = post["time_ms"] - stay["start_ms"]
        if not renew(stay, clock[i], STAY_LIFE_POSTS):
            stay["start_ms"], stay["posts"], stay["earlier_posts"] = post["time_ms"], 0, 0
        elif elapsed_ms > STAY_MS:
            stay["earlier_posts"] = (stay["earlier_posts"] + stay["posts"]) * fade(elapsed_ms, HISTORY_MS)
            stay["start_ms"], stay["posts"] = post["time_ms"], 0
        stay["posts"] += 1
        post["resident"] = stay["earlier_posts"] >= MIN_EARLIER_POSTS
