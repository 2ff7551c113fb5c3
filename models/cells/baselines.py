"""How many people post around a spot, now and usually, at three sizes of cell.

A post reads the four cells nearest to it, each weighted by how near, so cell borders do not show.
"""

from typing import NamedTuple

import numpy as np

from ..compiled import compiled
from ..memory import Memory, is_alive, renew, row_type
from ..rhythm import RHYTHM_FIELDS, add_visit, clear_rhythm, read_rhythm, usual_visits
from ..space import GRID_LEVELS, corner_cells, level_for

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


def surroundings(posts: np.ndarray, tile: str) -> Surroundings:
    x, y = posts["x"].copy(), posts["y"].copy()
    spot_level = level_for(CELL_SIDES_KM[SPOT], tile)
    levels = [spot_level - round(np.log2(side / CELL_SIDES_KM[SPOT])) for side in CELL_SIDES_KM]
    sides = 1 << (GRID_LEVELS - np.array(levels))
    cells = np.stack(
        [corner_cells(x, y, level, side // 2) for level, side in zip(levels, sides, strict=True)], 1
    )
    return Surroundings(cells, *_weigh(x, y, sides))


@compiled
def _weigh(x: np.ndarray, y: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    weights, own = np.empty((len(x), len(sides), 4), np.float32), np.empty((len(x), len(sides)), np.int8)
    for i in range(len(x)):
        for size, side in enumerate(sides):
            east, south = (x[i] + side // 2) % side / side, (y[i] + side // 2) % side / side
            own[i, size] = (east >= 0.5) + 2 * (south >= 0.5)
            for corner in range(4):
                weights[i, size, corner] = (east if corner % 2 else 1 - east) * (
                    south if corner // 2 else 1 - south
                )
    return weights, own


def observe_visits(cells: Memory, posts: np.ndarray, around: Surroundings, clock: np.ndarray) -> np.ndarray:
    """Learn from the posts. Returns, by post and size of cell, the recent and the usual visits before it."""
    indices = cells.find(around.cells)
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
