"""The convolutional quadtree of Visheratin, Mukhina, Visheratina, Nasonov and Boukhanovsky (2018).

An ordinary quadtree cuts through the middle, and so through hot spots. This one blurs a node's
points, follows the slope down from the peak, and cuts where the hot spot ends.
"""

from collections import deque
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.ndimage import convolve

from ..compiled import compiled
from ..space import GRID_SIZE
from .settings import TreeSettings

KERNEL = np.array([[0.5, 0.5, 0.5], [0.5, 1.0, 0.5], [0.5, 0.5, 0.5]])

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

    def families(self) -> list[tuple[int, slice]]:
        """Each parent with its children, from the top."""
        firsts = self.nodes["children"].tolist()
        return [(parent, slice(first, first + 4)) for parent, first in enumerate(firsts) if first]

    def boxes(self, root: Box) -> list[Box]:
        boxes = [root]
        for parent, _ in self.families():
            boxes += boxes[parent].quarters(int(self.nodes[parent]["x"]), int(self.nodes[parent]["y"]))
        return boxes


def build_tree(
    points: np.ndarray, weights: np.ndarray, root: Box, leaf_weight: float, shape: TreeSettings
) -> Tree:
    """`points` has fields x and y. One that lies outside the root counts as on its edge."""
    x = points["x"].clip(root.west, root.east - 1).astype(np.int64)
    y = points["y"].clip(root.north, root.south - 1).astype(np.int64)
    min_side = shape.min_side_degrees / 360 * GRID_SIZE
    nodes: list[tuple[int, int, int]] = []
    waiting = deque([(root, 0, x, y, weights)])
    while waiting:
        box, depth, x, y, weights = waiting.popleft()
        too_small = min(box.east - box.west, box.south - box.north) < 2 * min_side
        if (
            weights.sum() <= leaf_weight
            or depth >= shape.max_depth
            or too_small
            or np.ptp(x) == np.ptp(y) == 0
        ):
            nodes.append((0, 0, 0))
            continue
        column, row = split_point(
            blur(_matrix(box, x, y, weights, shape.matrix_side), shape.convolutions), shape.tau
        )
        split_x = _cut(box.west, box.east, column / shape.matrix_side, min_side)
        split_y = _cut(box.north, box.south, row / shape.matrix_side, min_side)
        nodes.append((split_x, split_y, len(nodes) + len(waiting) + 1))
        quarter = (x >= split_x) + 2 * (y >= split_y)
        for index, part in enumerate(box.quarters(split_x, split_y)):
            inside = np.flatnonzero(quarter == index)
            waiting.append((part, depth + 1, x[inside], y[inside], weights[inside]))
    return Tree(np.array(nodes, NODE))


def blur(matrix: np.ndarray, convolutions: int) -> np.ndarray:
    """The paper's G: its greatest value is 1."""
    for _ in range(convolutions):
        matrix = convolve(matrix, KERNEL, mode="constant")
    return matrix / matrix.max()


def split_point(blurred: np.ndarray, tau: float) -> tuple[int, int]:
    """Equations 1 and 2. The corner of the hot spot that is nearest the centre, as edges between elements."""
    side = len(blurred)
    peak = divmod(int(blurred.argmax()), side)
    first, second = (np.abs(np.arange(side) - index) for index in peak)
    ring = np.maximum(first[:, None], second)
    reach, gradient = 0, tau
    while len(kept := blurred[(ring == reach + 1) & (blurred >= gradient)]):
        reach, gradient = reach + 1, tau * kept.mean()

    def edge(index: int) -> int:
        nearest = min(index - reach, index + reach + 1, key=lambda each: abs(2 * each - side))
        return nearest if 0 < nearest < side else side // 2

    return edge(peak[0]), edge(peak[1])


def _matrix(box: Box, x: np.ndarray, y: np.ndarray, weights: np.ndarray, side: int) -> np.ndarray:
    column = (x - box.west) * side // (box.east - box.west)
    row = (y - box.north) * side // (box.south - box.north)
    return np.bincount(column * side + row, weights, side * side).reshape(side, side)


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
