"""Finds the events near a point without looking at all of a worldwide region's."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from .cluster import Cluster
from .kinship import WEATHER_KM

MAX_FILED_SPREAD_KM = 5.0
"""The few events that spread further are near every point."""
_REACH_KM = WEATHER_KM + 2 * MAX_FILED_SPREAD_KM
_SIDE_KM = 2 * _REACH_KM

_Cube = tuple[int, ...]
_EVERYWHERE: _Cube = ()


class Vicinity:
    """Reported clusters, filed by the cube of space that holds their centre."""

    def __init__(self, clusters: Iterable[Cluster]) -> None:
        self._cubes: defaultdict[_Cube, set[Cluster]] = defaultdict(set)
        self._filed: dict[Cluster, _Cube] = {}
        self._moved = {cluster for cluster in clusters if cluster.reported}

    def touch(self, cluster: Cluster) -> None:
        """It may have moved, or been reported."""
        if cluster.reported:
            self._moved.add(cluster)

    def remove(self, cluster: Cluster) -> None:
        self._moved.discard(cluster)
        if cluster in self._filed:
            self._cubes[self._filed.pop(cluster)].remove(cluster)

    def around(self, point: tuple[float, float, float]) -> list[Cluster]:
        """At least those whose edge is within `WEATHER_KM`, the ones with most authors first."""
        for cluster in list(self._moved):
            self.remove(cluster)
            cube = tuple(int(axis // _SIDE_KM) for axis in cluster.centre())
            self._filed[cluster] = cube if cluster.spread_km() <= MAX_FILED_SPREAD_KM else _EVERYWHERE
            self._cubes[self._filed[cluster]].add(cluster)
        firsts = [int((axis - _REACH_KM) // _SIDE_KM) for axis in point]
        cubes = [_EVERYWHERE, *product(*((first, first + 1) for first in firsts))]
        near = (cluster for cube in cubes for cluster in self._cubes.get(cube, ()))
        return sorted(near, key=lambda each: (-len(each.authors), each.key))
