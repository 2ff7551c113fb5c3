"""Hand-made updates, and the folders that a run would leave them in."""

import os
import uuid
from datetime import UTC, datetime

import msgspec
from quadwatch.formats.events import as_json_values, withhold_private
from quadwatch.models.event import Check, CitedPost, Update

NOON = datetime(2025, 3, 3, 12, tzinfo=UTC)


def cited(name, lat=48.1, lon=11.6, text="smoke over the depot", user=None, **more):
    return CitedPost(name, NOON.isoformat(), lat, lon, user or f"author of {name}", text, **more)


def update(name="e1", revision=1, added=None, at=NOON, **fields):
    added = [cited(f"{name}-{revision}-{n}") for n in range(2)] if added is None else added
    defaults = {
        "status": "open",
        "merged_into": None,
        **dict.fromkeys(("updated_at", "start", "end", "detected_at"), at.isoformat()),
        "title": "Fire at the depot",
        "keywords": ["fire", "depot"],
        "category": "fire",
        "confidence": 0.8,
        "scale": "low",
        "timezone": "UTC",
        "lat": 48.1,
        "lon": 11.6,
        "radius_m": 50,
        "cell": "1202300020113",
        "place": "Munich",
        "posts": len(added),
        "authors": 2,
        "evidence": {"baseline": Check("pass", {"observed_authors": 2.0, "expected_authors": 0.1})},
        "samples": added[:3],
        "witnesses": [],
        "added_post_ids": [post.id for post in added],
        "added_posts": added,
    }
    return Update(id=name, revision=revision, **defaults | fields)


def as_finished(live):
    """A live run's updates, as dicts, without the text that a run with an end would have withheld."""
    return as_json_values(withhold_private(msgspec.convert(list(live), list[Update])))


def finished_run(folder, updates):
    folder.mkdir(exist_ok=True)
    (folder / "updates.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(updates))
    return folder


def commit(folder, updates, hour="2025-03-03--12", written_s=None):
    """As Flink's file sink does: written under a hidden name, then renamed."""
    part = folder / "updates" / hour / f"part-{uuid.uuid4()}-0"
    part.parent.mkdir(parents=True, exist_ok=True)
    hidden = part.with_name(f".{part.name}.inprogress")
    hidden.write_bytes(msgspec.json.Encoder().encode_lines(updates))
    if written_s is not None:
        os.utime(hidden, (written_s, written_s))
    return hidden.rename(part)
