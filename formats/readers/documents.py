"""JSON Lines, and JSON documents."""

import json
import mmap
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import msgspec
from msgspec import Raw

from ...models.errors import InputError
from ...models.post import Post
from ..lines import MAX_LINE_BYTES, numbered_lines
from ..posts import TOO_DEEP, InvalidPostError, decode_json, parse_line
from .layouts import LIST_PATHS, Layouts
from .records import MAX_RECORD_BYTES, Record, Source
from .settings import InputSettings
from .streams import CHUNK_BYTES, seekable
from .text import Text

MAX_DOCUMENT_BYTES = 2 << 30

_SPACE = re.compile(r"\s*")
_decode_level = msgspec.json.Decoder(list[Raw] | dict[str, Raw]).decode


def json_source(text: Text, settings: InputSettings) -> Source:
    if not text.is_json_lines():
        return Source(text.name, "record", _document_records(text, settings))
    if not settings.reinterprets and _is_own_format(text):
        return Source(text.name, "line", own_lines=numbered_lines(text.whole()))
    return Source(text.name, "line", _line_records(text, settings))


def _is_own_format(text: Text) -> bool:
    lines = [text.first_line()] if text.live else (line for _, line in text.head())
    return any(isinstance(parse_line(line, "", MAX_LINE_BYTES), Post) for line in lines)


def _line_records(text: Text, settings: InputSettings) -> Iterator[Record]:
    layouts = Layouts(settings)
    for number, line in numbered_lines(text.whole(), MAX_RECORD_BYTES):
        try:
            records = list(layouts.records(number, decode_json(line, MAX_RECORD_BYTES)))
        except InvalidPostError as error:
            reason, detail = error.args
            cure = ": name its encoding with --encoding" if reason == "invalid_utf8" else ""
            records = [(number, InvalidPostError(reason, detail + cure))]
        except RecursionError:
            records = [(number, InvalidPostError(*TOO_DEEP))]
        yield from records


def _document_records(text: Text, settings: InputSettings) -> Iterator[Record]:
    file, layouts = text.whole(), Layouts(settings)
    start = file.read(MAX_RECORD_BYTES + 1)
    if len(start) <= MAX_RECORD_BYTES:
        values = _values(text.name, start)
    else:
        chunks = chain([start], iter(partial(file.read, CHUNK_BYTES), b""))
        values = _members(text.name, _limited(text.name, chunks), settings)
    try:
        records = chain.from_iterable(layouts.records(0, value) for value in values)
        yield from enumerate((fields for _, fields in records), start=1)
    except RecursionError:
        raise InputError(f"{text.name}: {TOO_DEEP[1]}") from None


def _values(name: str, data: bytes) -> Iterator[object]:
    """Of a small document, or of several in a row as `jq` prints them. NaN is allowed."""
    try:
        document, position = data.decode(), 0
        decoder = json.JSONDecoder()
        while (space := _SPACE.match(document, position)) and space.end() < len(document):
            value, position = decoder.raw_decode(document, space.end())
            yield value
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text: name its encoding, as in --encoding cp1252") from None
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON ({error})") from None


def _limited(name: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        if (size := size + len(chunk)) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{name} is one JSON document of over {MAX_DOCUMENT_BYTES >> 30} GiB: write it as JSON Lines"
            )
        yield chunk


def _members(name: str, chunks: Iterator[bytes], settings: InputSettings) -> Iterator[object]:
    """Of a large document's list of posts. They are found in place, and decoded one at a time."""
    with seekable(chunks) as file:
        document = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        members = _find_list(_decode_level(document), settings)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is not valid JSON ({error})") from None
    if members is None:
        raise InputError(
            f"{name}: a JSON value of over {MAX_RECORD_BYTES >> 20} MiB has to be a list of posts, or hold "
            "one: name it with --records"
        )
    for member in members:
        try:
            yield decode_json(bytes(member), MAX_RECORD_BYTES)
        except InvalidPostError as error:
            yield error


def _find_list(top: Any, settings: InputSettings) -> list[Raw] | None:
    if isinstance(top, list):
        return top
    for path in [settings.records.split(".")] if settings.records else LIST_PATHS:
        level = top
        for step in path:
            inner = level.get(step) if isinstance(level, dict) else None
            level = _decode_level(inner) if inner and memoryview(inner)[0] in b"[{" else None
        # A page's posts are nothing without its `includes`.
        if isinstance(level, list) and "includes" not in top:
            return level
    return None
