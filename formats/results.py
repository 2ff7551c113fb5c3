"""What a finished run gives, and the folder that it is written to."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ..models.event import Update
from ..models.post import Rejection
from ..models.totals import is_total
from .events import Event, as_json_values, fold_updates, in_order, withhold_private
from .folders import files_aside
from .spool import split_origin
from .totals import TOTALS_FILE, total_records

RESULTS_FORMAT_VERSION = 1
"""Of rejected.jsonl and summary.json. Events and updates carry a version of their own."""

EVENTS_FILE = "events.jsonl"
UPDATES_FILE = "updates.jsonl"
REJECTED_FILE = "rejected.jsonl"
SUMMARY_FILE = "summary.json"
RESULT_FILES = (EVENTS_FILE, UPDATES_FILE, REJECTED_FILE, TOTALS_FILE, SUMMARY_FILE)


@dataclass(frozen=True, repr=False)
class Results:
    """The contents of the output files, as `json.loads` would give them."""

    events: list[Event]
    updates: list[dict[str, Any]]
    rejections: list[dict[str, Any]]
    summary: dict[str, Any]
    totals: list[dict[str, Any]] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Results(summary={self.summary})"


def rejection_record(rejection: Rejection, **place: str | int) -> dict[str, Any]:
    """One line of rejected.jsonl. `place` says where the post was in its source."""
    record = {"format_version": RESULTS_FORMAT_VERSION, "id": rejection.id, **place}
    return record | {"reason": rejection.reason, "detail": rejection.detail}


def topic_rejection_record(topic: str, rejection: Rejection) -> dict[str, Any]:
    partition, offset = split_origin(rejection.origin)
    return rejection_record(rejection, topic=topic, partition=partition, offset=offset)


def gather_results(
    read: int,
    updates: Iterable[Update],
    rejections: list[dict[str, Any]],
    counts: Mapping[str, Counter[str]],
    stage_names: Sequence[str],
) -> Results:
    """Put a run's output in order, and make sure that it accounts for every post."""
    used = counts.get("context", Counter())["used"]
    if read != used + len(rejections):
        raise RuntimeError(f"{read} posts were read, but {used} used and {len(rejections)} rejected")
    ordered = withhold_private(in_order(updates))
    events = fold_updates(ordered)
    reasons = Counter(rejection["reason"] for rejection in rejections)
    summary = {
        "format_version": RESULTS_FORMAT_VERSION,
        "read": read,
        "used": used,
        "rejected": len(rejections),
        "rejected_by_reason": dict(sorted(reasons.items())),
        "stages": {
            stage: _shown(counts.get(stage, Counter()))
            for stage in dict.fromkeys(["terms", *stage_names, *filter(counts.get, counts)])
        },
        "events": len(events),
        "updates": len(ordered),
    }
    return Results(
        events, as_json_values(ordered), rejections, summary, total_records(counts.get("context", {}))
    )


def _shown(counts: Counter[str]) -> dict[str, int]:
    """Whether a count of zero is present at all can depend on how the stream was batched."""
    return {name: count for name, count in sorted(counts.items()) if count and not is_total(name)}


def write_results(results: Results, out: Path, overwrite: bool) -> None:
    encoder = msgspec.json.Encoder()
    with files_aside(out, RESULT_FILES, overwrite) as aside:
        (aside / EVENTS_FILE).write_bytes(encoder.encode_lines(results.events))
        (aside / UPDATES_FILE).write_bytes(encoder.encode_lines(results.updates))
        (aside / REJECTED_FILE).write_bytes(encoder.encode_lines(results.rejections))
        (aside / TOTALS_FILE).write_bytes(encoder.encode_lines(results.totals))
        (aside / SUMMARY_FILE).write_bytes(msgspec.json.format(encoder.encode(results.summary)) + b"\n")
