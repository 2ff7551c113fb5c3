"""Output files and folders, which are never overwritten silently and never left half written."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..models.errors import InputError


def check_folder(out: Path, names: Sequence[str], overwrite: bool) -> None:
    """Refuse a folder that these files cannot or must not be written to, and leave it as it is."""
    try:
        existing = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
        if not existing.is_dir():
            raise InputError(f"{existing} is a file, and --out needs a folder")
        if not overwrite and (held := [name for name in names if (out / name).exists()]):
            raise InputError(f"{out} already holds {held[0]}: choose another folder, or add --overwrite")
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None


@contextmanager
def files_aside(out: Path, names: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """A folder in which to write the named files. They move into `out` only if the block succeeds."""
    check_folder(out, names, overwrite)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".quadwatch-", dir=out) as aside:
        yield Path(aside)
        # The last file goes first and comes back last, so a folder that has it is whole.
        (out / names[-1]).unlink(missing_ok=True)
        for name in names:
            Path(aside, name).replace(out / name)


def check_file(out: Path, overwrite: bool) -> None:
    # The new file is moved into place, which would put an end to a device or a pipe.
    if out.exists() and (out.is_symlink() or not out.is_file()):
        raise InputError(f"{out} is not a plain file, which --out needs")
    if out.exists() and not overwrite:
        raise InputError(f"{out} already exists: choose another name, or add --overwrite")
    check_folder(out.parent, [], overwrite)


def write_file(data: bytes, out: Path | None, overwrite: bool) -> None:
    """Whole or not at all. With no `out`, to stdout."""
    if out is None:
        sys.stdout.buffer.write(data)
    else:
        with files_aside(out.parent, [out.name], overwrite) as aside:
            (aside / out.name).write_bytes(data)
