"""How many people post around a spot, now and usually, at three sizes of cell.

A post reads the four cells nearest to it, each weighted by how near, so cell borders do not show.
"""

from typing import NamedTuple

import numpy as np

from ..compiled import compiled
from ..memory import Memory, is_alive, renew, row_type
from ..rhythm import RHYTHM_FIELDS, add_visit, clear_rhythm, read_rhythm, usual_visits
from ..space import GRID_LEVELS, corner_cell, level_for
from .tiles import within_tiles

CELL_SIDES_KM = (0.15, 0.6, 2.4)
SPOT, BLOCK, DISTRICT = range(3)
RECENT, USUAL = range(2)
CELL_LIFE_POSTS = 100_000

CELL = row_type(*RHYTHM_FIELDS)


class Surroundings(NamedTuple):
    """For each post and size of cell: the four nearest cells, their weights, and which one holds the post."""

    cells: np.ndarray
    weights: np.ndarray
    own: np.ndarray

    def own_cells(self, size: int) -> np.ndarray:
        return self.cells[np.arange(len(self.own)), size, self.own[:, size]]

    def tail(self, start: int) -> "Surroundings":
        return Surroundings(self.cells[start:], self.weights[start:], self.own[start:])


def surroundings(posts: np.ndarray) -> Surroundings:
    coarser = np.rint(np.log2(np.divide(CELL_SIDES_KM, CELL_SIDES_KM[SPOT]))).astype(np.int64)
    return Surroundings(*_surround(posts, level_for(CELL_SIDES_KM[SPOT], posts["tile"]), coarser))


@compiled
def _surround(
    posts: np.ndarray, spot_levels: np.ndarray, coarser: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shape = (len(posts), len(coarser), 4)
    cells, weights, own = np.empty(shape, np.int64), np.empty(shape, np.float32), np.empty(shape[:2], np.int8)
    for i, post in enumerate(posts):
        x, y = post["x"], post["y"]
        for size in range(len(coarser)):
            level = spot_levels[i] - coarser[size]
            side = 1 << GRID_LEVELS - level
            east, south = (x + side // 2 & side - 1) / side, (y + side // 2 & side - 1) / side
            own[i, size] = (east >= 0.5) + 2 * (south >= 0.5)
            for corner in range(4):
                cells[i, size, corner] = corner_cell(x, y, level, side // 2, corner)
                weights[i, size, corner] = (east if corner % 2 else 1 - east) * (
                    south if corner // 2 else 1 - south
                )
    return cells, weights, own


def observe_visits(cells: Memory, posts: np.ndarray, around: Surroundings, clock: np.ndarray) -> np.ndarray:
    """Learn from the posts. Returns, by post and size of cell, the recent and the usual visits before it."""
    indices = cells.find(within_tiles(around.cells, posts["tile"]))
    return _observe(posts, cells.rows, indices, around.weights, around.own, clock)


@compiled
def _observe(
    posts: np.ndarray,
    cells: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    own: np.ndarray,
    clock: np.ndarray,
) -> np.ndarray:
    visits = np.zeros((len(posts), indices.shape[1], 2), np.float32)
    for i, post in enumerate(posts):
        for size in range(indices.shape[1]):
            recent = history = at_this_time = 0.0
            # The post's own cell counts in full wherever in it the post lies: it may hold one pile.
            scale = 1 / weights[i, size, own[i, size]]
            for corner in range(4):
                cell, weight = cells[indices[i, size, corner]], weights[i, size, corner] * scale
                if is_alive(cell, clock[i]):
                    counts = read_rhythm(cell, post["time_ms"])
                    recent += weight * counts[0]
                    history += weight * counts[1]
                    at_this_time += weight * counts[2]
            visits[i, size, RECENT] = recent
            visits[i, size, USUAL] = usual_visits(recent, history, at_this_time, post["region_visits"])
            if post["visit"] and not post["vague"]:
                cell = cells[indices[i, size, own[i, size]]]
                if not renew(cell, clock[i], CELL_LIFE_POSTS):
                    clear_rhythm(cell, post["time_ms"])
                add_visit(cell)
    return visits
