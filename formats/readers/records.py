"""What every format's reader gives."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..posts import InvalidPostError

MAX_RECORD_BYTES = 16 << 20
"""Of one line of JSON or one member of a document. A page of 500 tweets takes a few MB."""

Fields = dict[str, Any]
"""A record's values as the file has them, under the names in `settings.Field`."""

Record = tuple[int | str, Fields | InvalidPostError]
"""Its number, or `number:item` for one of several on a line; and its fields, or why it has none."""


class Source(NamedTuple):
    """A file, a member of an archive or a sheet. It has to be read before the next source is asked for."""

    name: str
    unit: str
    """What its numbers count: lines, rows or records."""
    records: Iterator[Record] | None = None
    own_lines: Iterator[tuple[int, bytes]] | None = None
    """In place of records, for Quadwatch's own format, which needs no tidying."""


class UnsettledError(Exception):
    """The file can be read in more than one way. The message names the flag that settles it."""
