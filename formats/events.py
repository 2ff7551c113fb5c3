"""From the updates of events to their present forms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec

from ..models.event import PhotoResult, Update

Event = dict[str, Any]
"""One line of events.jsonl, as `json.loads` would give it."""


@dataclass
class _Folded:
    latest: Update
    photo_update: Update | None = None
    post_ids: dict[int, list[str]] = field(default_factory=dict)
    """By the revision that added them."""


class EventFold:
    """Each event's present form. Updates may come in any order, and more than once.

    It iterates over the events' ids, in order of first report.
    """

    def __init__(self, updates: Iterable[Update] = ()) -> None:
        self._events: dict[str, _Folded] = {}
        for update in updates:
            self.add(update)

    def __iter__(self) -> Iterator[str]:
        return iter(self._events)

    def __len__(self) -> int:
        return len(self._events)

    def __contains__(self, event_id: str) -> bool:
        return event_id in self._events

    def add(self, update: Update) -> bool:
        """False if the update says nothing new."""
        bare = update.without_posts()
        folded = self._events.setdefault(update.id, _Folded(bare))
        if update.is_photo_update:
            if folded.photo_update and folded.photo_update.rank >= update.rank:
                return False
            folded.photo_update = bare
        elif update.revision in folded.post_ids:
            return False
        else:
            folded.post_ids[update.revision] = update.added_post_ids
        if update.rank > folded.latest.rank:
            folded.latest = bare
        return True

    def present(self, event_id: str) -> Update:
        """The latest revision with the latest photo result, and no added posts."""
        folded = self._events[event_id]
        latest, photos = folded.latest, folded.photo_update
        if (
            latest.is_photo_update
            or latest.private
            or not (photos and isinstance(photos.photos, PhotoResult))
        ):
            return latest
        return latest.with_photos(photos.photos, photos.evidence, photos.witnesses)

    def post_ids(self, event_id: str) -> list[str]:
        added = self._events[event_id].post_ids
        return [post_id for revision in sorted(added) for post_id in added[revision]]

    def event(self, event_id: str) -> Event:
        event = as_json_values(self.present(event_id))
        del event["updated_at"], event["added_post_ids"], event["added_posts"]
        event["post_ids"] = self.post_ids(event_id)
        return event

    def events(self) -> list[Event]:
        return [self.event(event_id) for event_id in self]

    def forget(self, event_id: str) -> None:
        """For a reader that runs for ever, and has to bound its memory."""
        del self._events[event_id]


def in_order(updates: Iterable[Update]) -> list[Update]:
    """By stream time, event and revision: the one order that no parallelism or batch length changes."""
    return sorted(updates, key=lambda each: (datetime.fromisoformat(each.updated_at), each.id, each.rank))


def withhold_private(updates: list[Update]) -> list[Update]:
    """Of a run that has ended: no text of an event that ended as private, or merged into such a one.

    The tracker withholds text only from the revision at which it recognises the occasion.
    """
    last = {update.id: update for update in sorted(updates, key=lambda update: update.rank)}
    towns = {event.id: event.place for event in last.values() if event.private}
    while joined := {
        event.id: towns[event.merged_into]
        for event in last.values()
        if event.merged_into in towns and event.id not in towns
    }:
        towns |= joined
    return [each.without_text(towns[each.id]) if each.id in towns else each for each in updates]


def fold_updates(updates: Iterable[Update]) -> list[Event]:
    """Each event's final form, in order of first report."""
    return EventFold(updates).events()


def as_json_values(value: object) -> Any:
    """What a reader of the output files would get: lists for tuples, and None for infinite figures."""
    return msgspec.json.decode(msgspec.json.encode(value))
