"""`quadwatch replay`: recorded posts into a topic."""

import heapq
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec
from kafka import KafkaProducer
from kafka.errors import MessageSizeTooLargeError

from ..formats.kafka_client import client_options, ensure_topic, explained
from ..formats.kafka_settings import KafkaSettings
from ..formats.lines import read_lines
from ..formats.posts import peek_time_ms
from ..models.errors import InputError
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
) -> int:
    """Deal the lines out over the partitions, as they are, bad ones too. Returns how many were sent.

    Each record's timestamp is the moment at which it is sent: retention would delete one as old as its post.
    """
    topic = kafka.require_topic()
    lines = _merged(files, sort)
    first = next(lines, None)  # opens every file, so a wrong name leaves no topic behind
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
    return sent


def _merged(files: Sequence[Path], sort: bool) -> Iterator[TimedLine]:
    """Each file keeps its own order unless it is sorted, so that a recording's late posts stay late."""
    streams = [((peek_time_ms(line), line) for _, line in read_lines(file)) for file in files]
    if sort:
        return iter(sorted(chain(*streams), key=_time_or_first))
    return heapq.merge(*streams, key=_time_or_first)


def _time_or_first(timed: TimedLine) -> int:
    return timed[0] or 0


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
