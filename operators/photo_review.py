"""The operator that scores photos, for many events at once."""

from collections.abc import Iterator
from typing import Any

from pyflink.common import Types
from pyflink.datastream import KeyedProcessFunction, RuntimeContext
from pyflink.datastream.state import ListStateDescriptor, ValueStateDescriptor

from ..models.codec import decode
from ..models.photos.album import STAGE_NAME
from ..models.settings import Settings
from .layout import INBOX
from .metrics import StageMetrics
from .records import bytes_type, json_lines, notes
from .worker import prepare_worker

_END_OF_INPUT_MS = 2**62


class ReviewPhotos(KeyedProcessFunction):
    """Events wait in Flink's state until there is a batch, the wait is over, or the input ends.

    In a live run, empty values tick the wait away. A timer that falls due while the job is down is lost.
    """

    def __init__(self, settings: Settings, live: bool) -> None:
        self._settings = settings
        self._live = live

    def open(self, runtime_context: RuntimeContext) -> None:
        prepare_worker()
        from ..models.photos.review import Reviewer

        self._reviewer = Reviewer(self._settings)
        self._inbox = runtime_context.get_list_state(ListStateDescriptor(INBOX, bytes_type()))
        self._waiting = runtime_context.get_state(ValueStateDescriptor("waiting", Types.INT()))
        self._since_ms = runtime_context.get_state(ValueStateDescriptor("since", Types.LONG()))
        self._metrics = StageMetrics(runtime_context.get_metrics_group(), STAGE_NAME)

    def process_element(self, value: bytes, ctx: Any) -> Any:
        photos, timers = self._settings.photos, ctx.timer_service()
        waiting, now_ms = self._waiting.value() or 0, timers.current_processing_time()
        if value:
            if not waiting:
                self._since_ms.update(now_ms)
                timers.register_event_time_timer(_END_OF_INPUT_MS)
            self._inbox.add(value)
            self._waiting.update(waiting := waiting + 1)
        is_overdue = self._live and waiting and now_ms - self._since_ms.value() >= 1000 * photos.batch_wait_s
        if waiting >= photos.batch_events or is_overdue:
            yield from self._review()

    def on_timer(self, timestamp: int, ctx: Any) -> Any:
        yield from self._review()

    def _review(self) -> Iterator[object]:
        with self._metrics.timed():
            batch = [decode(each, self._reviewer.message_type) for each in self._inbox.get()]
            output = self._reviewer.review(batch)
        for state in (self._inbox, self._waiting, self._since_ms):
            state.clear()
        self._metrics.count(output)
        yield from json_lines(output, 0)
        if not self._live:
            yield from notes(STAGE_NAME, output)
