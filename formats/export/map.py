"""The report's map. It has no base map: where people post draws the streets and the coast well enough."""

import math
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...models.event import Update
from ...models.space import EQUATOR_KM, GRID_SIZE, grid_point, locate, to_grid
from ...models.totals import TOTALS_LEVEL, Totals, posts_by_cell

WIDTH, HEIGHT, MARGIN = 1000, 620, 45
"""In the picture's own units, as are the sizes below."""
MAPPED_EVENTS = 3000
MIN_SPAN = GRID_SIZE >> 12
"""Of the grid: about 10 km at the equator."""
CORE_SHARE, STRAY_REACHES, MIN_STRAY_KM = 0.9, 2, 20
"""An event is off the map if it lies so many times further out than this share of them do."""
MIN_SQUARE = 4
MAX_RADIUS = 20
LABELS = 16
LABEL_CHARACTERS = 22
LABEL_ROOM = 130, 34
SCALE_BAR = 160


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    event: Update


class Map(NamedTuple):
    width: int
    height: int
    dots: list[Dot]
    labels: list[tuple[Dot, str]]
    side: float
    squares: list[tuple[float, float, float]]
    """The corner and the opacity of each square that has posts."""
    scale_km: float
    scale_length: float


class _View:
    """The part of the grid that holds these points, even across the antimeridian."""

    def __init__(self, points: np.ndarray) -> None:
        x = np.sort(points[:, 0])
        west = x[np.diff(x, prepend=x[-1] - GRID_SIZE).argmax()]
        wide, north, south = ((x - west) % GRID_SIZE).max(), points[:, 1].min(), points[:, 1].max()
        self.x, self.y = west + wide / 2, (north + south) / 2
        tall = max(south - north, MIN_SPAN)
        self.zoom = min((WIDTH - 2 * MARGIN) / max(wide, MIN_SPAN), (HEIGHT - 2 * MARGIN) / tall)

    def place(self, x: float, y: float) -> tuple[float, float]:
        east = (x - self.x + GRID_SIZE / 2) % GRID_SIZE - GRID_SIZE / 2
        return round(WIDTH / 2 + east * self.zoom, 1), round(HEIGHT / 2 + (y - self.y) * self.zoom, 1)


def draw_map(largest_first: list[Update], totals: Totals) -> Map | None:
    if not largest_first:
        return None
    events = _without_strays(largest_first[:MAPPED_EVENTS])
    points = [to_grid(event.lat, event.lon) for event in events]
    view = _View(np.array(points))
    dots = [
        Dot(*view.place(*point), round(min(2.5 + 1.2 * math.sqrt(event.authors), MAX_RADIUS), 1), event)
        for point, event in zip(points, events, strict=True)
    ]
    km_per_unit = EQUATOR_KM / GRID_SIZE / view.zoom / math.cosh(math.pi * (1 - 2 * view.y / GRID_SIZE))
    decade = 10 ** math.floor(math.log10(SCALE_BAR * km_per_unit))
    scale_km = max(n * decade for n in (1, 2, 5) if n == 1 or n * decade <= SCALE_BAR * km_per_unit)
    return Map(
        WIDTH, HEIGHT, dots, _labels(dots), *_squares(view, totals), scale_km, round(scale_km / km_per_unit)
    )


def _without_strays(events: list[Update]) -> list[Update]:
    """A few holidaymakers must not shrink a city to a dot."""
    points = np.array([locate(event.lat, event.lon) for event in events])
    away_km = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    reach_km = STRAY_REACHES * np.quantile(away_km, CORE_SHARE, method="higher")
    return list(compress(events, away_km <= max(reach_km, MIN_STRAY_KM)))


def _labels(dots: list[Dot]) -> list[tuple[Dot, str]]:
    labelled: dict[str, Dot] = {}
    for dot in dots:
        crowded = any(
            abs(dot.x - other.x) < LABEL_ROOM[0] and abs(dot.y - other.y) < LABEL_ROOM[1]
            for other in labelled.values()
        )
        if not crowded and len(labelled) < LABELS and len(dot.event.place) <= LABEL_CHARACTERS:
            labelled.setdefault(dot.event.place, dot)
    return [(dot, place) for place, dot in labelled.items()]


def _squares(view: _View, totals: Totals) -> tuple[float, list[tuple[float, float, float]]]:
    level = min(int(math.log2(GRID_SIZE * view.zoom / MIN_SQUARE)), TOTALS_LEVEL)
    side = (GRID_SIZE >> level) * view.zoom
    posts = posts_by_cell(totals, level)
    squares, most = [], math.log1p(max(posts.values(), default=0))
    for cell, count in posts.items():
        x, y = view.place(*grid_point(cell, 0))
        if -side < x < WIDTH and -side < y < HEIGHT:
            squares.append((x, y, round(math.sqrt(math.log1p(count) / most), 2)))
    return round(side, 1), squares
