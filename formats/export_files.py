"""What the commands that write a table share: its one file, and its rows' shapes."""

import sys
from pathlib import Path
from typing import Any

from ..models.errors import InputError
from .folders import check_folder, files_aside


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


def point(row: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Point", "coordinates": [row["lon"], row["lat"]]}


def square(row: dict[str, Any]) -> dict[str, Any]:
    from ..models.boxes import cell_box  # it loads numba, which --help must not wait for

    return rectangle(cell_box(row["cell"])._asdict())


def rectangle(row: dict[str, Any]) -> dict[str, Any]:
    west, south, east, north = (row[side] for side in ("west", "south", "east", "north"))
    anticlockwise = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {"type": "Polygon", "coordinates": [anticlockwise]}
