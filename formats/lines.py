"""The numbered lines of a plain or gzipped file."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from pathlib import Path

from ..models.errors import InputError

MAX_LINE_BYTES = 1 << 20
"""A longer line is cut to one byte more than this, so that its reader can tell."""

_GZIP_MAGIC = b"\x1f\x8b"


def read_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number, without a byte order mark or the space around it.

    The file is read once from start to end, so it can be a pipe.
    """
    try:
        with path.open("rb") as file:
            # A GzipFile's own readline is written in Python, and several times slower.
            yield from _numbered(
                BufferedReader(gzip.GzipFile(fileobj=file))  # pyright: ignore[reportArgumentType]
                if file.peek(2).startswith(_GZIP_MAGIC)
                else file
            )
    except EOFError:
        raise InputError(f"{path}: the gzip data ends early, so the file is truncated") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged ({error})") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder: name the files in it, such as {path / '*.jsonl'}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _numbered(file: BufferedReader) -> Iterator[tuple[int, bytes]]:
    read_line = partial(file.readline, MAX_LINE_BYTES + 1)
    for number, line in enumerate(iter(read_line, b""), start=1):
        if len(line) > MAX_LINE_BYTES and not line.endswith(b"\n"):
            yield number, line
            while (rest := read_line()) and not rest.endswith(b"\n"):
                pass
        # Files that were joined with `cat` have a byte order mark on later lines too.
        elif line := line.removeprefix(codecs.BOM_UTF8).strip():
            yield number, line
