"""Files, folders and archives, taken apart into sources: runs of records that are read in one way."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from ...models.errors import InputError
from .documents import json_source
from .records import Source
from .settings import InputSettings
from .sheets import parquet_source, workbook_sources
from .streams import (
    Chunks,
    as_file,
    as_utf8,
    check_unpacked_size,
    damage_explained,
    file_chunks,
    peek,
    seekable,
    unpacked,
    within_limits,
)
from .tables import NoHeaderError, table_source
from .text import Text

ENDINGS = {".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl", ".ndjson", ".geojson", ".geojsonl", ".zip"}
PACKED_ENDINGS = {".gz", ".bz2", ".xz", ".zst"}
"""In a folder or an archive, files with other endings are passed over."""

_STANDARD_INPUT = Path("/dev/stdin")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Sources:
    """`live` asks that a pipe's records be passed on as they arrive, with no look-ahead."""

    def __init__(self, settings: InputSettings, live: bool) -> None:
        self._settings = settings
        self._live = live
        self.passed_over: list[str] = []

    def files(self, paths: Sequence[Path]) -> list[Path]:
        """Folders give way to their files. A wrong name is refused before anything is read."""
        files = []
        for path in paths:
            path = _STANDARD_INPUT if str(path) == "-" else path
            try:
                path.stat()
                files += self._files_in(path) if path.is_dir() else [path]
            except OSError as error:
                raise InputError(f"{error.filename or path}: {error.strerror}") from None
        return files

    def of_file(self, path: Path) -> Iterator[Source]:
        live = self._live and not path.is_file()
        return self._sources(_printable(path), file_chunks(path), live, in_archive=False)

    def _files_in(self, folder: Path) -> list[Path]:
        def refuse(error: OSError) -> None:
            raise error

        walk = os.walk(folder, onerror=refuse)
        names = [Path(parent, name).relative_to(folder) for parent, _, names in walk for name in names]
        return [folder / name for name in self._chosen(_printable(folder), sorted(map(str, names)))]

    def _chosen(self, holder: str, names: list[str]) -> list[str]:
        chosen = []
        for name in names:
            path = PurePath(name.lower())
            # Hidden files, Excel's locks, and what macOS and Spark leave behind.
            if any(part.startswith((".", "~$", "__macosx", "_success")) for part in path.parts):
                continue
            if path.suffix in ENDINGS | PACKED_ENDINGS:
                chosen.append(name)
            else:
                self.passed_over.append(f"{holder}/{_printable(name)}")
        if not chosen:
            raise InputError(f"{holder} holds no file that ends in {', '.join(sorted(ENDINGS))}")
        return chosen

    def _sources(self, name: str, chunks: Chunks, live: bool, in_archive: bool) -> Iterator[Source]:
        settings = self._settings
        head, chunks = peek(unpacked(name, chunks, settings))
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._archive(name, chunks, in_archive)
        elif head.startswith(b"PAR1"):
            with seekable(chunks) as file:
                yield parquet_source(name, file, settings)
        elif head.startswith(_OLD_EXCEL):
            raise InputError(f"{name} is an old or password-protected Excel file: save it as plain .xlsx")
        elif head[257:262] == b"ustar":
            raise InputError(f"{name} is a tar archive: unpack it, and name the folder")
        else:
            text = Text(name, as_file(as_utf8(name, chunks, settings.encoding)), live)
            if text.first_line():
                yield _text_source(text, settings)

    def _archive(self, name: str, chunks: Chunks, in_archive: bool) -> Iterator[Source]:
        with seekable(chunks) as file, damage_explained(name, "zip"), zipfile.ZipFile(file) as archive:
            members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
            # zipfile never gives more of a member than its stated size.
            stated = sum(member.file_size for member in archive.infolist())
            check_unpacked_size(name, os.fstat(file.fileno()).st_size, stated, self._settings)
            if "xl/workbook.xml" in members:
                yield from workbook_sources(name, file, self._settings)
                return
            if in_archive:
                raise InputError(f"{name} is an archive inside an archive: unpack the outer one")
            for member in list(members) if len(members) == 1 else self._chosen(name, sorted(members)):
                inner = f"{name}/{member}"
                if members[member].compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
                    # zipfile unpacks these with no bound on memory.
                    raise InputError(f"{inner} is packed with bzip2 or LZMA: unpack the archive first")
                yield from self._sources(
                    inner, _member_chunks(inner, archive, members[member], self._settings), False, True
                )


def _text_source(text: Text, settings: InputSettings) -> Source:
    if not text.starts_as_json():
        try:
            return table_source(text, settings)
        except NoHeaderError:
            if not text.holds_json():
                raise
    return json_source(text, settings)


def _member_chunks(
    name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo, settings: InputSettings
) -> Chunks:
    try:
        with damage_explained(name, "zip"), archive.open(member) as file:
            yield from within_limits(name, file, lambda: member.compress_size, settings)
    except RuntimeError:
        raise InputError(f"{name} has a password or an unusual compression: unpack the archive") from None


def _printable(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="replace")
