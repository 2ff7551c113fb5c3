"""The command `quadwatch export`."""

import argparse
import gc
from collections.abc import Callable
from pathlib import Path

from ..formats.folders import check_file, write_file
from ..models.errors import InputError
from .feed_options import add_feed_flags
from .input_flags import add_input_flags

DEFAULT_LEVEL = 14
"""Cells of 2.4 km at the equator, and 1.5 km at 52°."""

_TABLE_FORMATS = ("geojson", "csv", "parquet")
_FORMATS = (*_TABLE_FORMATS, "html", "counts")


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    export = add("export", _export, "write a run's events for a map, a spreadsheet or a reader")
    add_feed_flags(export)
    flag = export.add_argument
    flag("--format", type=str.lower, choices=_FORMATS, help="default: FILE's ending")
    flag("--out", type=Path, metavar="FILE", help="write here, and not to stdout")
    flag("--overwrite", action="store_true", help="replace FILE")
    flag("--semicolons", action="store_true", help="CSV for spreadsheets that are set to decimal commas")
    flag(
        "--level",
        type=int,
        metavar="N",
        help=f"for counts and html: the cells' level (default: {DEFAULT_LEVEL})",
    )
    flag(
        "--posts",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="for counts and html: take post totals from these",
    )
    add_input_flags(export)


def _export(options: argparse.Namespace) -> None:
    form, encoding = _forms(options)
    if options.out is not None:
        check_file(options.out, options.overwrite)

    from .export import export

    level = DEFAULT_LEVEL if options.level is None else options.level
    gc.disable()  # it would search millions of objects again and again, and they hold no cycle
    try:
        write_file(export(options, form, encoding, level), options.out, options.overwrite)
    finally:
        gc.enable()


def _forms(options: argparse.Namespace) -> tuple[str, str]:
    """What to write and how. They differ only for counts, which are CSV unless FILE ends otherwise."""
    ending = options.out.suffix.lower().removeprefix(".") if options.out else None
    if (form := options.format or ending) not in _FORMATS:
        raise InputError(f"give --format, one of {', '.join(_FORMATS)}")
    encoding = form if form != "counts" else ending if ending in _TABLE_FORMATS else "csv"
    if ending in (*_TABLE_FORMATS, "html", "xlsx") and ending != encoding:
        raise InputError(f"this would write {encoding} to {options.out}: end the name with .{encoding}")
    if encoding == "parquet" and options.out is None:
        raise InputError("--format parquet needs --out FILE")
    if options.semicolons and encoding != "csv":
        raise InputError("--semicolons is for CSV")
    if form in _TABLE_FORMATS and (options.posts or options.level is not None):
        raise InputError("--level and --posts go with the formats counts and html")
    return str(form), str(encoding)
