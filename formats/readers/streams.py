"""Bytes as a series of chunks: unpacked within limits, and turned into UTF-8.

Nothing here seeks, or waits for more than has arrived, so a live pipe streams.
"""

import bz2
import codecs
import gzip
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ...models.errors import InputError
from .settings import InputSettings

Chunks = Iterator[bytes]
_Opener = Callable[[io.BufferedReader], Any]

CHUNK_BYTES = 1 << 18
FREE_UNPACKED_BYTES = 64 << 20
FREE_UNPACKED_LINES = 200_000
"""Within both of these, data may unpack by any factor. Lines count because each takes time, however short."""
MAGIC_BYTES = 8


class _ChunkFile(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")
        self.given_bytes = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        self.given_bytes += size
        return size


def as_file(chunks: Iterable[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_ChunkFile(chunks), CHUNK_BYTES)


def file_chunks(path: Path) -> Chunks:
    try:
        with path.open("rb", buffering=0) as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """The first chunk, long enough to tell the format by, and all the chunks."""
    head = b""
    while len(head) < MAGIC_BYTES and (chunk := next(chunks, None)) is not None:
        head += chunk
    return head, chain([head], chunks)


@contextmanager
def seekable(chunks: Chunks) -> Iterator[IO[bytes]]:
    """A copy on disk, for the formats that are read from their end."""
    with tempfile.TemporaryFile() as file:
        file.writelines(chunks)
        file.seek(0)
        yield file


@contextmanager
def damage_explained(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise InputError(f"{name}: the {kind} data ends early, so the file is truncated") from None
    except (
        OSError,
        ValueError,
        NotImplementedError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"{name}: the {kind} data is damaged or truncated ({error})") from None


def check_unpacked_size(
    name: str, packed: int, unpacked: int, settings: InputSettings, lines: int = 0
) -> None:
    if unpacked > settings.max_unpacked_gb * 1e9:
        raise InputError(f"{name} unpacks to over {settings.max_unpacked_gb:g} GB (input.max_unpacked_gb)")
    is_large = unpacked > FREE_UNPACKED_BYTES or lines > FREE_UNPACKED_LINES
    if is_large and unpacked > settings.max_expansion * packed:
        raise InputError(
            f"{name} unpacks to over {settings.max_expansion} times its size (input.max_expansion)"
        )


def _open_zstd(file: io.BufferedReader) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(file, "zstd")


_COMPRESSIONS: list[tuple[str, bytes, _Opener]] = [
    ("gzip", rb"\x1f\x8b", gzip.open),
    ("bzip2", rb"BZh[1-9][1\x17]", bz2.open),
    ("xz", rb"\xfd7zXZ\x00", lzma.open),
    ("zstd", rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _open_zstd),
]


def unpacked(name: str, chunks: Chunks, settings: InputSettings) -> Chunks:
    """Takes off one layer of compression, if there is one."""
    head, chunks = peek(chunks)
    for kind, magic, open_packed in _COMPRESSIONS:
        if re.match(magic, head):
            return _unpack(name, chunks, kind, open_packed, settings)
    return chunks


def _unpack(name: str, chunks: Chunks, kind: str, open_packed: _Opener, settings: InputSettings) -> Chunks:
    packed = _ChunkFile(chunks)
    with damage_explained(name, kind), open_packed(io.BufferedReader(packed)) as file:
        yield from within_limits(name, file, lambda: packed.given_bytes, settings)


def within_limits(name: str, file: Any, packed_bytes: Callable[[], int], settings: InputSettings) -> Chunks:
    """The chunks of a file that unpacks as it is read."""
    size = lines = 0
    while chunk := file.read1(CHUNK_BYTES):
        size += len(chunk)
        lines += chunk.count(b"\n") if lines <= FREE_UNPACKED_LINES else 0
        check_unpacked_size(name, packed_bytes(), size, settings, lines)
        yield chunk


def as_utf8(name: str, chunks: Chunks, encoding: str | None) -> Chunks:
    """UTF-8 with no byte order mark, in lines that end in LF. Readers report bad UTF-8, with its line."""
    head, chunks = peek(chunks)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        chunks = _recoded(name, chunks, "utf-16")
    elif encoding and not head.startswith(codecs.BOM_UTF8):
        chunks = _recoded(name, chunks, encoding)
    head = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    chunks = chain([head], chunks)
    # A CSV cell can hold a line feed even where the rows end in CR.
    if b"\r\n" not in head and head.rstrip().count(b"\r") > head.count(b"\n"):
        return (chunk.replace(b"\r", b"\n") for chunk in chunks)
    return chunks


def _recoded(name: str, chunks: Chunks, encoding: str) -> Chunks:
    try:
        yield from codecs.iterencode(codecs.iterdecode(chunks, encoding), "utf-8")
    except UnicodeError as error:
        raise InputError(f"{name} is not {encoding} text ({error}): check --encoding") from None
