"""From the revisions of events to their final forms."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

from ..models.event import Update

Event = dict[str, Any]
"""One line of events.jsonl, as `json.loads` would give it."""


def in_order(updates: Iterable[Update]) -> list[Update]:
    """By stream time, event and revision: the one order that no parallelism or batch length changes."""
    return sorted(updates, key=lambda each: (datetime.fromisoformat(each.updated_at), each.id, each.revision))


def fold_updates(updates: Iterable[Update]) -> list[Event]:
    """Each event's last revision with the posts of all its revisions, in order of first report."""
    latest: dict[str, Update] = {}
    post_ids: dict[str, list[str]] = {}
    for update in updates:
        latest[update.id] = update
        post_ids.setdefault(update.id, []).extend(update.added_post_ids)
    return [_final_form(update, post_ids[update.id]) for update in latest.values()]


def as_json_values(value: object) -> Any:
    """What a reader of the output files would get: lists for tuples, and None for infinite figures."""
    return msgspec.json.decode(msgspec.json.encode(value))


def _final_form(update: Update, post_ids: list[str]) -> Event:
    event = as_json_values(update)
    del event["updated_at"], event["added_post_ids"], event["added_posts"]
    event["post_ids"] = post_ids
    return event
