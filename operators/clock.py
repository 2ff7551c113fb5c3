"""The operator that drives the clock."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from pyflink.common import Types
from pyflink.datastream import KeyedProcessFunction, RuntimeContext
from pyflink.datastream.state import MapStateDescriptor, ValueStateDescriptor

from ..formats.clock import Clock, ClockState
from ..formats.kafka_settings import KafkaSettings
from ..formats.kafka_watch import TopicWatch
from ..formats.parts import timed_parts
from ..formats.silence import Question, Silence
from ..models.codec import decode, encode
from .gather import CHUNK_RECORDS, unpack
from .metrics import StageMetrics
from .records import bytes_type, notes

_END_OF_INPUT_MS = 2**63 - 1
_BACKLOG_TICKS = 4
"""A backlog is over after this many ticks with no full chunk."""


class RunClock(KeyedProcessFunction):
    """Chunks in, parts of batches out, each with its event time. It has one key, for the sake of RocksDB."""

    def __init__(self, clock: Clock, kafka: KafkaSettings) -> None:
        self._clock = clock
        self._kafka = kafka

    def open(self, runtime_context: RuntimeContext) -> None:
        self._state = runtime_context.get_state(ValueStateDescriptor("clock", bytes_type()))
        self._shelf: Any = runtime_context.get_map_state(
            MapStateDescriptor("held", Types.LONG(), bytes_type())
        )
        self._metrics = StageMetrics(runtime_context.get_metrics_group(), "clock")
        self._silence = Silence(round(self._kafka.quiet_s * 1000))
        self._watch = TopicWatch(self._kafka)
        self._asker = ThreadPoolExecutor(1)  # a dead broker takes seconds not to answer
        self._asked: tuple[Question, Future[dict[int, bool] | None]] | None = None
        self._calm_ticks = 0
        self._is_first = True

    def close(self) -> None:
        self._asker.submit(self._watch.close)
        self._asker.shutdown(wait=False)

    def process_element(self, value: bytes, ctx: KeyedProcessFunction.Context) -> Any:
        state = self._load()
        if self._is_first:
            self._is_first = False
            ctx.timer_service().register_event_time_timer(_END_OF_INPUT_MS)
            if state.released_ms:  # Flink forgets watermarks in a restore
                yield from timed_parts(state.released_ms, state.released_ms, [])
        with self._metrics.timed():
            records = unpack(value)
            self._calm_ticks = 0 if len(records) == CHUNK_RECORDS else self._calm_ticks + (not records)
            output = self._clock.take(state, self._shelf, records)
            if not records:
                self._listen(state)
            release = self._clock.release(state, self._shelf, only_full=self._calm_ticks < _BACKLOG_TICKS)
        self._state.update(encode(state))
        self._metrics.count(output)
        yield from notes("clock", output)
        if release:
            yield from timed_parts(release.stamp_ms, release.until_ms, release.lines)

    def on_timer(self, timestamp: int, ctx: Any) -> Any:
        """The input has ended. One batch for each timer, so that they do not pile up in memory."""
        state = self._load()
        self._clock.finish(state)
        if release := self._clock.release(state, self._shelf, only_full=False):
            self._state.update(encode(state))
            ctx.timer_service().register_event_time_timer(_END_OF_INPUT_MS)
            yield from timed_parts(release.stamp_ms, release.until_ms, release.lines)

    def _load(self) -> ClockState:
        stored = self._state.value()
        return self._clock.start() if stored is None else decode(stored, ClockState)

    def _listen(self, state: ClockState) -> None:
        wall_ms = time.monotonic_ns() // 1_000_000
        if self._asked:
            question, answer = self._asked
            if not answer.done():
                return
            self._silence.hear(state, question, answer.result())
        question = Question.about(state, wall_ms)
        self._asked = question, self._asker.submit(self._watch.drained, question.offsets)
