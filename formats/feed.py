"""The one way to read or follow a run's updates: a finished folder, a live folder or a Kafka topic."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import msgspec

from ..models.errors import InputError
from ..models.event import EVENT_FORMAT_VERSION, Update
from .results import UPDATES_FILE
from .sink_cursor import SinkCursor

SINK_FOLDER = "updates"
PAGE_BYTES = 4 << 20
"""A page ends with the line or the sink file in which it reaches this size."""

_decode = msgspec.json.Decoder(Update).decode


@dataclass
class Page:
    """The next updates. It is false if there was nothing new."""

    updates: list[Update] = field(default_factory=list)
    restarted: bool = False
    """The source has been replaced by another run, and this page is the first of that run."""
    problems: list[str] = field(default_factory=list)
    """What had to be skipped, a line for each."""
    written_s: float | None = None
    """The wall-clock time at which the newest of these updates was written."""

    def __bool__(self) -> bool:
        return bool(self.updates or self.restarted or self.problems)


class Feed(Protocol):
    """An event's revisions come in order. Photo updates, and different events, may come in any."""

    name: str

    @property
    def live(self) -> bool:
        """False for a run that has ended."""
        ...

    def read(self) -> Page:
        """Does not wait for news. A page that raises an error is not passed over."""
        ...

    def position(self) -> bytes:
        """A feed that is opened with this goes on after the last page."""
        ...

    def close(self) -> None: ...


class NotAnUpdateError(InputError):
    """A record that no release of Quadwatch can have written."""


class _Versioned(msgspec.Struct):
    format_version: int
    revision: int


class _FolderPosition(msgspec.Struct, tag="folder-1"):
    file: tuple[int, int] | None = None
    """The size and the time of the finished run's file, which tell it from one that replaces it."""
    offset: int = 0
    lines: int = 0
    sink: SinkCursor = msgspec.field(default_factory=SinkCursor)


class FolderFeed:
    """The `--out` folder of a run that has ended, or of one that goes on."""

    def __init__(self, folder: Path, position: bytes | None = None) -> None:
        self.name, self._folder = str(folder), folder
        self._at = msgspec.json.decode(position, type=_FolderPosition) if position else _FolderPosition()
        self._unread: list[tuple[int, str]] = []
        if folder.is_file():
            raise InputError(f"{folder} is a file: name the folder that `quadwatch detect --out` wrote")
        # A live run has only its state until the first event.
        if not any((folder / name).exists() for name in (UPDATES_FILE, SINK_FOLDER, "state")):
            why = f"has no {UPDATES_FILE} and no folder updates" if folder.exists() else "does not exist"
            raise InputError(f"{folder} {why}: name the folder that `quadwatch detect --out` wrote")

    @property
    def live(self) -> bool:
        return not (self._folder / UPDATES_FILE).exists()

    def read(self) -> Page:
        try:
            return self._read_sink() if self.live else self._read_finished()
        except OSError as error:
            raise InputError(f"{error.filename or self._folder}: {error.strerror}") from None

    def position(self) -> bytes:
        return msgspec.json.encode(self._at)

    def close(self) -> None:
        """No file stays open between pages."""

    def _read_finished(self) -> Page:
        path, at = self._folder / UPDATES_FILE, self._at
        with path.open("rb") as file:
            stat = os.fstat(file.fileno())
            identity = stat.st_size, stat.st_mtime_ns
            restarted = at.file not in (None, identity)
            offset, number = (0, 0) if restarted else (at.offset, at.lines)
            file.seek(offset)
            lines = file.readlines(PAGE_BYTES)
            updates = _decode_lines(lines, path, number + 1)
            self._at = _FolderPosition(identity, file.tell(), number + len(lines))
        return Page(updates, restarted, written_s=stat.st_mtime if updates else None)

    def _read_sink(self) -> Page:
        folder = self._folder / SINK_FOLDER
        self._unread = self._unread or self._at.sink.unread(folder)
        page, size, taken = Page(), 0, {}
        for time_ns, name in self._unread:
            if size >= PAGE_BYTES:
                break
            taken[name] = time_ns
            try:
                lines = (folder / name).read_bytes()
            except FileNotFoundError:
                page.problems.append(f"{folder / name} was deleted before it was read")
                continue
            page.updates += _decode_lines(lines.splitlines(), folder / name, 1)
            page.written_s, size = time_ns / 1e9, size + len(lines)
        del self._unread[: len(taken)]
        self._at.sink.recent |= taken
        return page


def read_all(feed: Feed) -> Iterator[Update]:
    """Every update that the feed holds now."""
    while page := feed.read():
        yield from page.updates


def decode_update(record: bytes, place: str) -> Update:
    try:
        update = _decode(record)
    except (ValueError, RecursionError) as error:
        try:
            version = msgspec.json.decode(record, type=_Versioned).format_version
        except (ValueError, RecursionError):
            version = EVENT_FORMAT_VERSION
        _check_version(version, place)
        raise NotAnUpdateError(f"{place} is not an event update: {error}") from None
    _check_version(update.format_version, place)
    return update


def _check_version(version: int, place: str) -> None:
    if version != EVENT_FORMAT_VERSION:
        raise InputError(
            f"{place} has event format {version}, and this release reads format {EVENT_FORMAT_VERSION}: "
            "use the release that wrote it"
        )


def _decode_lines(lines: list[bytes], path: Path, first: int) -> list[Update]:
    return [decode_update(line, f"{path}, line {n}") for n, line in enumerate(lines, first) if line.strip()]
