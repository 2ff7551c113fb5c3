"""Grids for all 576 periods, built ahead from a history, as a model folder holds them."""

import msgspec
import numpy as np

from ..fitted import Shaping, check_fitted_with, read_part, spelt_out
from ..settings import Settings
from ..warm import keying_settings
from .grid import Grid, build_grid
from .history import Frame, History
from .periods import LEVELS, PERIODS, alike


class TileGrids(msgspec.Struct):
    """Periods that borrow from the same hours share one grid."""

    by_period: np.ndarray
    grids: list[Grid]

    def of_period(self, period: int) -> Grid:
        return self.grids[self.by_period[period]]


class FittedGrids(msgspec.Struct):
    """The part of a model that is named after its method."""

    settings: Shaping
    tiles: dict[str, TileGrids]


def fit_tile(history: History, frame: Frame, hours: np.ndarray, settings: Settings) -> TileGrids | None:
    """`hours` are those that the history covers, in order. None if they are too few for any baseline."""
    periods = frame.calendar.periods(int(hours[0]), int(hours[-1]) + 1)[hours - hours[0]]
    moduli = list(LEVELS.values())
    places: dict[tuple[int, int], int] = {}
    fitted = TileGrids(np.empty(PERIODS, np.int16), [])
    for period in range(PERIODS):
        if (found := alike(periods, period)) is None:
            return None
        level, indices = found
        key = level, period % moduli[level]
        if key not in places:
            places[key] = len(fitted.grids)
            fitted.grids.append(build_grid(history, hours[indices], level, frame.root, settings))
        fitted.by_period[period] = places[key]
    return fitted


def shaping_settings(settings: Settings, topics: list[str]) -> Shaping:
    """Those that a fitted grid cannot be used without."""
    semantic = settings.semantic
    weighing = {"semantic.alpha": semantic.alpha, "semantic.beta": semantic.beta, "categories": topics}
    return keying_settings(settings) | spelt_out(
        {"convtree.tree": settings.convtree.tree} | (weighing if topics else {})
    )


def read_grids(settings: Settings, topics: list[str]) -> dict[str, TileGrids]:
    if (fitted := read_part(settings.model, settings.method, FittedGrids)) is None:
        return {}
    check_fitted_with(settings.model, fitted.settings, shaping_settings(settings, topics))
    return fitted.tiles
