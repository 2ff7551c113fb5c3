"""The keyed operators, which drive any one stage: they keep the stage's state, and its clock."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pyflink.datastream import KeyedProcessFunction, RuntimeContext

from ..models.settings import Settings
from ..models.stage import Output
from .layout import time_of, value_of
from .metrics import StageMetrics
from .records import Send, notes
from .tickets import redeem
from .worker import load_pipeline

Waiting = dict[int, list[bytes]]
"""Letters by their stamp."""


class RunStage(KeyedProcessFunction):
    """Calls the stage for each letter as it comes, and at its wake times, for which there is a timer.

    This is for a stage whose keys each hear from one sender, whose letters therefore come in order of time.
    """

    def __init__(self, name: str, settings: Settings, send: Send) -> None:
        self._name = name
        self._settings = settings
        self._send = send

    def open(self, runtime_context: RuntimeContext) -> None:
        from .store import state_of  # it loads Beam, which the process that builds the graph can do without

        self._stage = {stage.name: stage for stage in load_pipeline(self._settings).stages}[self._name]
        self._messages_type = list[self._stage.message_type]
        self._state = state_of(runtime_context, self._stage.state_type)
        self._metrics = StageMetrics(runtime_context.get_metrics_group(), self._name)

    def process_element(self, value: bytes, ctx: KeyedProcessFunction.Context) -> Any:
        letter = redeem(value)
        return self._catch_up(ctx, {time_of(letter): [letter]}, time_of(letter))

    def on_timer(self, timestamp: int, ctx: Any) -> Any:
        # PyFlink hands over all due timers at once, so one that is set here would fire after later ones.
        # The first timer therefore does all the work up to the watermark, and the others find none.
        return self._catch_up(ctx, {}, ctx.timer_service().current_watermark())

    def _catch_up(self, ctx: Any, waiting: Waiting, until_ms: int) -> Iterator[object]:
        """Make every call that is due by then, and take the letters that they read out of `waiting`."""
        with self._metrics.timed():
            key, timers, stamps = ctx.get_current_key(), ctx.timer_service(), sorted(waiting)
            state, old_wake_ms = self._state.value() or (None, None)
            wake_ms, total = old_wake_ms, None
            while (now_ms := _earliest(stamps, wake_ms)) is not None and now_ms <= until_ms:
                letters = waiting.pop(heapq.heappop(stamps)) if now_ms in waiting else []
                messages = [each for letter in letters for each in value_of(letter, self._messages_type)]
                state = self._stage.start(key) if state is None else state
                output = self._stage.process(state, messages, now_ms)
                yield from self._send(output, now_ms)
                total = total or Output()
                total.counts.update(output.counts)
                total.rejections += output.rejections
                state, wake_ms = (None, None) if output.finished else (state, output.wake_ms)
            if total is None:
                return
        if state is None:
            self._state.clear()
        else:
            self._state.update((state, wake_ms))
        self._metrics.count(total)
        yield from notes(self._name, total)
        if old_wake_ms is not None:
            timers.delete_event_time_timer(old_wake_ms)
        if now_ms is not None:
            timers.register_event_time_timer(now_ms)


class CollectAndRunStage(RunStage):
    """For keys with many senders: letters wait in an inbox until the watermark passes their stamp.

    There is always a timer at the earliest of the stamps in a key's inbox and its wake time.
    """

    def open(self, runtime_context: RuntimeContext) -> None:
        from .store import inbox_of

        super().open(runtime_context)
        self._inbox = inbox_of(runtime_context)

    def process_element(self, value: bytes, ctx: KeyedProcessFunction.Context) -> None:
        letter = redeem(value)
        self._inbox.add(letter)
        ctx.timer_service().register_event_time_timer(time_of(letter))

    def on_timer(self, timestamp: int, ctx: Any) -> Any:
        waiting = defaultdict(list)
        for letter in self._inbox.get():
            waiting[time_of(letter)].append(letter)
        stamps = len(waiting)
        yield from self._catch_up(ctx, waiting, ctx.timer_service().current_watermark())
        if len(waiting) < stamps:
            self._inbox.update([letter for letters in waiting.values() for letter in letters])


def _earliest(stamps: list[int], wake_ms: int | None) -> int | None:
    return min(stamps[:1] if wake_ms is None else [*stamps[:1], wake_ms], default=None)
