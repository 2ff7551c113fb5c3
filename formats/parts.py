"""Parts: how a batch of lines travels to the parser, from a spool or from the clock."""

from collections.abc import Iterable, Iterator

from ..models.codec import decode, encode

PART_BYTES = 1 << 20
"""Parsed, a part is under four times this. Flink passes any record of over 5 MB through the disk."""

TimedPart = tuple[bytes, int]
"""A part and its event time. The watermark follows one millisecond behind."""


def timed_parts(stamp_ms: int, until_ms: int, lines: Iterable[bytes]) -> Iterator[TimedPart]:
    """A line is a post's origin, a space, and its JSON. The last part takes the watermark to `until_ms`."""
    part, room = [], PART_BYTES
    for line in lines:
        if room <= 0:
            yield bytes(encode((stamp_ms, part))), stamp_ms
            part, room = [], PART_BYTES
        room -= len(line)
        part.append(line)
    yield bytes(encode((stamp_ms, part))), until_ms + 1


def read_part(part: bytes) -> tuple[int, Iterator[tuple[str, bytes]]]:
    """The stamp, and each post's origin and JSON. The JSON stays bytes, since it may not be UTF-8."""
    stamp_ms, lines = decode(part, tuple[int, list[bytes]])
    halves = (line.partition(b" ") for line in lines)
    return stamp_ms, ((origin.decode(), original) for origin, _, original in halves)
