"""The edges of a cell, in degrees."""

from typing import NamedTuple

from .space import from_grid, grid_point


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float


def cell_box(cell: str) -> Box:
    (north, west), (south, east) = (from_grid(*grid_point(cell, share)) for share in (0, 1))
    return Box(west, south, east, north)
