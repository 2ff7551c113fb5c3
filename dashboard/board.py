"""The events that the map shows: their present forms, their posts, and columns to filter them by."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

import numpy as np

from ..formats.events import EventFold
from ..formats.times import parse_time_ms
from ..models.event import CitedPost, Update
from ..models.text.terms import fold

MAX_EVENTS = 200_000
"""Past this many, the tenth that was active longest ago is forgotten."""

ROW = np.dtype(
    [
        ("detected_ms", np.int64),
        ("active_ms", np.int64),  # its last post, or its first report if that came later
        ("lat", np.float64),
        ("lon", np.float64),
        ("confidence", np.float64),
        ("posts", np.float64),
        ("category", np.int32),
        ("zone", np.int32),
        ("shown", np.bool_),
        ("private", np.bool_),
        ("open", np.bool_),
    ],
    align=True,
)


@dataclass(slots=True)
class _Content:
    posts: dict[str, CitedPost] = field(default_factory=dict)
    text: str = ""
    heading: str = ""


class Board:
    """Nothing of a private event leaves it but a count. `ids[i]` is the event in `rows[i]`."""

    def __init__(self, max_events: int = MAX_EVENTS) -> None:
        self.ids: list[str] = []
        self.categories: dict[str, int] = {}
        self.zones: dict[str, int] = {}
        self.forgotten = 0
        self._max_events = max_events
        self._fold = EventFold()
        self._index: dict[str, int] = {}
        self._rows = np.zeros(0, ROW)
        self._contents: dict[str, _Content] = {}
        self._searched: tuple[str, np.ndarray] | None = None

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: len(self.ids)]

    def add(self, updates: Iterable[Update]) -> list[str]:
        """Returns a line for each update that had to be skipped."""
        problems, changed = [], {}
        for update in updates:
            try:
                _check(update)
            except (ValueError, KeyError, OSError) as error:
                problems.append(f"revision {update.revision} of event {update.id!r} makes no sense: {error}")
                continue
            if self._fold.add(update):
                changed[update.id] = None
                self._keep(update.id, update.added_posts)
        for event_id in changed:
            self._refresh(self._fold.present(event_id))
        if len(self.ids) > self._max_events:
            self._forget_oldest()
        self._searched = None
        return problems

    def event(self, event_id: str) -> Update | None:
        """The event, or the one that it has merged into. None if that is unknown or private."""
        event_id = self._successor(event_id)
        if event_id in self._index and self._rows[self._index[event_id]]["shown"]:
            return self._fold.present(event_id)
        return None

    def at(self, index: int) -> Update:
        return self._fold.present(self.ids[index])

    def posts(self, event: Update) -> list[CitedPost]:
        """In order of time, with those of the events that merged into it."""
        posts = {post.id: post for post in event.samples} | self._contents[event.id].posts
        return sorted(posts.values(), key=lambda post: (parse_time_ms(post.time), post.id))

    def holding(self, words: str) -> np.ndarray:
        """For each row, whether the event's posts, title, keywords and place hold all the words."""
        if self._searched is None or self._searched[0] != words:
            found = np.flatnonzero(self.rows["shown"]).tolist()
            for word in set(fold(words).split()):
                contents = ((i, self._contents[self.ids[i]]) for i in found)
                found = [i for i, content in contents if word in content.heading or word in content.text]
            mask = np.zeros(len(self.ids), np.bool_)
            mask[found] = True
            self._searched = words, mask
        return self._searched[1]

    def _successor(self, event_id: str) -> str:
        passed = set()
        while event_id in self._fold and event_id not in passed:
            passed.add(event_id)
            event = self._fold.present(event_id)
            if event.private or event.merged_into is None:
                break
            event_id = event.merged_into
        return event_id

    def _keep(self, event_id: str, posts: Iterable[CitedPost]) -> None:
        content = self._contents.setdefault(event_id, _Content())
        new = {post.id: post for post in posts if post.id not in content.posts}
        content.posts |= new
        content.text += fold("".join(f"{post.text}\n" for post in new.values()))

    def _refresh(self, event: Update) -> None:
        if event.private:
            del self._contents[event.id]
        elif event.merged_into is not None:
            # The event that goes on lists the ids of these posts, but does not repeat the posts.
            self._keep(self._successor(event.id), self._contents.pop(event.id, _Content()).posts.values())
        else:
            heading = " ".join([event.title, event.place, *event.keywords])
            self._contents[event.id].heading = fold(heading)

        index = self._index.setdefault(event.id, len(self.ids))
        if index == len(self.ids):
            self.ids.append(event.id)
            if index == len(self._rows):
                self._rows = np.resize(self._rows, 2 * index + 1)
        detected_ms, merged = parse_time_ms(event.detected_at), event.merged_into is not None
        self._rows[index] = (
            detected_ms,
            max(detected_ms, parse_time_ms(event.end)),
            event.lat,
            event.lon,
            event.confidence,
            event.posts,
            self.categories.setdefault(event.category, len(self.categories)),
            self.zones.setdefault(event.timezone, len(self.zones)),
            not (event.private or merged),
            event.private and not merged,
            event.status == "open",
        )

    def _forget_oldest(self) -> None:
        """Open events go last, since their later updates would bring them back without their posts."""
        rows = self.rows
        order = np.lexsort((rows["active_ms"], rows["open"]))
        gone, kept = np.split(order, [len(order) - self._max_events * 9 // 10])
        for index in gone:
            self._fold.forget(self.ids[index])
            self._contents.pop(self.ids[index], None)
        self.forgotten += int(rows["shown"][gone].sum())
        self._rows, self.ids = rows[kept], [self.ids[index] for index in kept]
        self._index = {event_id: index for index, event_id in enumerate(self.ids)}


def _check(update: Update) -> None:
    posts = (*update.added_posts, *update.samples)
    for time in {
        update.detected_at,
        update.start,
        update.end,
        *(x.time for x in (*posts, *update.witnesses)),
    }:
        parse_time_ms(time)
    if not all(abs(each.lat) <= 90 and abs(each.lon) <= 180 for each in (update, *posts)):
        raise ValueError("a position is out of range")
    ZoneInfo(update.timezone)
