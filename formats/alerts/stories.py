"""From updates to alerts. A story is an event together with those that have merged into it."""

import json
import sqlite3
from datetime import datetime

import msgspec
import numpy as np
from msgspec.structs import replace

from ...models.event import Update
from ...models.units import DAY_S
from ..events import EventFold
from .messages import Alert, name_of
from .outbox import Outbox
from .rules import Rules

ALERTS_PER_STORY = 3
GROWTH = 10
"""A further alert needs this many times the posts of the last."""
REMEMBER_S = 14 * DAY_S
"""After its last update. A job that resumes from a savepoint writes updates again."""


class _Story(msgspec.Struct):
    closed: bool = False
    texts: dict[str, Update] = {}
    """Each of its events' latest revision..."""
    photos: dict[str, Update] = {}
    """...and latest photo update."""
    edition: str = ""
    watches: set[str] = set()
    """Those, in that edition of the rules, whose area holds one of its posts."""
    told: dict[str, tuple[int, int]] = {}
    """For each receiver, its number of alerts, and the number of posts in the last."""

    def absorb(self, other: "_Story") -> None:
        self.closed |= other.closed
        self.texts |= other.texts
        self.photos |= other.photos
        self.edition = ""
        for receiver, (alerts, posts) in other.told.items():
            own_alerts, own_posts = self.told.get(receiver, (0, 0))
            self.told[receiver] = own_alerts + alerts, max(own_posts, posts)

    def note(self, update: Update) -> bool:
        """False if it is nothing new."""
        latest = self.photos if update.is_photo_update else self.texts
        if self.closed or (update.id in latest and latest[update.id].rank >= update.rank):
            return False
        latest[update.id] = update.without_posts()
        if update.status == "merged":  # it speaks no more, and is kept only for its rank
            latest[update.id] = replace(latest[update.id], samples=[], witnesses=[])
        return True

    def present(self) -> Update | None:
        """The event that goes on, if it has been seen yet."""
        fold = EventFold([*self.texts.values(), *self.photos.values()])
        going_on = (event for event in map(fold.present, fold) if event.status != "merged")
        return max(going_on, key=lambda event: (_time_s(event), event.posts), default=None)


class Stories:
    """The caller commits."""

    def __init__(self, store: sqlite3.Connection, outbox: Outbox) -> None:
        self._store, self._run, self._outbox = store, store.execute, outbox
        self.passed_over: set[str] = set()
        """The events that would have raised an alert but for their age. The caller may empty it."""

    def take(self, update: Update, rules: Rules, now_s: float) -> list[tuple[str, Alert]]:
        """The alerts that it puts in the outbox, each with its receiver."""
        key, story = self._find(update, now_s)
        alerts = []
        if story.note(update):
            self._place(key, story, update, rules)
            event = story.present()
            if event and event.private:
                self._outbox.withdraw(story.texts.keys())
            if event and event.status == "closed":
                self._run("DELETE FROM posts WHERE story = ?", [key])
                story = _Story(closed=True)
            elif event and not event.private:
                alerts = self._raise(story, event, rules, now_s)
        self._run(
            "UPDATE stories SET seen_s = ?, story = ? WHERE id = ?", [now_s, msgspec.json.encode(story), key]
        )
        return alerts

    def forget_old(self, now_s: float) -> None:
        self._run("DELETE FROM stories WHERE seen_s < ?", [now_s - REMEMBER_S])

    def _raise(self, story: _Story, event: Update, rules: Rules, now_s: float) -> list[tuple[str, Alert]]:
        alerts = []
        near = [watch for watch in rules.watches if watch.name in story.watches]
        for receiver in rules.receivers:
            count, posts = story.told.get(receiver, (0, 0))
            watches = [watch.name for watch in near if watch.wants(event, receiver)]
            if not watches or count >= ALERTS_PER_STORY or event.posts < GROWTH * posts:
                continue
            if now_s - _time_s(event) > rules.max_age_s:
                self.passed_over.add(event.id)
                continue
            kind = "event.grew" if count else "event.opened"
            alert = Alert(name_of("alert", receiver, event.id, count), kind, watches, event)
            story.told[receiver] = count + 1, event.posts
            self._outbox.add(receiver, alert, now_s)
            alerts.append((receiver, alert))
        return alerts

    def _find(self, update: Update, now_s: float) -> tuple[str, _Story]:
        """The update's story, into which all that it shows to be the same are joined."""
        event_ids = [update.id, *filter(None, [update.merged_into])]
        # The two sides of a merge can come through different partitions, in any order. The survivor lists the
        # other's posts with no position, which gives the merge away whichever comes first.
        rows = self._run(
            """SELECT id, story FROM stories WHERE id IN (
                SELECT story FROM events WHERE id IN (SELECT value FROM json_each(?))
                UNION SELECT story FROM posts WHERE id IN (SELECT value FROM json_each(?))
                UNION SELECT story FROM posts WHERE id IN (SELECT value FROM json_each(?)) AND lat IS NULL
            ) ORDER BY rowid""",
            list(map(json.dumps, (event_ids, _inherited(update), [post.id for post in update.added_posts]))),
        ).fetchall()
        if not rows:
            rows = [(update.id, b"{}")]
            self._run("INSERT INTO stories VALUES (?, ?, ?)", [update.id, now_s, b"{}"])
        (key, story), *others = ((key, msgspec.json.decode(each, type=_Story)) for key, each in rows)
        for other_key, other in others:
            story.absorb(other)
            for table in ("events", "posts"):
                self._run(f"UPDATE {table} SET story = ? WHERE story = ?", [key, other_key])
            self._run("DELETE FROM stories WHERE id = ?", [other_key])
        self._store.executemany(
            "INSERT OR IGNORE INTO events VALUES (?, ?)", [(each, key) for each in event_ids]
        )
        return key, story

    def _place(self, key: str, story: _Story, update: Update, rules: Rules) -> None:
        """Positions are kept, so that an area that is added later can be matched too."""
        self._store.executemany(
            "INSERT INTO posts VALUES (?, ?, ?, ?)",
            [
                *((post.id, key, post.lat, post.lon) for post in update.added_posts),
                *((post_id, key, None, None) for post_id in _inherited(update)),
            ],
        )
        points = [(post.lat, post.lon) for post in (*update.added_posts, *update.samples)]
        if story.edition != rules.edition:
            story.edition, story.watches = rules.edition, set()
            points += self._run("SELECT lat, lon FROM posts WHERE story = ? AND lat IS NOT NULL", [key])
        lat, lon = np.array(points, float).reshape(-1, 2).T
        story.watches |= {
            name
            for name, area in rules.areas.items()
            if name not in story.watches and area.holds_any(lat, lon)
        }


def _inherited(update: Update) -> list[str]:
    """The posts that another event reported first."""
    cited = {post.id for post in update.added_posts}
    return [] if update.private else [each for each in update.added_post_ids if each not in cited]


def _time_s(event: Update) -> float:
    return datetime.fromisoformat(event.updated_at).timestamp()
