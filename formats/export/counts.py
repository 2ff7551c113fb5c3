"""Events by cell, category and month against all posts: where do they recur, beyond where people post?"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice

import msgspec
import numpy as np

from ...models.boxes import cell_box
from ...models.event import Update
from ...models.post import Post
from ...models.space import enclosing_quadkey, to_grid
from ...models.totals import Totals, total_counts, totals_in

_CHUNK_POSTS = 100_000


class Count(msgspec.Struct):
    """A cell and month that has posts and no event gets one row, with no category."""

    cell: str
    lat: float
    lon: float
    month: str
    category: str | None
    events: int
    event_posts: int
    all_posts: int
    """Of the cell and month, so the same for each category."""
    events_per_1000_posts: float | None


def count_events(events: Iterable[Update], totals: Totals, level: int) -> list[Count]:
    """An event counts in the cell of its centre and the month, in UTC, of its start."""
    all_posts = Totals()
    for (cell, month), total in totals.items():
        all_posts[cell[:level], month] += total
    sizes: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for event in events:
        month = f"{datetime.fromisoformat(event.start).astimezone(UTC):%Y-%m}"
        sizes[cell_of(event, level), month][event.category].append(event.posts)

    counts = []
    for cell, month in sorted(all_posts.keys() | sizes.keys()):
        box, total = cell_box(cell), all_posts[cell, month]
        lat, lon = round((box.south + box.north) / 2, 5), round((box.west + box.east) / 2, 5)
        for category, posts in sorted(sizes[cell, month].items()) or [(None, [])]:
            rate = round(1000 * len(posts) / total, 3) if total else None
            counts.append(Count(cell, lat, lon, month, category, len(posts), sum(posts), total, rate))
    return counts


def cell_of(event: Update, level: int) -> str:
    return enclosing_quadkey([to_grid(event.lat, event.lon)])[:level]


def count_posts(posts: Iterable[Post]) -> Totals:
    """As a run would have recorded them."""
    counts: Counter[str] = Counter()
    rows = ((post.time_ms, *to_grid(post.lat, post.lon)) for post in posts)
    while chunk := list(islice(rows, _CHUNK_POSTS)):
        counts.update(total_counts(*np.array(chunk, np.int64).T))
    return totals_in(counts)
