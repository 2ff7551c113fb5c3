"""The keyed operator, which drives any one stage: it keeps the stage's state, and its clock."""

import heapq
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from pyflink.common import Types
from pyflink.datastream import KeyedProcessFunction, RuntimeContext
from pyflink.datastream.state import ListStateDescriptor, ValueStateDescriptor

from ..models.codec import decode, encode
from ..models.settings import Settings
from ..models.stage import Output
from .records import Envelope, bytes_type, notes
from .worker import load_pipeline

_STAMP = struct.Struct(">q")


class RunStage(KeyedProcessFunction):
    """Holds a key's messages until the watermark passes their stamp, then calls the stage in order of time.

    A key has three pieces of Flink state: `inbox` (a stamp and encoded messages in each entry), `state`
    (the stage's, encoded) and `wake_ms`. There is always a timer at the earliest time in the two.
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
        self._wake_ms = runtime_context.get_state(ValueStateDescriptor("wake_ms", Types.LONG()))

    def process_element(self, value: Envelope, ctx: KeyedProcessFunction.Context) -> None:
        _, stamp_ms, messages = value
        self._inbox.add(_STAMP.pack(stamp_ms) + messages)
        ctx.timer_service().register_event_time_timer(stamp_ms)

    def on_timer(self, timestamp: int, ctx: KeyedProcessFunction.OnTimerContext) -> Any:
        # PyFlink hands over all due timers at once, so one that is set here would fire after later ones.
        # The first timer therefore does all the work up to the watermark, and the others find none.
        timers: Any = ctx.timer_service()
        watermark_ms = timers.current_watermark()
        waiting: dict[int, list[bytes]] = defaultdict(list)
        for entry in self._inbox.get():
            waiting[_STAMP.unpack_from(entry)[0]].append(entry)
        stamps = sorted(waiting)
        old_wake_ms = wake_ms = self._wake_ms.value()
        now_ms = _earliest(stamps, wake_ms)
        if now_ms is None or now_ms > watermark_ms:
            return

        stored = self._state.value()
        state = None if stored is None else decode(stored, self._stage.state_type)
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
        self._state.clear() if state is None else self._state.update(encode(state))
        self._wake_ms.clear() if wake_ms is None else self._wake_ms.update(wake_ms)
        if old_wake_ms is not None:
            timers.delete_event_time_timer(old_wake_ms)
        if now_ms is not None:
            timers.register_event_time_timer(now_ms)

    def _messages(self, entries: list[bytes]) -> list[Any]:
        return [message for entry in entries for message in decode(entry[_STAMP.size :], self._messages_type)]


def _earliest(stamps: list[int], wake_ms: int | None) -> int | None:
    return min(stamps[:1] if wake_ms is None else [*stamps[:1], wake_ms], default=None)
