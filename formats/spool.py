"""The spool: the lines of all input files, merged, sorted by time and labelled for the Flink job.

Flink reads several files in any order while its watermark advances, and its SQL misreads offsets
in times. So the order and the batches are settled here, and the JVM reads only two plain numbers.
A line of the spool is: its batch's stamp, its part's number, its origin, a space, and the user's line.
"""

import codecs
import os
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np

from ..models.errors import InputError
from ..models.post import Rejection
from .batches import cut_batches
from .lines import read_lines
from .posts import RejectedLine, parse_line, peek_time_ms

STAMP_DIGITS = 13
PART_DIGITS = 9
PART_BYTES = 4 << 20
"""A batch travels in parts of about this size, so that one huge minute cannot make one huge row."""

_REPORT_EVERY_POSTS = 10_000
_NOT_A_POST = {"broken_json", "not_an_object", "invalid_utf8"}


@dataclass
class Spool:
    """What went into a spool. Lines with no usable time have no place in it, and are rejected at once."""

    read: int = 0
    rejections: list[Rejection] = field(default_factory=list)
    share_through: dict[int, float] = field(default_factory=dict)
    """For each batch's stamp, the share of the posts that are in that batch or before it."""


def write_spool(
    files: Sequence[Path],
    path: Path,
    *,
    batch_posts: int,
    batch_bytes: int,
    max_text_chars: int,
    on_read: Callable[[int], object],
) -> Spool:
    """Sort the files into `path`. The lines stay on disk: memory holds a few numbers for each."""
    spool = Spool()
    times, offsets = array("q"), array("q", [0])
    with tempfile.TemporaryFile(dir=path.parent) as unsorted, path.open("wb") as out:
        for index, file in enumerate(files):
            for time_ms, line in _timed_lines(file, index, max_text_chars, spool.rejections):
                times.append(time_ms)
                offsets.append(offsets[-1] + unsorted.write(line))
                if len(times) % _REPORT_EVERY_POSTS == 0:
                    on_read(len(times))
        unsorted.flush()
        spool.read = len(times) + len(spool.rejections)

        order = np.argsort(times, kind="stable")
        starts, sizes = np.asarray(offsets)[order], np.diff(offsets)[order]
        loads = np.maximum(1 / batch_posts, sizes / batch_bytes)
        part = 0
        for stamp_ms, first, end in cut_batches(np.asarray(times)[order], loads):
            part = _copy_batch(unsorted, out, starts[first:end], sizes[first:end], stamp_ms, part)
            spool.share_through[stamp_ms] = end / len(times)
    return spool


def label_parts(stamp_ms: int, lines: Iterable[bytes]) -> list[tuple[str, list[bytes]]]:
    """A batch that is in memory as the spool would give it: at least one part, each a label and its lines."""
    label = _label(stamp_ms, 0)
    parts: list[list[bytes]] = [[]]
    room = PART_BYTES
    for line in lines:
        if room <= 0:
            parts.append([])
            room = PART_BYTES
        room -= len(line)
        parts[-1].append(label + line)
    return [(label.decode(), part) for part in parts]


def split_spool_line(line: bytes) -> tuple[str, bytes]:
    """The origin, and the line as the user wrote it."""
    label, _, original = line.partition(b" ")
    return label[STAMP_DIGITS + PART_DIGITS :].decode(), original


def split_origin(origin: str) -> tuple[int, int]:
    """The file's index among the inputs and the line's number in it, or a partition and an offset."""
    index, number = origin.split(":")
    return int(index), int(number)


def _label(stamp_ms: int, part: int) -> bytes:
    return b"%0*d%0*d" % (STAMP_DIGITS, stamp_ms, PART_DIGITS, part)


def _timed_lines(
    file: Path, index: int, max_text_chars: int, rejections: list[Rejection]
) -> Iterator[tuple[int, bytes]]:
    earlier = len(rejections)
    first_line = b""
    timed = False
    for number, line in read_lines(file):
        first_line = first_line or line
        if (time_ms := peek_time_ms(line)) is None:
            post = parse_line(line, f"{index}:{number}", max_text_chars)
            if isinstance(post, Rejection):
                rejections.append(post)
                continue
            time_ms = post.time_ms
        timed = True
        yield time_ms, b"%d:%d %b\n" % (index, number, line)
    # An array with a post on each line has one that is valid by itself: the last, which has no comma.
    opens_array = first_line == b"[" or (first_line.startswith(b"[{") and first_line.endswith(b","))
    if opens_array or (first_line and not timed):
        _refuse_other_formats(file, first_line, rejections[earlier:])


def _refuse_other_formats(file: Path, first_line: bytes, rejections: list[Rejection]) -> None:
    """One message for the file helps more than a rejection for each of its lines."""
    if first_line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"{\x00" in first_line[:4]:
        problem = "is UTF-16 text: save it as UTF-8"
    elif first_line.startswith(b"["):
        problem = "is a JSON array, not JSON Lines: put one post on each line, as `jq -c '.[]'` does"
    elif first_line == b"{":
        problem = "is indented JSON, not JSON Lines: put one post on each line, as `jq -c .` does"
    elif b"}\r{" in first_line:
        problem = "ends its lines with CR alone: save it with LF or CRLF"
    elif not all(isinstance(line, RejectedLine) and line.reason in _NOT_A_POST for line in rejections):
        return
    elif first_line.startswith(b"{") or not any(mark in first_line for mark in b",;\t") or 0 in first_line:
        problem = f"is not JSON Lines: no line holds a post, and for the first, {rejections[0].detail}"
    else:
        problem = "looks like CSV, not JSON Lines: write each post as one JSON object on a line"
    raise InputError(f"{file} {problem}")


def _copy_batch(
    unsorted: IO[bytes], out: IO[bytes], starts: np.ndarray, sizes: np.ndarray, stamp_ms: int, part: int
) -> int:
    """Returns the next free part number. Numbers run on across batches, to spread parts over subtasks."""
    descriptor = unsorted.fileno()
    room, label = 0, b""
    for start, size in zip(starts.tolist(), sizes.tolist(), strict=True):
        if room <= 0:
            room, label = PART_BYTES, _label(stamp_ms, part)
            part += 1
        room -= size
        # A memory map would be a little faster, but would count as the size of the input in memory.
        out.write(label + os.pread(descriptor, size, start))
    return part
