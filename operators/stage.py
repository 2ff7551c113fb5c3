"""The keyed operator, which drives any one stage: it keeps the stage's state, and its clock."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from pyflink.datastream import KeyedProcessFunction, RuntimeContext
from pyflink.datastream.state import ListStateDescriptor, ValueStateDescriptor

from ..models.codec import encode
from ..models.settings import Settings
from ..models.stage import Output
from .layout import INBOX, STATE, time_of, time_suffix, value_of, wake_of
from .metrics import StageMetrics
from .records import Letter, bytes_type, notes
from .worker import load_pipeline


class RunStage(KeyedProcessFunction):
    """Holds a key's messages until the watermark passes their stamp, then calls the stage in order of time.

    There is always a timer at the earliest of the stamps in a key's inbox and its wake time.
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
        self._inbox = runtime_context.get_list_state(ListStateDescriptor(INBOX, bytes_type()))
        self._state = runtime_context.get_state(ValueStateDescriptor(STATE, bytes_type()))
        self._metrics = StageMetrics(runtime_context.get_metrics_group(), self._name)

    def process_element(self, value: Letter, ctx: KeyedProcessFunction.Context) -> None:
        stamp_ms, messages = value
        self._inbox.add(messages + time_suffix(stamp_ms))
        ctx.timer_service().register_event_time_timer(stamp_ms)

    def on_timer(self, timestamp: int, ctx: Any) -> Any:
        with self._metrics.timed():
            yield from self._catch_up(ctx)

    def _catch_up(self, ctx: Any) -> Iterator[object]:
        # PyFlink hands over all due timers at once, so one that is set here would fire after later ones.
        # The first timer therefore does all the work up to the watermark, and the others find none.
        timers = ctx.timer_service()
        watermark_ms = timers.current_watermark()
        waiting: dict[int, list[bytes]] = defaultdict(list)
        for entry in self._inbox.get():
            waiting[time_of(entry)].append(entry)
        stamps = sorted(waiting)
        stored = self._state.value()
        old_wake_ms = wake_ms = None if stored is None else wake_of(stored)
        now_ms = _earliest(stamps, wake_ms)
        if now_ms is None or now_ms > watermark_ms:
            return

        state = None if stored is None else value_of(stored, self._stage.state_type)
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
        self._metrics.count(total)
        yield from notes(self._name, total)

        self._inbox.update([entry for entries in waiting.values() for entry in entries])
        self._store(state, wake_ms)
        if old_wake_ms is not None:
            timers.delete_event_time_timer(old_wake_ms)
        if now_ms is not None:
            timers.register_event_time_timer(now_ms)

    def _messages(self, entries: list[bytes]) -> list[Any]:
        return [message for entry in entries for message in value_of(entry, self._messages_type)]

    def _store(self, state: object, wake_ms: int | None) -> None:
        if state is None:
            self._state.clear()
        else:
            data = encode(state)
            data += time_suffix(wake_ms)
            self._state.update(data)


def _earliest(stamps: list[int], wake_ms: int | None) -> int | None:
    return min(stamps[:1] if wake_ms is None else [*stamps[:1], wake_ms], default=None)
