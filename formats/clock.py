"""The clock, the live twin of the spool: records from Kafka become batches of whole steps, in order.

Each partition has its own time, that of its newest post. A post is judged late against its own partition,
so the verdict does not depend on how partitions were interleaved, or on restarts. Posts are held until
every partition has passed the end of their step by the lateness. `silence.py` moves quiet partitions on.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Protocol

import msgspec
import numpy as np

from ..models.codec import decode, encode
from ..models.post import Rejection
from ..models.stage import STEP_MS, Output, step_end_ms
from ..models.units import as_moment
from .posts import parse_line, peek_time_ms

Record = tuple[int, int, int, bytes]
"""Partition, offset, Kafka timestamp in milliseconds, and value."""


class Partition(msgspec.Struct):
    next_offset: int
    time_ms: int = 0
    """Of its newest post."""
    quiet_until_ms: int = 0
    """How far the stream has gone while this partition was known to have nothing."""


class Bundle(msgspec.Struct):
    """What the clock knows of some held posts without reading them."""

    first_ms: int
    last_ms: int
    load: float
    """The share of a batch that they fill."""


class ClockState(msgspec.Struct):
    partitions: dict[int, Partition]
    bundles: dict[int, Bundle] = msgspec.field(default_factory=dict)
    next_bundle: int = 0
    newest_ms: int = 0
    """The time of the partition that is furthest ahead."""
    closed_ms: int = 0
    """The end of the last step that takes no more posts."""
    released_ms: int = 0


class Shelf(Protocol):
    """The held posts, by bundle. They are apart from the state, since a backlog can outgrow memory."""

    def __getitem__(self, key: int, /) -> bytes: ...
    def __setitem__(self, key: int, value: bytes, /) -> None: ...
    def __delitem__(self, key: int, /) -> None: ...


@dataclass(frozen=True)
class Release:
    """One batch, perhaps empty: every post before `until_ms` that no earlier one had."""

    stamp_ms: int
    until_ms: int
    lines: list[bytes]
    """Each is a post's origin, a space, and the record's value."""


@dataclass(frozen=True, kw_only=True)
class Clock:
    """Logic with no state of its own."""

    lateness_ms: int
    future_tolerance_ms: int
    batch_posts: int
    batch_bytes: int
    max_text_chars: int
    starts: Mapping[int, int]
    ends: Mapping[int, int] | None

    def start(self) -> ClockState:
        return ClockState({number: Partition(offset) for number, offset in self.starts.items()})

    def take(self, state: ClockState, shelf: Shelf, records: Iterable[Record]) -> Output[None]:
        """Hold or reject each record. Those of one partition must come in order of offset."""
        output = Output[None]()
        times, lines = [], []
        for number, offset, timestamp_ms, value in records:
            partition = state.partitions.get(number) or state.partitions.setdefault(number, Partition(0))
            partition.next_offset = offset + 1
            time_ms = peek_time_ms(value)
            earliest_ms = max(partition.time_ms - self.lateness_ms, state.closed_ms)
            if time_ms is None or not earliest_ms <= time_ms <= timestamp_ms + self.future_tolerance_ms:
                time_ms = self._judge(value, f"{number}:{offset}", earliest_ms, timestamp_ms)
                if isinstance(time_ms, Rejection):
                    output.rejections.append(time_ms)
                    continue
            if time_ms > partition.time_ms:
                # A post that is a little ahead of its record counts, but must not make others late.
                partition.time_ms = max(partition.time_ms, min(time_ms, timestamp_ms))
            times.append(time_ms)
            lines.append(b"%d:%d %b" % (number, offset, value))
        if lines:
            self._shelve(state, shelf, state.next_bundle, np.array(times), lines)
            state.next_bundle += 1
        state.newest_ms = max(state.newest_ms, *(each.time_ms for each in state.partitions.values()))
        output.counts["read"] = len(lines) + len(output.rejections)
        return output

    def finish(self, state: ClockState) -> None:
        """The input has ended, so nothing is left to wait for."""
        state.closed_ms = max(
            [state.closed_ms, *(step_end_ms(each.last_ms) for each in state.bundles.values())]
        )

    def release(self, state: ClockState, shelf: Shelf, only_full: bool) -> Release | None:
        """The next batch. A backlog asks for full ones only, since each batch rewrites megabytes of state."""
        self._close_steps(state)
        until_ms = _end_of_full_batch(state) or (state.released_ms if only_full else state.closed_ms)
        if until_ms == state.released_ms:
            return None
        due = {key: bundle for key, bundle in state.bundles.items() if bundle.first_ms < until_ms}
        released = []
        for key, bundle in due.items():
            times, lines = decode(shelf[key], tuple[np.ndarray, list[bytes]])
            released += compress(lines, (times < until_ms).tolist())
            if bundle.last_ms < until_ms:
                del shelf[key], state.bundles[key]
            else:
                later = times >= until_ms
                self._shelve(state, shelf, key, times[later], list(compress(lines, later.tolist())))
        state.released_ms = until_ms
        stamp_ms = min((step_end_ms(bundle.first_ms) for bundle in due.values()), default=until_ms)
        return Release(stamp_ms, until_ms, released)

    def _judge(self, value: bytes, origin: str, earliest_ms: int, timestamp_ms: int) -> int | Rejection:
        """The slow way, for a record that a glance has not cleared."""
        post = parse_line(value, origin, self.max_text_chars)
        if isinstance(post, Rejection):
            return post
        if post.time_ms > timestamp_ms + self.future_tolerance_ms:
            detail = f"dated {_show(post.time_ms)}, but its Kafka timestamp is {_show(timestamp_ms)}"
            return Rejection(post.id, origin, "future_time", detail)
        if post.time_ms < earliest_ms:
            detail = (
                f"dated {_show(post.time_ms)}, when only posts from {_show(earliest_ms)} on still counted"
            )
            return Rejection(post.id, origin, "late", detail)
        return post.time_ms

    def _shelve(
        self, state: ClockState, shelf: Shelf, key: int, times: np.ndarray, lines: list[bytes]
    ) -> None:
        shelf[key] = data = bytes(encode((times, lines)))
        load = max(len(lines) / self.batch_posts, len(data) / self.batch_bytes)
        state.bundles[key] = Bundle(int(times.min()), int(times.max()), load)

    def _close_steps(self, state: ClockState) -> None:
        times = [
            max(partition.time_ms, partition.quiet_until_ms)
            for number, partition in state.partitions.items()
            if self.ends is None or partition.next_offset < self.ends.get(number, 0)
        ]
        passed_ms = min(times, default=0) - self.lateness_ms
        state.closed_ms = max(state.closed_ms, passed_ms // STEP_MS * STEP_MS)


def _end_of_full_batch(state: ClockState) -> int | None:
    load = 0.0
    for bundle in sorted(state.bundles.values(), key=lambda bundle: bundle.last_ms):
        load += bundle.load
        if load >= 1:
            return step_end_ms(bundle.last_ms) if bundle.last_ms < state.closed_ms else None
    return None


def _show(time_ms: int) -> str:
    return as_moment(time_ms).isoformat(timespec="seconds")
