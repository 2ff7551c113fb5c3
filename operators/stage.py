"""The keyed operator, which drives any one stage: it keeps the stage's state, and its clock."""

import heapq
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from pyflink.datastream import KeyedProcessFunction, RuntimeContext
from pyflink.datastream.state import ListStateDescriptor, ValueStateDescriptor

from ..models.codec import decode, encode
from ..models.settings import Settings
from ..models.stage import Output
from .records import Letter, bytes_type, notes
from .worker import load_pipeline

_TIME = struct.Struct(">q")
_NO_WAKE = -1


class RunStage(KeyedProcessFunction):
    """Holds a key's messages until the watermark passes their stamp, then calls the stage in order of time.

    A key has two pieces of Flink state, since each costs a round trip to the JVM whenever it changes.
    An entry of `inbox` is encoded messages followed by their stamp, and `state` is the stage's encoded
    state followed by its wake time. There is always a timer at the earliest of those times.
    """

    def __init__(
        self, name: str, settings: Settings, send: Callable[[Output[Any], int], Iterator[object]]
    ) -> None:
        self._name = name
        self._settings = settings
        self._send = send

    def open(self, runtime_context: RuntimeContext) -> None:
        self._stage = {stage.name: stage for stage in load_pipeline(self._settings).stages}[self._name]
        self._messages_type = list[self._stage.message_type]
        self._inbox = runtime_context.get_list_state(ListStateDescriptor("inbox", bytes_type()))
        self._state = runtime_context.get_state(ValueStateDescriptor("state", bytes_type()))

    def process_element(self, value: Letter, ctx: KeyedProcessFunction.Context) -> None:
        stamp_ms, messages = value
        self._inbox.add(messages + _TIME.pack(stamp_ms))
        ctx.timer_service().register_event_time_timer(stamp_ms)

    def on_timer(self, timestamp: int, ctx: Any) -> Any:
        # PyFlink hands over all due timers at once, so one that is set here would fire after later ones.
        # The first timer therefore does all the work up to the watermark, and the others find none.
        timers = ctx.timer_service()
        watermark_ms = timers.current_watermark()
        waiting: dict[int, list[bytes]] = defaultdict(list)
        for entry in self._inbox.get():
            waiting[_time_of(entry)].append(entry)
        stamps = sorted(waiting)
        stored = self._state.value()
        old_wake_ms = wake_ms = None if stored is None or _time_of(stored) == _NO_WAKE else _time_of(stored)
        now_ms = _earliest(stamps, wake_ms)
        if now_ms is None or now_ms > watermark_ms:
            return

        state = None if stored is None else _value_of(stored, self._stage.state_type)
        total = Output()
        while now_ms is not None and now_ms <= watermark_ms:
            entries = waiting.pop(heapq.heappop(stamps)) if now_ms in waiting else []
            if state is None:
                state = self._stage.start(ctx.get_current_key())
            output = self._stage.process(state, self._messages(entries), now_ms)
            yield from self._send(output, now_ms)
            total.counts.update(output.counts)
            total.rejections += output.rejections
            state, wake_ms = (None, None) if output.finished else (state, output.wake_ms)
            now_ms = _earliest(stamps, wake_ms)
        yield from notes(self._name, total)

        self._inbox.update([entry for entries in waiting.values() for entry in entries])
        self._store(state, wake_ms)
        if old_wake_ms is not None:
            timers.delete_event_time_timer(old_wake_ms)
        if now_ms is not None:
            timers.register_event_time_timer(now_ms)

    def _messages(self, entries: list[bytes]) -> list[Any]:
        return [message for entry in entries for message in _value_of(entry, self._messages_type)]

    def _store(self, state: object, wake_ms: int | None) -> None:
        if state is None:
            self._state.clear()
        else:
            data = encode(state)
            data += _TIME.pack(_NO_WAKE if wake_ms is None else wake_ms)
            self._state.update(data)


def _time_of(data: bytes) -> int:
    return _TIME.unpack_from(data, -_TIME.size)[0]


def _value_of(data: bytes, kind: type[Any]) -> Any:
    view: Any = memoryview(data)  # a state can be tens of megabytes, which a plain slice would copy
    return decode(view[: -_TIME.size], kind)


def _earliest(stamps: list[int], wake_ms: int | None) -> int | None:
    return min(stamps[:1] if wake_ms is None else [*stamps[:1], wake_ms], default=None)
