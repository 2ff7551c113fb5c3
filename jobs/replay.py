"""`quadwatch replay`: recorded posts into a topic."""

import heapq
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec
from kafka import KafkaProducer
from kafka.errors import MessageSizeTooLargeError

from ..formats.kafka_client import client_options, ensure_topic, explained
from ..formats.kafka_settings import KafkaSettings
from ..formats.lines import MAX_LINE_BYTES
from ..formats.posts import encode_post, peek_time_ms
from ..formats.readers.doubts import SAMPLE_POSTS
from ..formats.readers.order import sorted_by_time
from ..formats.readers.reader import Entry, Reader
from ..formats.readers.settings import DEFAULT_INPUT, InputSettings
from ..models.errors import InputError
from ..models.post import Post
from .progress import Status

TimedLine = tuple[int | None, bytes]

_PRODUCER_OPTIONS = {"batch_size": 1 << 18, "linger_ms": 10, "allow_auto_create_topics": False}
_FLUSH_EVERY_POSTS = 5000
"""The producer has no bound of its own on what it has yet to send."""


def replay(
    files: Sequence[Path],
    kafka: KafkaSettings,
    status: Status,
    *,
    speed: float = math.inf,
    partitions: int | None = None,
    shift: bool = False,
    sort: bool = False,
    settings: InputSettings = DEFAULT_INPUT,
) -> int:
    """Deal the posts out over the partitions. Returns how many were sent.

    Lines in Quadwatch's own format go as they are, bad ones too. Of other formats only valid posts can.
    Each record's timestamp is the moment at which it is sent: retention would delete one as old as its post.
    """
    topic = kafka.require_topic()
    # How long a text may be is for the job to say.
    reader = Reader(files, settings, max_text_chars=MAX_LINE_BYTES, live=not sort)
    lines = _merged(reader, sort)
    first = next(lines, None)  # opens every file, so a wrong one leaves no topic behind
    count = ensure_topic(kafka, topic, partitions)
    if partitions not in (None, count):
        raise InputError(f"the topic {topic} exists already, and its number of partitions is {count}")
    lines = chain([first] if first else [], lines)
    if shift:
        lines = _shifted(lines, speed)
    status.begin(f"Replaying posts into {topic}")
    sent, pending = 0, []
    with explained(kafka), closing(KafkaProducer(**client_options(kafka), **_PRODUCER_OPTIONS)) as producer:
        for line in _paced(lines, speed):
            try:
                pending.append(producer.send(topic, line, partition=sent % count))
            except MessageSizeTooLargeError:
                status.say(f"Left out a line of over {len(line) - 1:,} bytes, which is too long for Kafka")
                continue
            sent += 1
            if len(pending) == _FLUSH_EVERY_POSTS:
                _confirm(producer, pending)
            if not sent % _FLUSH_EVERY_POSTS or speed < math.inf:
                status.count(sent)
        _confirm(producer, pending)
    if remarks := reader.remarks():
        status.say("\n".join(["Left out:", *remarks]))
    return sent


def _merged(reader: Reader, sort: bool) -> Iterator[TimedLine]:
    """Each file keeps its own order unless it is sorted, so that a recording's late posts stay late."""
    if sort:
        timed = ((time_ms or 0, line) for time_ms, line in _timed(reader, reader.entries()))
        yield from ((time_ms or None, line) for time_ms, line in sorted_by_time(timed))
    else:
        streams = [_stream(reader, file) for file in reader.files]
        yield from heapq.merge(*streams, key=lambda timed: timed[0] or 0)
        reader.check_mapping()
    if reader.tally.is_all_faulty:
        raise InputError(f"no post could be read: {reader.example(next(iter(reader.tally.first)))}")


def _stream(reader: Reader, file: Path) -> Iterator[TimedLine]:
    lines = _timed(reader, reader.entries_of(file))
    # What the reader refuses on the evidence of its first posts should not be sent. A pipe cannot wait.
    sample = list(islice(lines, SAMPLE_POSTS if file.is_file() else 0))
    return chain(sample, lines)


def _timed(reader: Reader, entries: Iterable[Entry]) -> Iterator[TimedLine]:
    for entry in entries:
        if isinstance(entry, tuple):
            reader.tally.used += 1
            yield peek_time_ms(entry[2]), entry[2]
        elif isinstance(entry, Post):
            reader.tally.used += 1
            yield entry.time_ms, encode_post(entry)
        else:
            reader.reject(entry)


def _shifted(lines: Iterable[TimedLine], speed: float) -> Iterator[TimedLine]:
    """Keeps the gaps between posts. A quick replay starts in the past, so that no post is sent early."""
    shift_ms = None
    if speed > 1:
        lines = list(lines)
        times = [time_ms for time_ms in map(itemgetter(0), lines) if time_ms is not None] or [0]
        shift_ms = round(time.time() * 1000 + (max(times) - times[0]) / speed) - max(times)
    for time_ms, line in lines:
        if time_ms is not None:
            shift_ms = round(time.time() * 1000) - time_ms if shift_ms is None else shift_ms
            fields = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
            moment = datetime.fromisoformat(msgspec.json.decode(fields["time"]).strip().upper())
            line = msgspec.json.encode({**fields, "time": moment + timedelta(milliseconds=shift_ms)})
        yield time_ms, line


def _paced(lines: Iterable[TimedLine], speed: float) -> Iterator[bytes]:
    origin = None
    for time_ms, line in lines:
        if time_ms is not None and speed < math.inf:
            origin = origin or (time.monotonic(), time_ms)
            if (wait_s := origin[0] + (time_ms - origin[1]) / 1000 / speed - time.monotonic()) > 0:
                time.sleep(wait_s)
        yield line


def _confirm(producer: Any, pending: list[Any]) -> None:
    producer.flush()
    for future in pending:
        if future.failed():
            raise future.exception
    pending.clear()
