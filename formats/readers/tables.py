"""CSV and TSV, and the search for a table's header."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedReader, StringIO
from itertools import chain
from typing import NoReturn

from ...models.errors import InputError
from ..lines import MAX_LINE_BYTES, skip_rest_of_line
from ..posts import InvalidPostError
from .columns import Columns
from .records import Record, Source, UnsettledError
from .settings import InputSettings
from .streams import CHUNK_BYTES
from .text import HEAD_LINES, Text

SEPARATORS = ",;\t|"
HEADER_FIELDS = 3
"""A row that names this many fields is meant as a header, whatever it lacks."""

_QUOTED_NAMES = 20
_NEVER_IN_UTF8 = "\ud800"

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


class NoHeaderError(InputError):
    """Nothing looks like a table of posts."""


def find_header(
    name: str, rows: Iterable[tuple[int, Sequence[object]]], settings: InputSettings
) -> tuple[int, Columns]:
    """The first of some labelled rows that names every field a post needs. It reads no further."""
    best = Columns([], {})
    for label, row in rows:
        columns = Columns(row, settings.fields)
        if not columns.lacking():
            try:
                columns.refuse_doubles()
            except UnsettledError as error:
                raise InputError(f"{name}: {error}") from None
            return label, columns
        best = max(best, columns, key=lambda each: (len(each.places), len(each.places) or len(each.names)))
    seen = ", ".join(repr(column[:30]) for column in best.names[:_QUOTED_NAMES] if column)
    if len(best.places) < HEADER_FIELDS:
        raise NoHeaderError(
            f"{name}: none of the first {HEAD_LINES} rows is a header with time, lat, lon, user and text"
            f" (the likeliest has {seen or 'nothing'}). Name the columns, as in --field time=COLUMN"
        )
    field = best.lacking()[0]
    if field in settings.fields:
        raise InputError(f"{name} has no column {settings.fields[field]!r} for {field}: it has {seen}")
    raise InputError(f"{name} has no column for {field}: name one of {seen} with --field {field}=COLUMN")


def table_source(text: Text, settings: InputSettings) -> Source:
    tried: list[tuple[int, str]] = []

    def ways_to_split() -> Iterator[tuple[int, list[str]]]:
        for number, line in text.head():
            for separator in SEPARATORS:
                tried.append((number, separator))
                yield len(tried) - 1, _split(line[:MAX_LINE_BYTES].decode(errors="replace"), separator)

    way, _ = find_header(text.name, ways_to_split(), settings)
    header_number, separator = tried[way]
    lines = _Lines(text.name, text.whole(), header_number)
    return Source(text.name, "line", _rows(lines, separator, settings))


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []


class _Lines:
    """Decoded lines, from the row being read onwards. A stray quote then loses one line, and not the rest."""

    def __init__(self, name: str, file: BufferedReader, header_number: int) -> None:
        self._name = name
        self._file = file
        self._window: list[str] = []
        self._window_number = self.row_number = header_number
        for _ in range(header_number - 1):
            skip_rest_of_line(file)

    def of_row(self, count: int | None = None) -> list[str]:
        start = self.row_number - self._window_number
        return self._window[start : count and start + count]

    def onwards(self) -> Iterator[str]:
        return chain(self.of_row(), chain.from_iterable(iter(self._more, [])))

    def _more(self) -> list[str]:
        self._window, self._window_number = self.of_row(), self.row_number
        if sum(map(len, self._window)) > MAX_LINE_BYTES:
            raise csv.Error("a quote is never closed")
        block = self._file.read1(CHUNK_BYTES)
        if block and not block.endswith(b"\n"):
            block += self._file.readline(MAX_LINE_BYTES + 1)
            if len(block) - (start := block.rfind(b"\n", 0, -1) + 1) > MAX_LINE_BYTES:
                self._refuse(block[:start], f"it is longer than the limit of {MAX_LINE_BYTES:,} bytes")
        try:
            lines = StringIO(block.decode(), newline="\n").readlines()
        except UnicodeDecodeError as error:
            cure = "Save the file as UTF-8, or name its encoding, as in --encoding cp1252"
            self._refuse(block[: error.start], f"this is not UTF-8 text. {cure}")
        self._window += lines
        return lines

    def _refuse(self, before: bytes, why: str) -> NoReturn:
        number = self._window_number + len(self._window) + before.count(b"\n")
        raise InputError(f"{self._name}, line {number}: {why}") from None


def _rows(lines: _Lines, separator: str, settings: InputSettings) -> Iterator[Record]:
    header = _split(next(lines.onwards()), separator)
    lines.row_number += 1
    columns = Columns(header, settings.fields)
    pick, width, second_name = columns.picker(), len(header), header[1]
    named_width = max(index for index, name in enumerate(columns.names) if name) + 1

    def is_unquoted_tsv(line_count: int) -> bool:
        """Many tools write TSV with no quoting, and then a quote is just part of a text."""
        starts = lines.of_row(min(line_count, 2))
        return separator == "\t" and all(line.count("\t") == width - 1 for line in starts)

    while True:
        reader = csv.reader(lines.onwards(), delimiter=separator, skipinitialspace=True, strict=True)
        number = first_number = lines.row_number
        try:
            for row in reader:
                following = first_number + reader.line_num
                if len(row) != width or following > number + 1:
                    if not "".join(row).strip():
                        row = []
                    elif len(row) < named_width or "".join(row[width:]).strip():
                        raise csv.Error(f"the header has {named_width} cells, and this row {len(row)}")
                    elif following > number + 1 and is_unquoted_tsv(2):
                        raise csv.Error
                # Files that were joined with `cat` repeat their header, perhaps after a byte order mark.
                if any(row) and (row[1] != second_name or row[1:] != header[1:]):
                    yield number, pick(row)
                lines.row_number = number = following
            return
        except csv.Error as error:
            line = lines.of_row(1)[0].rstrip("\r\n")
            if is_unquoted_tsv(1):
                yield number, pick(line.split("\t"))
            elif "\r" in line and len(row := _split(line.replace("\r", _NEVER_IN_UTF8), separator)) == width:
                # pandas leaves a text with a bare CR unquoted.
                yield number, pick([cell.replace(_NEVER_IN_UTF8, "\r") for cell in row])
            else:
                yield number, InvalidPostError("broken_row", f"the row cannot be split into columns: {error}")
            lines.row_number += 1
