"""Sorting by time, in bounded memory."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path

from ...models.errors import JobError

Timed = tuple[int, bytes]

RUN_BYTES = 128 << 20
"""Input up to this size is sorted in memory, which spares the start of DuckDB."""
SORT_MEMORY_MB = 600
SORT_THREADS = 2
"""Each thread needs its share of the memory."""

_ENTRY_BYTES = 120
"""What Python needs for an entry, beside its data."""
_FETCH_ROWS = 10_000


def sorted_by_time(entries: Iterable[Timed]) -> Iterator[Timed]:
    """Entries with equal times keep their order. All have been read when this returns."""
    runs = _sorted_runs(iter(entries))
    return chain(next(runs), chain.from_iterable(runs))


def _sorted_runs(entries: Iterator[Timed]) -> Iterator[list[Timed]]:
    run: list[Timed] = []
    if not _fill(run, entries):
        run.sort(key=itemgetter(0))
        yield run
        return

    import duckdb

    with tempfile.TemporaryDirectory(prefix="quadwatch-sort-") as folder:
        unsorted = Path(folder, "unsorted.parquet")
        _write_runs(unsorted, run, entries)
        config = {
            "memory_limit": f"{SORT_MEMORY_MB}MB",
            "threads": SORT_THREADS,
            "temp_directory": folder,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        try:
            with duckdb.connect(config=config) as database:
                database.execute("SET enable_progress_bar = false")
                quoted = str(unsorted).replace("'", "''")  # a bound parameter would load pandas
                database.execute(
                    f"SELECT time_ms, data FROM read_parquet('{quoted}', file_row_number = true) "
                    "ORDER BY time_ms, file_row_number"
                )
                while rows := database.fetchmany(_FETCH_ROWS):
                    yield rows
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise JobError(f"sorting failed in {folder} ({cause}): TMPDIR can name a roomier disk") from None


def _fill(run: list[Timed], entries: Iterator[Timed]) -> bool:
    """Whether there may be more."""
    run.clear()
    room = RUN_BYTES
    for entry in entries:
        run.append(entry)
        if (room := room - len(entry[1]) - _ENTRY_BYTES) <= 0:
            return True
    return False


def _write_runs(path: Path, run: list[Timed], entries: Iterator[Timed]) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema([("time_ms", pa.int64()), ("data", pa.binary())])
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    with pq.ParquetWriter(path, schema, **options) as writer:
        while run:
            # Built from buffers, since `pa.array` loads pandas.
            times, data = np.fromiter(map(itemgetter(0), run), np.int64), list(map(itemgetter(1), run))
            ends = np.fromiter(chain([0], map(len, data)), np.int32).cumsum(dtype=np.int32)
            columns = [
                pa.Array.from_buffers(kind, len(run), [None, *map(pa.py_buffer, buffers)])
                for kind, buffers in zip(schema.types, ([times], [ends, b"".join(data)]), strict=True)
            ]
            writer.write_table(pa.Table.from_arrays(columns, schema=schema), row_group_size=_FETCH_ROWS)
            _fill(run, entries)
