"""The answers of `quadwatch state` as a person reads them, on stdout."""

from collections.abc import Sequence
from datetime import datetime

from rich import box, filesize
from rich.table import Column
from rich.table import Table as Grid

from ..formats.tables import Row, Table
from .display import MAX_TABLE_ROWS, console, format_figure, plain
from .saved_state import SavedState

_VISITS = ("recent", "baseline", "threshold")
_DEGREES = ("lat", "lon", "south", "west", "north", "east")
_TEXT_COLUMNS = {"operator", "item", "region", "size", "id", "start", "title"}


def show_answer(saved: SavedState, query: str, answer: Table) -> None:
    rows = answer.rows
    if query == "contents":
        savepoint, regions = saved.savepoint, saved.regions()
        size = filesize.decimal(sum(operator.size_bytes for operator in savepoint.operators))
        _say(f"A {'checkpoint' if savepoint.is_checkpoint else 'savepoint'} with {size} of state.")
        _show(regions.rows, list(regions.columns))
        _show(rows, list(answer.columns))
    elif query == "regions":
        _show(rows, list(answer.columns))
    elif query == "baseline":
        _show(rows, ("region", "size", "side_m", *_VISITS))
        _say(f"Visits around {rows[0]['lat']}, {rows[0]['lon']} at {_times(rows)}.")
    elif not rows:
        _say("No open events." if query == "events" else "No cells.")
    elif query == "cells":
        _show_top(rows, "baseline", ("size", "lat", "lon", *_VISITS), f"Cells at {_times(rows)}")
    elif query == "grid":
        _show_top(rows, "mean", ("south", "west", "north", "east", "mean", "threshold"), "Cells")
    else:
        _show_top(rows, "confidence", ("id", "start", "title", "posts", "confidence"), "Open events")


def _show_top(rows: list[Row], measure: str, columns: Sequence[str], subject: str) -> None:
    shown = sorted(rows, key=lambda row: -row[measure])[:MAX_TABLE_ROWS]
    _show(shown, columns)
    cut = f" The table has the {len(shown)} of highest {measure}; --format gives all."
    _say(f"{subject}: {len(rows):,}.{cut if len(shown) < len(rows) else ''}")


def _show(rows: list[Row], columns: Sequence[str]) -> None:
    grid = Grid(*map(_column, columns), box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        grid.add_row(*(_text(name, row[name]) for name in columns))
    console().print(grid)


def _column(name: str) -> Column:
    justify = "left" if name in _TEXT_COLUMNS else "right"
    return Column(name, justify=justify, overflow="fold", no_wrap=name not in ("title", "operator", "region"))


def _text(column: str, value: str | float | datetime | None) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%MZ")
    if isinstance(value, str):
        return (
            datetime.fromisoformat(value).strftime("%Y-%m-%d\n%H:%M") if column == "start" else plain(value)
        )
    if column == "bytes":
        return filesize.decimal(int(value))
    return f"{value:.5f}" if column in _DEGREES else format_figure(value)


def _times(rows: list[Row]) -> str:
    times = {row["time"] for row in rows}
    return _text("time", times.pop()) if len(times) == 1 else "each region's last post"


def _say(line: str) -> None:
    console().print(line, soft_wrap=True)
