"""The spool: the lines of all input files, merged, sorted by time and cut into batches for the Flink job.

Flink reads several files in any order while its watermark advances, and its SQL misreads offsets
in times. So the order and the batches are settled here. A line of the spool is a whole part of a batch:
its event time, a space, and the part in Base64, since a Java string would silently mend invalid UTF-8.
"""

import tempfile
from array import array
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import IO

import numpy as np

from ..models.post import Post, Rejection
from .batches import cut_batches
from .parts import PART_BYTES, TimedPart, timed_parts
from .posts import encode_post, parse_line, peek_time_ms
from .readers.order import sorted_by_time
from .readers.reader import Reader, origin_key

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

    def write(self, path: Path, batch_posts: int, batch_bytes: int, on_read: Callable[[int], object]) -> None:
        """Sort the files into `path`. Memory holds a few numbers for each post, and the rejections."""
        with tempfile.TemporaryFile(buffering=PART_BYTES, dir=path.parent) as as_read, path.open("wb") as out:
            times, sizes = self._read_into(as_read, on_read)
            self.read = len(times) + len(self.rejections)
            as_read.seek(0)
            lines = map(itemgetter(slice(-1)), as_read)
            if np.any(np.diff(times) < 0):
                lines = map(itemgetter(1), sorted_by_time(zip(times, lines, strict=True)))
            order = np.argsort(times, kind="stable")
            loads = np.maximum(1 / batch_posts, np.asarray(sizes)[order] / batch_bytes)
            for stamp_ms, first, end in cut_batches(np.asarray(times)[order], loads):
                for part, time_ms in timed_parts(stamp_ms, stamp_ms, islice(lines, end - first)):
                    out.writelines((b"%d " % time_ms, b2a_base64(part)))
                self.share_through[stamp_ms] = end / len(times)

    def _read_into(self, out: IO[bytes], on_read: Callable[[int], object]) -> tuple[array, array]:
        """Write each post's line after its origin. Returns their times and sizes."""
        times, sizes = array("q"), array("q")
        for entry in self.reader.entries():
            if isinstance(entry, tuple):
                index, number, line = entry
                if (time_ms := peek_time_ms(line)) is None:
                    post = parse_line(line, f"{index}:{number}", self.reader.max_text_chars)
                    if isinstance(post, Rejection):
                        self.rejections.append(post)
                        continue
                    time_ms = post.time_ms
                line = b"%d:%d %b\n" % entry
            elif isinstance(entry, Post):
                time_ms, line = entry.time_ms, b"%b %b\n" % (entry.origin.encode(), encode_post(entry))
            else:
                self.rejections.append(entry)
                continue
            times.append(time_ms)
            sizes.append(out.write(line))
            if len(times) % _REPORT_EVERY_POSTS == 0:
                on_read(len(times))
        return times, sizes


def read_spool_line(line: str) -> TimedPart:
    time_ms, _, part = line.partition(" ")
    return a2b_base64(part), int(time_ms)


def split_origin(origin: str) -> tuple[int, int]:
    """The partition and the offset of a Kafka record."""
    index, number = origin.split(":")
    return int(index), int(number)
