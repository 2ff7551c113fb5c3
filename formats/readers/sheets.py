"""Excel workbooks and Parquet: tables whose cells have types."""

import os
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

from ...models.errors import InputError
from .layouts import Layouts
from .records import Record, Source
from .settings import InputSettings
from .streams import check_unpacked_size
from .tables import NoHeaderError, find_header
from .text import HEAD_LINES

_PARQUET_BATCH_ROWS = 2048
_EXCEL_ROWS = 1 << 20


@contextmanager
def _any_error_explained(name: str, kind: str) -> Iterator[None]:
    """A damaged file can make these libraries raise nearly anything."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{name}: the {kind} is damaged or truncated ({cause})") from None


def workbook_sources(name: str, file: IO[bytes], settings: InputSettings) -> Iterator[Source]:
    """One for each sheet that has a header. Sheets of notes or totals have none."""
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions that it drops
    with _any_error_explained(name, "workbook"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        sheets = [sheet for sheet in book.worksheets if settings.sheet in (None, sheet.title)]
        if not sheets:
            raise InputError(f"{name} has no sheet {settings.sheet!r}: it has {', '.join(book.sheetnames)}")
        refusals = []
        for sheet in sheets:
            label = name if len(book.worksheets) == 1 else f"{name}/{sheet.title}"
            rows = _sheet_rows(label, sheet)
            try:
                _, columns = find_header(label, islice(rows, HEAD_LINES), settings)
            except NoHeaderError as refusal:
                refusals.append(refusal)
                continue
            except InputError as error:
                raise InputError(
                    f"{error}, or choose another with --sheet" if sheets[1:] else error
                ) from None
            pick, padding = columns.picker(), [None] * len(columns.names)
            yield Source(label, "row", ((number, pick(row + padding)) for number, row in rows))
        if len(refusals) == len(sheets):
            raise refusals[0]


def _sheet_rows(name: str, sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    from openpyxl.styles.numbers import is_datetime

    sheet.reset_dimensions()  # some writers state them wrongly, and rows would be lost
    with _any_error_explained(name, "workbook"):
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            if number > _EXCEL_ROWS:
                raise InputError(f"{name} has more rows than a sheet can, so it is damaged")
            row = [cell.value for cell in cells]
            for index, value in enumerate(row):
                # Only its format tells a bare date from midnight.
                if type(value) is datetime and value.time() == time():
                    row[index] = value.date() if is_datetime(cells[index].number_format) == "date" else value
            if any(value is not None and str(value).strip() for value in row):
                yield number, row


def parquet_source(name: str, file: IO[bytes], settings: InputSettings) -> Source:
    return Source(name, "row", _parquet_rows(name, file, settings))


def _parquet_rows(name: str, file: IO[bytes], settings: InputSettings) -> Iterator[Record]:
    import pyarrow.parquet as pq

    layouts, number = Layouts(settings), 0
    with _any_error_explained(name, "Parquet file"):
        table = pq.ParquetFile(file)
        stated = sum(table.metadata.row_group(index).total_byte_size for index in range(table.num_row_groups))
        check_unpacked_size(name, os.fstat(file.fileno()).st_size, stated, settings)
        for batch in table.iter_batches(_PARQUET_BATCH_ROWS):
            for row in batch.to_pylist():
                number += 1
                if any(value is not None for value in row.values()):
                    yield from layouts.records(number, row)
