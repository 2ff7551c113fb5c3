"""The first photo operator of a live run that writes its updates only to a folder."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pyflink.datastream import RuntimeContext
from pyflink.datastream.state import ValueStateDescriptor

from ..formats.sink_cursor import SinkCursor
from ..models.codec import decode, encode
from ..models.settings import Settings
from .photo_albums import KeepAlbums
from .records import bytes_type

BYTES_PER_TICK = 1 << 20
"""A tick ends with the file in which it reaches this, so that checkpoints go on during a backlog."""


class FollowFolder(KeepAlbums):
    """At each tick it reads the new files. Flink's own file source would remember every name for ever."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        super().__init__(settings, live=True)
        self._folder = folder

    def open(self, runtime_context: RuntimeContext) -> None:
        super().open(runtime_context)
        self._cursor = runtime_context.get_state(ValueStateDescriptor("cursor", bytes_type()))

    def process_element(self, value: bytes, ctx: Any) -> Any:
        stored = self._cursor.value()
        cursor, room = SinkCursor() if stored is None else decode(stored, SinkCursor), BYTES_PER_TICK
        for time_ns, name in cursor.unread(self._folder):
            cursor.recent[name], lines = time_ns, b""
            with suppress(FileNotFoundError):  # deleted for its age
                lines = (self._folder / name).read_bytes()
            for line in lines.splitlines():
                yield from super().process_element(line, ctx)
            if (room := room - len(lines)) <= 0:
                break
        self._cursor.update(bytes(encode(cursor)))
