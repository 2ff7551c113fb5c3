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
    """Events wait in Flink's state until there is a batch, the wait is over, or the input ends."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def open(self, runtime_context: RuntimeContext) -> None:
        prepare_worker()
        from ..models.photos.review import Reviewer

        self._reviewer = Reviewer(self._settings)
        self._inbox = runtime_context.get_list_state(ListStateDescriptor(INBOX, bytes_type()))
        self._waiting = runtime_context.get_state(ValueStateDescriptor("waiting", Types.INT()))
        self._metrics = StageMetrics(runtime_context.get_metrics_group(), STAGE_NAME)

    def process_element(self, value: bytes, ctx: Any) -> Any:
        photos, timers = self._settings.photos, ctx.timer_service()
        self._inbox.add(value)
        self._waiting.update(waiting := (self._waiting.value() or 0) + 1)
        if waiting >= photos.batch_events:
            yield from self._review()
        else:
            wait_ms = round(1000 * photos.batch_wait_s)
            timers.register_processing_time_timer((timers.current_processing_time() // wait_ms + 1) * wait_ms)
            # Flink drops the timers of the wall clock when a job ends, and fires those of the stream's.
            timers.register_event_time_timer(_END_OF_INPUT_MS)

    def on_timer(self, timestamp: int, ctx: Any) -> Any:
        yield from self._review()

    def _review(self) -> Iterator[object]:
        with self._metrics.timed():
            output = self._reviewer.review(
                [decode(each, self._reviewer.message_type) for each in self._inbox.get()]
            )
        self._inbox.clear()
        self._waiting.clear()
        self._metrics.count(output)
        yield from json_lines(output, 0)
        yield from notes(STAGE_NAME, output)
