"""The first photo operator: it keeps an album for each event, and asks for a scoring when one is due."""

from typing import Any

import msgspec
from pyflink.common import Types
from pyflink.datastream import KeyedProcessFunction, RuntimeContext
from pyflink.datastream.state import MapStateDescriptor

from ..models.codec import decode, encode
from ..models.event import EVENT_FORMAT_VERSION, Update
from ..models.photos.album import Album, file_update
from ..models.settings import Settings
from ..models.units import DAY_MS, HOUR_MS
from .metrics import StageMetrics
from .records import bytes_type

SPARE_MS = DAY_MS
"""An open event's album outlasts `events.quiet_hours` by this long, as a wide event closes later."""


class KeepAlbums(KeyedProcessFunction):
    """It has one key, so that an event can hand its posts to the one that it merges into.

    Albums expire by the wall clock, on the hour: a timer is set for each hour at which any does, and drops
    all that are due by then, which makes up for a timer that a restore has lost.
    """

    def __init__(self, settings: Settings, live: bool) -> None:
        self._settings = settings.photos
        self._live = live
        self._open_ms = round(settings.events.quiet_hours * HOUR_MS) + SPARE_MS

    def open(self, runtime_context: RuntimeContext) -> None:
        self._albums = runtime_context.get_map_state(
            MapStateDescriptor("albums", Types.STRING(), bytes_type())
        )
        self._expiry = runtime_context.get_map_state(
            MapStateDescriptor("expiry", Types.STRING(), Types.LONG())
        )
        self._metrics = StageMetrics(runtime_context.get_metrics_group(), "albums")

    def process_element(self, value: bytes, ctx: Any) -> Any:
        try:
            update = msgspec.json.decode(value, type=Update)
        except (msgspec.DecodeError, UnicodeDecodeError):
            update = None
        if update is None or update.format_version != EVENT_FORMAT_VERSION:
            self._metrics.add("unreadable", 1)
        elif not update.is_photo_update:
            self._metrics.add("updates", 1)
            self._timers = ctx.timer_service()
            for request in file_update(self, update, self._settings, self._live):
                yield bytes(encode(request))

    def on_timer(self, timestamp: int, ctx: Any) -> None:
        for event_id in [event_id for event_id, due_ms in self._expiry.items() if due_ms <= timestamp]:
            self._albums.remove(event_id)
            self._expiry.remove(event_id)

    def get(self, event_id: str) -> Album | None:
        data = self._albums.get(event_id)
        return None if data is None else decode(data, Album)

    def __setitem__(self, event_id: str, album: Album) -> None:
        kept_ms = HOUR_MS if album.has_ended else self._open_ms
        due_ms = ((self._timers.current_processing_time() + kept_ms) // HOUR_MS + 1) * HOUR_MS
        self._albums.put(event_id, bytes(encode(album)))
        self._expiry.put(event_id, due_ms)
        self._timers.register_processing_time_timer(due_ms)
