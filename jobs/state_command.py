"""The command `quadwatch state`."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..formats.folders import check_file, write_file
from ..formats.times import parse_time_ms
from ..formats.wording import plural
from ..models.errors import InputError
from .options import run_settings

if TYPE_CHECKING:
    from ..formats.tables import Table

_FILE_FORMATS = ("json", "geojson", "parquet")
_PLACED_QUERIES = ("baseline", "cells", "grid", "events")


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    state = add("state", _state, "query a savepoint or a retained checkpoint, with no job running")
    state.add_argument("savepoint", type=Path, metavar="SAVEPOINT", help="the folder that has _metadata")
    state.add_argument(
        "query",
        nargs="?",
        default="contents",
        choices=["contents", "regions", *_PLACED_QUERIES],
        help="what to show (default: contents)",
    )
    state.add_argument("--lat", type=float, help="for baseline: latitude of the place")
    state.add_argument("--lon", type=float, help="for baseline: longitude of the place")
    state.add_argument(
        "--time",
        type=_time_ms,
        help="for baseline and cells: ISO-8601 with an offset (default: the last post)",
    )
    state.add_argument("--config", type=Path, metavar="YAML", help="for events: the job's privacy settings")
    state.add_argument("--format", choices=["table", *_FILE_FORMATS], help="default: FILE's ending, or table")
    state.add_argument("--out", type=Path, metavar="FILE", help="write here, and not to stdout")
    state.add_argument("--overwrite", action="store_true", help="replace FILE")


def _state(options: argparse.Namespace) -> None:
    _check_query(options)
    form, out = _format(options), options.out
    if out is not None:
        check_file(out, options.overwrite)

    from .saved_state import SavedState
    from .state_display import show_answer

    saved = SavedState(options.savepoint, run_settings(options).privacy if options.config else None)
    answer = {
        "contents": saved.contents,
        "regions": saved.regions,
        "baseline": lambda: saved.baseline(options.lat, options.lon, options.time),
        "cells": lambda: saved.cells(options.time),
        "grid": saved.grid,
        "events": saved.events,
    }[options.query]()
    if form == "table":
        show_answer(saved, options.query, answer)
        return
    write_file(_encode(answer, form, options.query), out, options.overwrite)
    if out is not None:
        print(f"Wrote {out}, with {plural(len(answer.rows), 'row')}")


def _time_ms(text: str) -> int:
    try:
        return parse_time_ms(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _check_query(options: argparse.Namespace) -> None:
    if options.query == "baseline":
        if options.lat is None or options.lon is None:
            raise InputError("baseline needs a place: give --lat and --lon")
    elif options.lat is not None or options.lon is not None:
        raise InputError("--lat and --lon go with the query baseline")
    if options.time is not None and options.query not in ("baseline", "cells"):
        raise InputError("--time goes with the queries baseline and cells")


def _format(options: argparse.Namespace) -> str:
    out = options.out
    form = options.format or ("table" if out is None else out.suffix.lower().removeprefix("."))
    if out is not None and form not in _FILE_FORMATS:
        raise InputError("--out writes json, geojson or parquet: end the file's name so, or give --format")
    if form == "parquet" and out is None:
        raise InputError("--format parquet needs --out FILE")
    if form == "geojson" and options.query not in _PLACED_QUERIES:
        raise InputError(f"GeoJSON is for the queries that give places: {', '.join(_PLACED_QUERIES)}")
    return form


def _encode(answer: "Table", form: str, query: str) -> bytes:
    from ..formats.shapes import point, rectangle, square

    if form == "geojson":
        return answer.to_geojson({"cells": square, "grid": rectangle}.get(query, point))
    return answer.to_parquet() if form == "parquet" else answer.to_json()
