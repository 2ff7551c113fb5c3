"""The convolutional quadtree of Visheratin, Mukhina, Visheratina, Nasonov and Boukhanovsky (2018).

An ordinary quadtree cuts through the middle, and so through hot spots. This one blurs a node's
points, follows the slope down from the peak, and cuts where the hot spot ends.
"""

from typing import NamedTuple

import msgspec
import numpy as np

from ..compiled import compiled
from ..space import GRID_SIZE
from .settings import TreeSettings

KERNEL = np.array([[0.5, 0.5, 0.5], [0.5, 1.0, 0.5], [0.5, 0.5, 0.5]])
ROUNDING = 1e-9
"""A sum of weights must pass a limit by this much, or else rounding alone would decide a tie."""

NODE = np.dtype([("x", "i4"), ("y", "i4"), ("children", "i4")])
"""The split point, and the first of four children: north-west, north-east, and so on. A leaf has child 0."""


class Box(NamedTuple):
    """On the grid, where y grows southwards. It holds its west and north edges, and not the others."""

    west: int
    north: int
    east: int
    south: int

    def quarters(self, x: int, y: int) -> list["Box"]:
        return [
            Box(west, north, east, south)
            for north, south in ((self.north, y), (y, self.south))
            for west, east in ((self.west, x), (x, self.east))
        ]


class Tree(msgspec.Struct):
    """The root is node 0, and a parent comes before its children."""

    nodes: np.ndarray

    def leaves_of(self, points: np.ndarray) -> np.ndarray:
        return _descend(self.nodes, np.ascontiguousarray(points["x"]), np.ascontiguousarray(points["y"]))

    def boxes(self, root: Box) -> list[Box]:
        boxes = [root]
        for parent, (x, y, children) in enumerate(self.nodes.tolist()):
            if children:
                boxes += boxes[parent].quarters(x, y)
        return boxes


def build_tree(
    points: np.ndarray, weights: np.ndarray, root: Box, leaf_weight: float, shape: TreeSettings
) -> Tree:
    """`points` has fields x and y. One that lies outside the root counts as on its edge."""
    x = points["x"].clip(root.west, root.east - 1).astype(np.int64)
    y = points["y"].clip(root.north, root.south - 1).astype(np.int64)
    limits = float(leaf_weight), shape.max_depth, shape.min_side_degrees / 360 * GRID_SIZE
    slope = shape.matrix_side, shape.convolutions, float(shape.tau)
    return Tree(np.array(_grow(x, y, weights, tuple(root), limits, slope), NODE))


@compiled
def _grow(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    root: tuple[int, ...],
    limits: tuple[float, int, float],
    slope: tuple[int, int, float],
) -> list[tuple[int, int, int]]:
    """Breadth first. A cell is its box, its depth, and its points."""
    (leaf_weight, max_depth, min_side), (side, convolutions, tau) = limits, slope
    cells, nodes = [(root, 0, np.arange(len(x)))], []
    while len(nodes) < len(cells):
        (west, north, east, south), depth, inside = cells[len(nodes)]
        weight, is_spread = 0.0, False
        for i in inside:
            weight += weights[i]
            is_spread |= x[i] != x[inside[0]] or y[i] != y[inside[0]]
        has_room = depth < max_depth and min(east - west, south - north) >= 2 * min_side
        if not (weight > leaf_weight + ROUNDING and is_spread and has_room):
            nodes.append((0, 0, 0))
            continue
        matrix = np.zeros((side, side))
        for i in inside:
            column, row = (x[i] - west) * side // (east - west), (y[i] - north) * side // (south - north)
            matrix[column, row] += weights[i]
        column, row = split_point(blur(matrix, convolutions), tau)
        cut_x, cut_y = _cut(west, east, column / side, min_side), _cut(north, south, row / side, min_side)
        nodes.append((cut_x, cut_y, len(cells)))
        for top, bottom in ((north, cut_y), (cut_y, south)):
            for left, right in ((west, cut_x), (cut_x, east)):
                held = np.array([i for i in inside if left <= x[i] < right and top <= y[i] < bottom])
                cells.append(((left, top, right, bottom), depth + 1, held))
    return nodes


@compiled
def blur(matrix: np.ndarray, convolutions: int) -> np.ndarray:
    """The paper's G: its greatest value is 1. Past the edge, all is 0."""
    side = len(matrix)
    padded, matrix = np.zeros((side + 2, side + 2)), matrix.copy()
    for _ in range(convolutions):
        for i in range(side):
            for j in range(side):
                padded[i + 1, j + 1] = matrix[i, j]
        for i in range(side):
            for j in range(side):
                total = 0.0
                for across in range(3):
                    for down in range(3):
                        total += KERNEL[across, down] * padded[i + across, j + down]
                matrix[i, j] = total
    return matrix / matrix.max()


@compiled
def split_point(blurred: np.ndarray, tau: float) -> tuple[int, int]:
    """Equations 1 and 2. The corner of the hot spot that is nearest the centre, as edges between elements."""
    side = len(blurred)
    column, row = divmod(int(blurred.argmax()), side)
    reach, gradient = 0, tau
    while True:
        kept, total = 0, 0.0
        for i in range(max(column - reach - 1, 0), min(column + reach + 2, side)):
            for j in range(max(row - reach - 1, 0), min(row + reach + 2, side)):
                if max(abs(i - column), abs(j - row)) > reach and blurred[i, j] >= gradient:
                    kept, total = kept + 1, total + blurred[i, j]
        if not kept:
            return _edge(column, reach, side), _edge(row, reach, side)
        reach, gradient = reach + 1, tau * (total / kept)


@compiled
def _edge(peak: int, reach: int, side: int) -> int:
    before, after = peak - reach, peak + reach + 1
    nearest = before if abs(2 * before - side) <= abs(2 * after - side) else after
    return nearest if 0 < nearest < side else side // 2


@compiled
def _cut(start: int, end: int, share: float, min_side: float) -> int:
    return round(min(max(start + share * (end - start), start + min_side), end - min_side))


@compiled
def _descend(nodes: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    leaves = np.zeros(len(x), np.int64)
    for i in range(len(x)):
        node = nodes[0]
        while node["children"]:
            leaves[i] = node["children"] + (x[i] >= node["x"]) + 2 * (y[i] >= node["y"])
            node = nodes[leaves[i]]
    return leaves
