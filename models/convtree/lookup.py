"""The cells of a tile's latest grid, as a person reads them."""

from collections.abc import Iterator
from datetime import datetime

import msgspec

from ..space import from_grid
from ..units import as_moment
from .periods import LEVELS
from .stage import GridState, frame_of


class GridCell(msgspec.Struct):
    """The figures are weighted posts an hour."""

    region: str
    tile: str
    hour: datetime
    built_from: str
    history_hours: int
    west: float
    south: float
    east: float
    north: float
    mean: float
    sigma: float
    threshold: float


def grid_cells(state: GridState) -> Iterator[GridCell]:
    """None if the tile's latest hour needed no grid, or had too little history for one."""
    if (grid := state.grid) is None:
        return
    frame, (x, y) = frame_of(state.tile), frame_of(state.tile).corner
    about = (
        state.region,
        state.tile,
        as_moment(frame.calendar.start_ms(state.hour)),
        list(LEVELS)[grid.level],
        grid.hours,
    )
    for node, box, baseline, threshold in zip(
        grid.tree.nodes,
        grid.tree.boxes(frame.root),
        grid.baselines.tolist(),
        grid.thresholds().tolist(),
        strict=True,
    ):
        if not node["children"]:
            north, west = from_grid(x + box.west, y + box.north)
            south, east = from_grid(x + box.east, y + box.south)
            yield GridCell(
                *about, west, south, east, north, *(round(each, 4) for each in (*baseline, threshold))
            )
