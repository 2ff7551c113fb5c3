"""CSV and TSV, and the search for a table's header."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from io import BufferedReader

from ...models.errors import InputError
from ..lines import MAX_LINE_BYTES, skip_rest_of_line
from ..posts import InvalidPostError
from .columns import Columns
from .records import Record, Source, UnsettledError
from .settings import InputSettings
from .text import HEAD_LINES, Text

SEPARATORS = ",;\t|"
HEADER_FIELDS = 3
"""A row that names this many fields is meant as a header, whatever it lacks."""

_QUOTED_NAMES = 20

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
    """Decoded lines. Those of the row being read are held, so that a stray quote loses one line only."""

    def __init__(self, name: str, file: BufferedReader, first_number: int) -> None:
        self._name = name
        self._file = file
        self._again: deque[str] = deque()
        self.held: list[str] = []
        self.number = first_number
        """Of the first line that is held."""
        for _ in range(first_number - 1):
            skip_rest_of_line(file)

    def __iter__(self) -> Iterator[str]:
        held, again = self.held, self._again
        row_bytes = 0
        while again:
            held.append(again.popleft())
            yield held[-1]
        for raw in iter(partial(self._file.readline, MAX_LINE_BYTES + 1), b""):
            row_bytes = row_bytes + len(raw) if held else len(raw)
            if len(raw) > MAX_LINE_BYTES:
                raise InputError(f"{self._here()}: it is longer than the limit of {MAX_LINE_BYTES:,} bytes")
            try:
                held.append(line := raw.decode())
            except UnicodeDecodeError:
                raise InputError(
                    f"{self._here()}: this is not UTF-8 text. Save the file as UTF-8, or name its encoding, "
                    "as in --encoding cp1252"
                ) from None
            if row_bytes > MAX_LINE_BYTES:
                raise csv.Error("a quote is never closed")
            yield line

    def keep_first(self) -> None:
        """The other lines will be read again, by a new iterator."""
        self._again.extendleft(reversed(self.held[1:]))
        del self.held[1:]

    def _here(self) -> str:
        return f"{self._name}, line {self.number + len(self.held)}"


def _rows(lines: _Lines, separator: str, settings: InputSettings) -> Iterator[Record]:
    held = lines.held
    header = _split(next(iter(lines)), separator)
    columns = Columns(header, settings.fields)
    pick, width = columns.picker(), len(header)
    named_width = max(index for index, name in enumerate(columns.names) if name) + 1
    new_reader = partial(csv.reader, lines, delimiter=separator, skipinitialspace=True, strict=True)
    reader = new_reader()
    while True:
        lines.number += len(held)
        held.clear()
        problem = None
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            row, problem = [], f"a quote or a line break is out of place ({error})"
        if len(row) != width or len(held) > 1:
            if not problem and not "".join(row).strip():
                continue
            if not problem and (len(row) < named_width or "".join(row[width:]).strip()):
                problem = f"the row has {len(row)} cells, and the header {named_width}"
            # Many tools write TSV with no quoting, and then a quote is just part of a text.
            unquoted = separator == "\t" and all(line.count("\t") == width - 1 for line in held[:2])
            if problem or unquoted:
                lines.keep_first()
                reader = new_reader()
                if not unquoted:
                    yield lines.number, InvalidPostError("broken_row", problem)
                    continue
                row = held[0].rstrip("\r\n").split("\t")
        # Files that were joined with `cat` repeat their header, perhaps after a byte order mark.
        if any(row) and (row[1] != header[1] or row[1:] != header[1:]):
            yield lines.number, pick(row)
