"""Scores a run's files against a file of known events."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from ..formats.errors import InputError
from ..formats.lines import MAX_LINE_BYTES, read_lines
from ..formats.times import parse_time_ms
from ..models.scoring import Known, Report, Revision, Sighting, score

__all__ = ["Report", "evaluate"]

# Updates come first, because only they say when each post joined its event.
RUN_FILES = ("updates.jsonl", "events.jsonl")

Line = TypeVar("Line")


class _TruthLine(msgspec.Struct):
    name: str
    post_ids: list[str | int]
    kind: str = "event"
    category: str | None = None


class _DetectionLine(msgspec.Struct):
    id: str | int
    added_post_ids: list[str | int] | None = None
    updated_at: str | None = None
    post_ids: list[str | int] | None = None
    detected_at: str | None = None


class _PostLine(msgspec.Struct, gc=False):
    id: str | int
    time: str
    user: str | int


class _Citation(NamedTuple):
    """Posts that a line names. An update can only name those from up to its own time."""

    origin: str
    post_ids: Sequence[str]
    latest_ms: int | None = None


def evaluate(truth: Path, posts: list[Path], detections: Path) -> Report:
    """`detections` is a run's folder, its updates.jsonl or its events.jsonl."""
    known = list(_read_truth(truth))
    revisions = list(_read_detections(_detections_file(detections)))
    citations = [citation for _, citation in (*known, *revisions)]
    sightings = _read_posts(posts, {post_id for citation in citations for post_id in citation.post_ids})
    for citation in citations:
        _check(citation, sightings)
    return score([entry for entry, _ in known], sightings, (revision for revision, _ in revisions))


def _detections_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    for name in RUN_FILES:
        if (path / name).exists():
            return path / name
    raise InputError(f"{path} is not the folder of a run: it has no {' or '.join(RUN_FILES)}")


def _read_truth(path: Path) -> Iterator[tuple[Known, _Citation]]:
    for origin, line in _decode(path, _TruthLine, "a known event"):
        post_ids = list(dict.fromkeys(map(str, line.post_ids)))
        is_event = line.kind == "event"
        if is_event and not post_ids:
            raise InputError(f"{origin}: the event has no post_ids, so nothing could ever find it")
        # No figure needs the times or authors of the other entries' posts.
        needed = post_ids if is_event else []
        yield Known(line.name, is_event, line.category, post_ids), _Citation(origin, needed)


def _read_detections(path: Path) -> Iterator[tuple[Revision, _Citation]]:
    for origin, line in _decode(path, _DetectionLine, "an update or an event"):
        is_update = line.added_post_ids is not None
        cited = line.added_post_ids if is_update else line.post_ids
        time = line.updated_at if is_update else line.detected_at
        if cited is None or time is None:
            raise InputError(f"{origin}: needs added_post_ids and updated_at, or post_ids and detected_at")
        try:
            time_ms = parse_time_ms(time)
        except ValueError as error:
            raise InputError(f"{origin}: cannot read the time {time!r}: {error}") from None
        post_ids = list(map(str, cited))
        latest_ms = time_ms if is_update else None
        yield Revision(str(line.id), time_ms, post_ids), _Citation(origin, post_ids, latest_ms)


def _decode(path: Path, shape: type[Line], expected: str) -> Iterator[tuple[str, Line]]:
    decoder = msgspec.json.Decoder(shape)
    for number, line in read_lines(path):
        if len(line) > MAX_LINE_BYTES:
            raise InputError(f"{path}:{number}: the line is over the limit of {MAX_LINE_BYTES:,} bytes")
        try:
            yield f"{path}:{number}", decoder.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{path}:{number}: not {expected}: {error}") from None


def _read_posts(paths: list[Path], wanted: set[str]) -> dict[str, Sighting]:
    """Passes over broken lines, and keeps the earliest of posts with one id, as a run does."""
    decoder = msgspec.json.Decoder(_PostLine)
    sightings: dict[str, Sighting] = {}
    for path in paths:
        for _, line in read_lines(path):
            try:
                post = decoder.decode(line)
                if (post_id := str(post.id)) in wanted:
                    sighting = Sighting(parse_time_ms(post.time), str(post.user))
                    sightings[post_id] = min(sighting, sightings.get(post_id, sighting))
            except (msgspec.DecodeError, ValueError, RecursionError):
                continue
    return sightings


def _check(citation: _Citation, sightings: dict[str, Sighting]) -> None:
    for post_id in citation.post_ids:
        if post_id not in sightings:
            raise InputError(f"{citation.origin}: post {post_id} is in none of the posts files")
        if citation.latest_ms is not None and sightings[post_id].time_ms > citation.latest_ms:
            raise InputError(f"{citation.origin}: post {post_id} was written after the update that adds it")
