"""What the map shows behind the events: towns, and a savepoint's cells."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..models.gazetteer import towns
from .queries import Box
from .views import Answer

MAX_TOWNS = 120
WIDE_DEGREES = 4
DOTS_ACROSS = 250
MAX_CELLS = 4000


def towns_in(box: Box) -> Answer:
    """The largest first. In a wide view the others become dots, which trace the settled land."""
    names, lat, lon, radius_km = town_table()
    found = np.flatnonzero(box.holds(lat, lon))
    width = box.east - box.west
    dots = _dots(lat[found], box.unwrap(lon[found]), width) if width >= WIDE_DEGREES else []
    found = found[np.argsort(-radius_km[found])[:MAX_TOWNS]]
    figures = np.stack([lat[found], box.unwrap(lon[found]), radius_km[found]], axis=1).round(5).tolist()
    return {
        "towns": [
            {"name": names[index], "lat": north, "lon": east, "radius_km": radius}
            for index, (north, east, radius) in zip(found, figures, strict=True)
        ],
        "dots": dots,
    }


def _dots(lat: np.ndarray, lon: np.ndarray, width: float) -> list[list[float]]:
    """One town in each square of a grid that stays put as the map moves."""
    side = 2.0 ** np.round(np.log2(width / DOTS_ACROSS))
    _, firsts = np.unique(np.floor(lon / side) + 1j * np.floor(lat / side), return_index=True)
    return np.stack([lat[firsts], lon[firsts]], axis=1).round(2).tolist()


@cache
def town_table() -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    known, _, radius_km = towns()
    lat, lon = np.array([(town.latitude, town.longitude) for town in known]).T
    return [town.name for town in known], lat, lon, radius_km


class CellLayer:
    """Rows of `quadwatch state SAVEPOINT cells`, each with its `bbox`."""

    def __init__(self, cells: Sequence[Answer]) -> None:
        self._cells = sorted(cells, key=lambda cell: -cell["baseline"])
        self._sizes = np.array([cell["size"] for cell in self._cells], np.str_)
        self._lat, self._lon, self._baselines = (
            np.array([cell[name] for cell in self._cells]) for name in ("lat", "lon", "baseline")
        )

    def within(self, box: Box, size: str) -> Answer:
        """The busiest first. `highest` is over the whole savepoint, so that colours stay as the map moves."""
        of_size = self._sizes == size
        found = np.flatnonzero(of_size & box.holds(self._lat, self._lon))
        return {
            "total": len(found),
            "highest": float(self._baselines[of_size].max(initial=0)),
            "cells": [self._cells[index] for index in found[:MAX_CELLS]],
        }
