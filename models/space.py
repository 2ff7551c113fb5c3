"""Positions, distances and the quadtree.

The quadtree is the Web Mercator one that map tiles use, over 32-bit grid coordinates. Distances are
chords between points in space, so the antimeridian and the poles need no special case.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.extending import register_jitable

from .compiled import compiled

EARTH_RADIUS_KM = 6371.0
EQUATOR_KM = 2 * math.pi * EARTH_RADIUS_KM
MAX_GRID_LATITUDE = 85.0511
"""The grid ends here. Posts nearer a pole fall in its first or last row."""
GRID_LEVELS = 32
GRID_SIZE = 1 << GRID_LEVELS
FINEST_QUADKEY_LEVEL = 20
_DEGREE_DECIMALS = 6


@compiled
def locate(lat: float, lon: float) -> tuple[float, float, float]:
    """The point in space, in km from the Earth's centre."""
    across = EARTH_RADIUS_KM * math.cos(math.radians(lat))
    up = EARTH_RADIUS_KM * math.sin(math.radians(lat))
    return across * math.cos(math.radians(lon)), across * math.sin(math.radians(lon)), up


def lat_lon(point: Sequence[float]) -> tuple[float, float]:
    """The position under a point in space, such as a sum of located points."""
    x, y, z = point
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


@compiled
def distance_km(one: np.ndarray, other: np.ndarray) -> float:
    return math.sqrt((one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2)


@compiled
def copy_point(source: Any, target: Any) -> None:
    """From one row's `point` to another's."""
    for axis in range(3):
        target["point"][axis] = source["point"][axis]


@compiled
def to_grid(lat: float, lon: float) -> tuple[int, int]:
    sine = math.sin(math.radians(min(max(lat, -MAX_GRID_LATITUDE), MAX_GRID_LATITUDE)))
    south = 0.5 - math.atanh(sine) / (2 * math.pi)
    return int((lon + 180) / 360 * GRID_SIZE) % GRID_SIZE, int(south * GRID_SIZE)


@register_jitable
def cell_codes(x: Any, y: Any, level: int) -> np.ndarray:
    """A number for the cell that holds each grid point. Points off the grid wrap east to west."""
    shift = GRID_LEVELS - level
    return _code((x % GRID_SIZE) >> shift, np.minimum(np.maximum(y, 0), GRID_SIZE - 1) >> shift, level)


def quadkey(code: int) -> str:
    """The name of the cell with this code: one digit a level, from the top."""
    level = code.bit_length() // 2
    column, row = code % (1 << level), (code >> level) % (1 << level)
    # A digit is its bit of the column, plus twice its bit of the row. The leading 1 keeps the zeros.
    return str(10**level + int(f"{column:b}") + 2 * int(f"{row:b}"))[1:]


def enclosing_quadkey(grid_points: Sequence[tuple[int, int]]) -> str:
    """The smallest cell that holds all the points. The whole world's quadkey is empty."""
    (x, y), differing = grid_points[0], 0
    for other_x, other_y in grid_points:
        differing |= (x ^ other_x) | (y ^ other_y)
    level = min(GRID_LEVELS - differing.bit_length(), FINEST_QUADKEY_LEVEL)
    return quadkey(_code(x >> GRID_LEVELS - level, y >> GRID_LEVELS - level, level))


@register_jitable
def _code(column: Any, row: Any, level: int) -> Any:
    return (1 << 2 * level) | (row << level) | column


def level_for(side_km: float, tiles: np.ndarray) -> np.ndarray:
    """The level at which cells inside each tile are nearest to this size. Cells shrink towards the poles."""
    rows = 1 << np.frexp(tiles)[1].astype(np.int64) // 2
    shrinkage = np.cosh(np.pi * (1 - 2 * (tiles // rows % rows + 0.5) / rows))
    return np.rint(np.log2(EQUATOR_KM / shrinkage / side_km)).astype(np.int64)


@register_jitable
def corner_cell(x: Any, y: Any, level: int, reach: Any, corner: int) -> np.ndarray:
    """The cell under a corner of the square around a point: north-west, north-east, and so on."""
    return cell_codes(x + (corner % 2 * 2 - 1) * reach, y + (corner // 2 * 2 - 1) * reach, level)


def tiles_within(x: np.ndarray, y: np.ndarray, level: int, reach_km: float) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a point's index and a tile within reach of it, sorted by index and then by tile."""
    stretch = np.cosh(np.pi * (1 - 2 * y / GRID_SIZE))
    reach = np.minimum(reach_km / EQUATOR_KM * stretch, 0.5 ** (level + 1)) * GRID_SIZE
    corners = np.stack([corner_cell(x, y, level, reach.astype(np.int64), corner) for corner in range(4)], 1)
    pairs = np.unique(np.arange(len(x))[:, None] << 32 | corners)
    return pairs >> 32, pairs & 0xFFFFFFFF


def grid_point(cell: str, share: float) -> tuple[int, int]:
    """This share of the way from a cell's north-west corner to its south-east one."""
    column = int(cell.translate(str.maketrans("0123", "0101")), 2)
    row = int(cell.translate(str.maketrans("0123", "0011")), 2)
    side = 1 << GRID_LEVELS - len(cell)
    return int((column + share) * side), int((row + share) * side)


def from_grid(x: int, y: int) -> tuple[float, float]:
    lat = math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * y / GRID_SIZE))))
    return round(lat, _DEGREE_DECIMALS), round(float(360 * x / GRID_SIZE - 180), _DEGREE_DECIMALS)
