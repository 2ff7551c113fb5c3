"""The spool: the lines of all input files, merged, sorted by time and labelled for the Flink job.

Flink reads several files in any order while its watermark advances, and its SQL misreads offsets
in times. So the order and the batches are settled here, and the JVM reads only two plain numbers.
A line of the spool is: its batch's stamp, its part's number, its origin, a space, and a post's line:
the user's own, if it is in Quadwatch's format.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np

from ..models.post import Post, Rejection
from .batches import cut_batches
from .posts import encode_post, parse_line, peek_time_ms
from .readers.order import Timed, sorted_by_time
from .readers.reader import Reader, origin_key
from .readers.settings import DEFAULT_INPUT, InputSettings

STAMP_DIGITS = 13
PART_DIGITS = 9
PART_BYTES = 4 << 20
"""A batch travels in parts of about this size, so that one huge minute cannot make one huge row."""

_REPORT_EVERY_POSTS = 10_000


@dataclass
class Spool:
    """What went into a spool. Lines with no usable time have no place in it, and are rejected at once."""

    reader: Reader
    read: int = 0
    rejections: list[Rejection] = field(default_factory=list)
    share_through: dict[int, float] = field(default_factory=dict)
    """For each batch's stamp, the share of the posts that are in that batch or before it."""

    def placed(self, later: Iterable[Rejection]) -> Iterator[tuple[Rejection, dict[str, str | int]]]:
        """Its own rejections and the job's, once each and in the input's order, with their places in it."""
        by_origin = {origin_key(rejection.origin): rejection for rejection in (*self.rejections, *later)}
        return ((by_origin[key], self.reader.place(by_origin[key].origin)) for key in sorted(by_origin))


def write_spool(
    files: Sequence[Path],
    path: Path,
    *,
    batch_posts: int,
    batch_bytes: int,
    max_text_chars: int,
    on_read: Callable[[int], object],
    settings: InputSettings = DEFAULT_INPUT,
) -> Spool:
    """Sort the files into `path`. Memory holds a few numbers for each post, and the rejections."""
    spool = Spool(Reader(files, settings, max_text_chars))
    times, sizes = array("q"), array("q")

    def timed_lines() -> Iterator[Timed]:
        for entry in spool.reader.entries():
            if isinstance(entry, tuple):
                index, number, line = entry
                if (time_ms := peek_time_ms(line)) is None:
                    post = parse_line(line, f"{index}:{number}", max_text_chars)
                    if isinstance(post, Rejection):
                        spool.rejections.append(post)
                        continue
                    time_ms = post.time_ms
                line = b"%d:%d %b\n" % entry
            elif isinstance(entry, Post):
                time_ms, line = entry.time_ms, b"%b %b\n" % (entry.origin.encode(), encode_post(entry))
            else:
                spool.rejections.append(entry)
                continue
            times.append(time_ms)
            sizes.append(len(line))
            if len(times) % _REPORT_EVERY_POSTS == 0:
                on_read(len(times))
            yield time_ms, line

    ordered = sorted_by_time(timed_lines())
    spool.read = len(times) + len(spool.rejections)
    order = np.argsort(times, kind="stable")
    loads = np.maximum(1 / batch_posts, np.asarray(sizes)[order] / batch_bytes)
    with path.open("wb", buffering=PART_BYTES) as out:
        part = 0
        for stamp_ms, first, end in cut_batches(np.asarray(times)[order], loads):
            part = _write_batch(out, islice(ordered, end - first), stamp_ms, part)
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
    """The partition and the offset of a Kafka record."""
    index, number = origin.split(":")
    return int(index), int(number)


def _label(stamp_ms: int, part: int) -> bytes:
    return b"%0*d%0*d" % (STAMP_DIGITS, stamp_ms, PART_DIGITS, part)


def _write_batch(out: IO[bytes], lines: Iterable[Timed], stamp_ms: int, part: int) -> int:
    """Returns the next free part number. Numbers run on across batches, to spread parts over subtasks."""
    room, label = 0, b""
    for _, line in lines:
        if room <= 0:
            room, label = PART_BYTES, _label(stamp_ms, part)
            part += 1
        room -= len(line)
        out.write(label + line)
    return part
