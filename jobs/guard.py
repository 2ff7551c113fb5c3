"""Refusing to resume saved state under settings that it cannot honour.

The settings that give the state its meaning are spelt out in the uid of the job's source. Flink will not
restore state whose uid is gone, so no way of resuming gets past them, and since a savepoint lists its uids,
the refusal can be explained.
"""

from pathlib import Path
from typing import Any

import msgspec

from ..formats.savepoint import read_savepoint
from ..models.errors import InputError
from ..models.settings import Settings

_PREFIX = "posts "
_MAX_UID_BYTES = 65_535  # Flink saves a uid with Java's writeUTF
_REASONS = {
    "kafka.topic": "the saved offsets belong to the old topic",
    "method": "each method keeps state of its own",
    "regions": "the state is kept by region",
    "cells.tile_level": "the state is kept by tile",
}


def source_uid(settings: Settings, topic: str) -> str:
    regions = [
        [each.name, *map(float, (each.south, each.west, each.north, each.east))] for each in settings.regions
    ]
    deciding = {
        "kafka.topic": topic,
        "method": settings.method,
        "regions": regions,
        "cells.tile_level": settings.cells.tile_level,
    }
    uid = _PREFIX + msgspec.json.encode(deciding).decode()
    if len(uid.encode()) > _MAX_UID_BYTES:
        raise InputError(
            f"regions: {len(regions):,} are more than a savepoint can list; use fewer, larger ones"
        )
    return uid


def check_savepoint(savepoint: str | Path, settings: Settings, topic: str) -> None:
    """Raise InputError unless these settings can resume a savepoint or checkpoint on this machine."""
    uids = [operator.uid or "" for operator in read_savepoint(Path(savepoint)).operators]
    saved_uid = next((uid for uid in uids if uid.startswith(_PREFIX)), None)
    if saved_uid is None:
        raise InputError(f"{savepoint} was not saved by a Quadwatch job that reads Kafka")
    check_change(saved_uid, source_uid(settings, topic))


def check_change(saved_uid: str, new_uid: str) -> None:
    saved, new = (msgspec.json.decode(uid.removeprefix(_PREFIX)) for uid in (saved_uid, new_uid))
    changes = [
        f"{name} was {_show(saved[name])} and is now {_show(new[name])}, but {reason}"
        for name, reason in _REASONS.items()
        if saved[name] != new[name]
    ]
    if changes:
        raise InputError(
            f"the saved state cannot honour these settings: {'; '.join(changes)}. "
            "Change them back, or start a new job without that state"
        )


def _show(value: Any) -> str:
    return msgspec.json.encode(value).decode()
