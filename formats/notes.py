"""What the job's operators write besides updates, and the reading of it once the job has ended."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from ..models.post import Rejection

Record = TypeVar("Record")


class Note(msgspec.Struct):
    """The counts and rejections from one call of a stage."""

    stage: str
    counts: dict[str, int]
    rejections: Sequence[Rejection]


def read_sink(folder: Path, kind: type[Record]) -> Iterator[Record]:
    """The records that a file sink has committed, in no set order. Uncommitted files start with a dot."""
    decoder = msgspec.json.Decoder(kind)
    for part in folder.rglob("part-*"):
        with part.open("rb") as lines:
            yield from map(decoder.decode, lines)


def sink_contains(folder: Path, wanted: bytes) -> bool:
    """Far quicker than reading its records."""
    return any(wanted in part.read_bytes() for part in folder.rglob("part-*"))


def read_notes(folder: Path) -> tuple[dict[str, Counter[str]], list[Rejection]]:
    """The counts of each stage, added up, and all rejections."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    rejections: list[Rejection] = []
    for note in read_sink(folder, Note):
        counts[note.stage].update(note.counts)
        rejections += note.rejections
    return counts, rejections
