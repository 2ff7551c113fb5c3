"""Scores a run's files against a file of known events."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from ..formats.lines import MAX_LINE_BYTES, read_lines
from ..formats.readers.reader import Reader
from ..formats.readers.settings import DEFAULT_INPUT, InputSettings
from ..formats.results import EVENTS_FILE, UPDATES_FILE
from ..formats.times import parse_time_ms
from ..models.errors import InputError
from ..models.scoring import Known, Report, Revision, Sighting, score

# Updates come first, because only they say when each post joined its event.
RUN_FILES = (UPDATES_FILE, EVENTS_FILE)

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


class _Detected(NamedTuple):
    origin: str
    revision: Revision
    is_update: bool


def evaluate(
    truth: Path, posts: list[Path], detections: Path, settings: InputSettings = DEFAULT_INPUT
) -> Report:
    """`detections` is a run's folder, its updates.jsonl or its events.jsonl."""
    known = dict(read_truth(truth))
    detected = list(_read_detections(_detections_file(detections)))
    revisions = [line.revision for line in detected]
    wanted = {post_id for citing in (*known.values(), *revisions) for post_id in citing.post_ids}
    sightings = _read_posts(Reader(posts, settings, max_text_chars=MAX_LINE_BYTES), wanted)
    for origin, entry in known.items():
        # Some may be on broken lines, but to lack them all points to the wrong files.
        if entry.is_event and sightings.keys().isdisjoint(entry.post_ids):
            raise InputError(f"{origin}: none of this event's posts is in the posts files")
    for line in detected:
        _check(line, sightings)
    return score(list(known.values()), sightings, revisions)


def _detections_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    for name in RUN_FILES:
        if (path / name).exists():
            return path / name
    raise InputError(f"{path} is not the folder of a run: it has no {' or '.join(RUN_FILES)}")


def read_truth(path: Path) -> Iterator[tuple[str, Known]]:
    for origin, line in _decode(path, _TruthLine, "a known event"):
        post_ids = list(dict.fromkeys(map(str, line.post_ids)))
        yield origin, Known(line.name, line.kind == "event", line.category, post_ids)


def _read_detections(path: Path) -> Iterator[_Detected]:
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
        yield _Detected(origin, Revision(str(line.id), time_ms, list(map(str, cited))), is_update)


def _decode(path: Path, shape: type[Line], expected: str) -> Iterator[tuple[str, Line]]:
    decoder = msgspec.json.Decoder(shape)
    for number, line in read_lines(path):
        if len(line) > MAX_LINE_BYTES:
            raise InputError(f"{path}:{number}: the line is over the limit of {MAX_LINE_BYTES:,} bytes")
        try:
            yield f"{path}:{number}", decoder.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{path}:{number}: not {expected}: {error}") from None


def _read_posts(reader: Reader, wanted: set[str]) -> dict[str, Sighting]:
    """Passes over what a run rejects, and keeps the earliest of posts with one id."""
    sightings: dict[str, Sighting] = {}
    for post in reader.posts():
        if post.id in wanted:
            sighting = Sighting(post.time_ms, post.user)
            sightings[post.id] = min(sighting, sightings.get(post.id, sighting))
    return sightings


def _check(line: _Detected, sightings: dict[str, Sighting]) -> None:
    for post_id in line.revision.post_ids:
        if post_id not in sightings:
            raise InputError(f"{line.origin}: post {post_id} is in none of the posts files")
        if line.is_update and sightings[post_id].time_ms > line.revision.time_ms:
            raise InputError(f"{line.origin}: post {post_id} was written after the update that adds it")
