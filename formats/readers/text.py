"""A text file whose first lines can be looked at before it is read."""

from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from itertools import chain

from ...models.errors import InputError
from .records import MAX_RECORD_BYTES
from .streams import CHUNK_BYTES, as_file

HEAD_LINES = 50
"""The format, and a table's header, have to show within this many lines that are not blank."""


class Text:
    def __init__(self, name: str, file: BufferedReader, live: bool) -> None:
        self.name = name
        self.live = live
        self._file = file
        self._taken = bytearray()
        self._lines_taken = 0
        self._head: list[tuple[int, bytes]] = []

    def head(self) -> Iterator[tuple[int, bytes]]:
        """The first lines that are not blank, with their numbers. None is read before it is asked for."""
        for index in range(HEAD_LINES):
            while index == len(self._head):
                if len(self._taken) > 2 * MAX_RECORD_BYTES or not (
                    line := self._file.readline(MAX_RECORD_BYTES + 1)
                ):
                    return
                self._taken += line
                if stripped := line.strip():
                    self._head.append((self._lines_taken + 1, stripped))
                self._lines_taken += line.endswith(b"\n")
            yield self._head[index]

    def whole(self) -> BufferedReader:
        """From the start. It can be had only once."""
        return as_file(chain([bytes(self._taken)], iter(partial(self._file.read1, CHUNK_BYTES), b"")))

    def first_line(self) -> bytes:
        first = next(self.head(), (0, b""))[1]
        if not first and len(self._taken) > MAX_RECORD_BYTES:
            raise InputError(f"{self.name} begins with over {MAX_RECORD_BYTES:,} bytes of blank space")
        if 0 in first[:100] and not is_object(first):
            raise InputError(
                f"{self.name} is not text in a known format. For UTF-16 that has no byte order mark, "
                "add --encoding utf-16-le"
            )
        return first

    def starts_as_json(self) -> bool:
        first = self.first_line()
        return first.startswith(b"{") or (first.startswith(b"[") and first[1:].lstrip()[:1] in b"{[]")

    def holds_json(self) -> bool:
        return any(line in (b"{", b"[") or is_object(line) for _, line in self.head())

    def is_json_lines(self) -> bool:
        """A broken line or a title at the top must not lose the rest."""
        first = self.first_line()
        if is_object(first) and len(first) <= MAX_RECORD_BYTES:
            return True
        lines = [line for _, line in self.head()]
        objects = sum(map(is_object, lines))
        # In a document with a post on each line, only the last has no comma.
        goes_on = first.endswith((b"[", b"{", b",")) or any(line.endswith(b"},") for line in lines)
        return 2 * objects > len(lines) if goes_on else objects > 0


def is_object(line: bytes) -> bool:
    return line.startswith(b"{") and line.endswith(b"}")
