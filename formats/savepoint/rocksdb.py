"""The files of a RocksDB, as incremental checkpoints and native savepoints hold them."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rocksdict import AccessType, Options, Rdict

from .metadata import Part

_DATA_FILE = re.compile(r"\d+\.sst|MANIFEST-\d+|CURRENT")

# The saved options are left out: they name folders to write logs to, and components to load.
# Flink appends to a list with this merge operator, which an options file is the only way to ask for.
_OPTIONS = """
[Version]
rocksdb_version=8.10.0
options_file_version=1.1
[DBOptions]
[CFOptions "default"]
merge_operator={id=StringAppendTESTOperator;delimiter=,;}
"""


def read_database(files: dict[str, Part], families: list[str]) -> list[tuple[str, bytes, bytes]]:
    """The family, key and value of every entry in these column families."""
    with tempfile.TemporaryDirectory(prefix="quadwatch-") as folder:
        Path(folder, "OPTIONS-000001").write_text(_OPTIONS)
        _, by_family = Options.load_latest(folder)
        for name, part in files.items():
            if not _DATA_FILE.fullmatch(name):
                continue
            if isinstance(part.source, Path):
                Path(folder, name).symlink_to(part.source)
            else:
                Path(folder, name).write_bytes(part.source)
        try:
            return list(_entries(folder, dict.fromkeys(families, by_family["default"])))
        except Exception as error:  # rocksdict raises nothing more exact
            raise ValueError(f"RocksDB says {str(error)!r}") from None


def _entries(folder: str, families: dict[str, Options]) -> Iterator[tuple[str, bytes, bytes]]:
    database = Rdict(folder, Options(raw_mode=True), families, AccessType.read_only())
    for name in families:
        entries = database.get_column_family(name).iter()
        entries.seek_to_first()
        while entries.valid():
            yield name, entries.key(), entries.value()
            entries.next()
        entries.status()
