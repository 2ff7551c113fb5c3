"""Baselines at any place and time, read from a shard's state by the code that reads them for a post."""

import copy
import math
from datetime import datetime

import msgspec
import numpy as np

from ..batch import POST
from ..context.outlook import Outlook
from ..space import EQUATOR_KM, enclosing_quadkey, from_grid, grid_point, quadkey, to_grid
from ..tracking.cluster import MIN_EXCESS
from .baselines import RECENT, USUAL, observe_visits, surroundings
from .stage import ShardState
from .tiles import tile_of, within_tiles

SIZE_NAMES = ("spot", "block", "district")

_VISIT_DECIMALS = 4


class Baseline(msgspec.Struct):
    """The visits around a point, at one size of cell. The cell is the one that holds the point."""

    region: str
    cell: str
    size: str
    side_m: int
    lat: float
    lon: float
    time: datetime
    recent: float | None
    baseline: float
    threshold: float


def tile_names(shard: ShardState) -> dict[int, str]:
    """The quadkey of each tile, by its code."""
    return {code: quadkey(code) for code in tile_of(shard.tiles["clock"]).tolist()}


def baselines_at(shard: ShardState, outlook: Outlook, lat: float, lon: float) -> list[Baseline]:
    """Empty if the place lies in none of the shard's tiles."""
    x, y = to_grid(lat, lon)
    place = enclosing_quadkey([(x, y)])
    if not (tiles := [code for code, name in tile_names(shard).items() if place.startswith(name)]):
        return []
    codes, visits = _read(shard, outlook, np.array(tiles), np.array([x]), np.array([y]))
    return [
        _baseline(shard, outlook, int(code), size, visits[0, size], (lat, lon))
        for size, code in enumerate(codes[0])
    ]


def cell_baselines(shard: ShardState, outlook: Outlook) -> list[Baseline]:
    """At the centre of each tile's own cells. It also remembers some of its neighbours'."""
    names, tiles = tile_names(shard), tile_of(shard.cells.rows["expires"])
    own = [
        (code, tile, *grid_point(cell, 0.5))
        for code, tile in zip(within_tiles(shard.cells.keys, tiles).tolist(), tiles.tolist(), strict=True)
        # Near a pole, a cell can be larger than a tile.
        if (cell := quadkey(code)).startswith(names[tile]) or names[tile].startswith(cell)
    ]
    if not own:
        return []
    wanted, tiles, x, y = np.array(own).T
    codes, visits = _read(shard, outlook, tiles, x, y)
    return [
        _baseline(shard, outlook, int(wanted[i]), size, visits[i, size], from_grid(x[i], y[i]))
        for i, size in np.argwhere(codes == wanted[:, None]).tolist()
    ]


def _read(
    shard: ShardState, outlook: Outlook, tiles: np.ndarray, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By point and size: the cell that holds it, and the visits that a post there would be shown."""
    posts = np.zeros(len(x), POST)
    posts["tile"], posts["x"], posts["y"] = tiles, x, y
    posts["time_ms"], posts["region_visits"] = outlook.read_ms, outlook.region_visits
    around = surroundings(posts)
    clocks = shard.tiles["clock"][np.searchsorted(tile_of(shard.tiles["clock"]), tiles)]
    # Reading brings a cell up to date, which must not show in later answers.
    visits = observe_visits(copy.deepcopy(shard.cells), posts, around, clocks + 1)
    return np.stack([around.own_cells(size) for size in range(len(SIZE_NAMES))], axis=1), visits


def _baseline(
    shard: ShardState, outlook: Outlook, code: int, size: int, visits: np.ndarray, point: tuple[float, float]
) -> Baseline:
    cell, usual = quadkey(code), float(visits[USUAL]) * outlook.scale
    middle_lat, _ = from_grid(*grid_point(cell, 0.5))
    return Baseline(
        region=shard.region,
        cell=cell,
        size=SIZE_NAMES[size],
        side_m=round(1000 * EQUATOR_KM * math.cos(math.radians(middle_lat)) / 2 ** len(cell)),
        lat=point[0],
        lon=point[1],
        time=outlook.time,
        recent=round(float(visits[RECENT]), _VISIT_DECIMALS) if outlook.is_present else None,
        baseline=round(usual, _VISIT_DECIMALS),
        threshold=round(MIN_EXCESS * usual, _VISIT_DECIMALS),
    )
