"""`read_state`."""

import os
from datetime import datetime
from pathlib import Path

import pandas as pd

from ..formats.times import parse_time_ms
from ..jobs.saved_state import SavedState
from ..models.errors import InputError


class State:
    """The answers of `quadwatch state`, as DataFrames. A time is ISO-8601 text or an aware `datetime`."""

    def __init__(self, saved: SavedState) -> None:
        self._saved = saved

    def contents(self) -> pd.DataFrame:
        """What each operator holds, and how large it is."""
        return self._saved.contents().to_frame()

    def regions(self) -> pd.DataFrame:
        """How far each region has come."""
        return self._saved.regions().to_frame()

    def baseline(self, lat: float, lon: float, time: datetime | str | None = None) -> pd.DataFrame:
        """The baseline and threshold at a place, at each size of cell. By default, at the last post."""
        return self._saved.baseline(lat, lon, _time_ms(time)).to_frame()

    def cells(self, time: datetime | str | None = None) -> pd.DataFrame:
        """The same at the centre of every cell."""
        return self._saved.cells(_time_ms(time)).to_frame()

    def grid(self) -> pd.DataFrame:
        """For the ConvTree methods, the cells of each tile's latest grid."""
        return self._saved.grid().to_frame()

    def events(self) -> pd.DataFrame:
        """The open events, with the fields of events.jsonl."""
        return self._saved.events().to_frame()


def read_state(savepoint: str | os.PathLike[str]) -> State:
    """Open a savepoint or a retained checkpoint. It needs no Java and no running job."""
    return State(SavedState(Path(savepoint)))


def _time_ms(time: datetime | str | None) -> int | None:
    try:
        return None if time is None else parse_time_ms(str(time))
    except ValueError as error:
        raise InputError(f"time {time}: {error}") from None
