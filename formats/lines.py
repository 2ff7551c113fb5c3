"""The numbered lines of a file."""

import codecs
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from pathlib import Path

from .readers.settings import DEFAULT_INPUT
from .readers.streams import as_file, file_chunks, unpacked

MAX_LINE_BYTES = 1 << 20


def read_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Of a plain or compressed file. It is read once from start to end, so it can be a pipe."""
    return numbered_lines(as_file(unpacked(str(path), file_chunks(path), DEFAULT_INPUT)))


def numbered_lines(file: BufferedReader, max_bytes: int = MAX_LINE_BYTES) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number, without a byte order mark or the space around it.

    A line that is too long is cut to one byte more than the limit, so that its reader can tell.
    """
    for number, line in enumerate(iter(partial(file.readline, max_bytes + 1), b""), start=1):
        if len(line) > max_bytes and not line.endswith(b"\n"):
            yield number, line
            skip_rest_of_line(file)
        # Files that were joined with `cat` have a byte order mark on later lines too.
        elif line := line.removeprefix(codecs.BOM_UTF8).strip():
            yield number, line


def skip_rest_of_line(file: BufferedReader) -> None:
    while (rest := file.readline(MAX_LINE_BYTES)) and not rest.endswith(b"\n"):
        pass
