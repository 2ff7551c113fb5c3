"""The answers about many events: a list, markers for a map, and a timeline.

They are worked out here, over columns, so that the browser's work does not grow with the number of events.
"""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from ..models.event import Update
from ..models.units import HOUR_MS, MINUTE_MS, as_moment
from .board import Board
from .queries import Box, Filter, ListQuery, MapQuery

MARKER_GAP_PX = 44
MAX_MARKERS = 1500
MAX_BINS = 120

_WORLD_PX = 256
"""The side of the Web Mercator map at zoom 0."""
_NEAR_SQUARES = 0.8
_BIN_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, *(1440 * 2**n for n in range(12)))
_SORT_COLUMNS = {"newest": "detected_ms", "largest": "posts", "surest": "confidence"}
_SUMMARY_FIELDS = (
    *("id", "revision", "status", "title", "category", "unconfirmed", "confidence", "start", "end"),
    *("detected_at", "timezone", "lat", "lon", "radius_m", "place", "posts", "authors"),
)

Answer = dict[str, Any]


def summary(event: Update, labels: Mapping[str, str]) -> Answer:
    return {name: getattr(event, name) for name in _SUMMARY_FIELDS} | {"label": labels.get(event.id)}


def overview(board: Board) -> Answer:
    rows = board.rows
    shown = rows["shown"]
    return {
        "events": int(shown.sum()),
        "private": int(rows["private"].sum()),
        "forgotten": board.forgotten,
        "categories": _by_category(board, shown),
        "bbox": _bounds(rows["lat"][shown], rows["lon"][shown]) if shown.any() else None,
    }


def event_list(board: Board, query: ListQuery, now_ms: int, labels: Mapping[str, str]) -> Answer:
    rows = board.rows
    any_category = _matching(board, query) & _in_period(board, query, now_ms)
    found = np.flatnonzero(any_category & _in_categories(board, query))
    order = np.lexsort((rows["detected_ms"][found], rows[_SORT_COLUMNS[query.sort]][found]))[::-1]
    page = found[order[query.offset : query.offset + query.limit]]
    return {
        "total": len(found),
        "categories": _by_category(board, any_category),
        "events": [summary(board.at(index), labels) for index in page],
    }


def markers(board: Board, query: MapQuery, now_ms: int, labels: Mapping[str, str]) -> Answer:
    """Events that would hide each other at this zoom share a marker."""
    chosen = _matching(board, query) & _in_period(board, query, now_ms) & _in_categories(board, query)
    found = np.flatnonzero(chosen)
    lat, lon = board.rows["lat"][found], board.rows["lon"][found]
    if query.bbox is not None:
        lon = Box.parse(query.bbox).unwrap(lon)
    group_of = _group(lat, lon, query.zoom)
    ends = np.bincount(group_of).cumsum()
    answers = []
    for members in np.split(np.argsort(group_of, kind="stable"), ends)[:-1]:
        lats, lons, indexes = lat[members], lon[members], found[members]
        marker: Answer = {"lat": float(lats.mean()), "lon": float(lons.mean()), "count": len(members)}
        if len(members) == 1:
            marker["event"] = summary(board.at(indexes[0]), labels)
        else:
            marker["categories"] = _by_category(board, indexes)
            marker["bbox"] = [float(side) for side in (lons.min(), lats.min(), lons.max(), lats.max())]
        answers.append(marker)
    return {"markers": answers}


def timeline(board: Board, query: Filter, now_ms: int) -> Answer:
    """First reports over the whole run, in the time zone of most events."""
    rows, until_ms = board.rows, query.until_ms(now_ms)
    shown = rows["shown"]
    zone = ZoneInfo(list(board.zones)[np.bincount(rows["zone"][shown]).argmax()] if shown.any() else "UTC")
    first_ms = int(rows["detected_ms"][shown].min(initial=now_ms - HOUR_MS))
    counted = rows["detected_ms"][_matching(board, query) & _in_categories(board, query)]
    return histogram(counted, first_ms, now_ms, zone, MAX_BINS) | {
        "timezone": zone.key,
        "now": local_time(now_ms, zone),
        "since": query.hours and local_time(max(until_ms - round(query.hours * HOUR_MS), 0), zone),
        "until": local_time(until_ms, zone),
    }


def histogram(times_ms: np.ndarray, first_ms: int, last_ms: int, zone: ZoneInfo, bins: int) -> Answer:
    """At most so many bins, of a round length, that start at a round local time."""
    step_ms = MINUTE_MS * next(m for m in _BIN_MINUTES if m * MINUTE_MS * (bins - 1) > last_ms - first_ms)
    offset = as_moment(first_ms, zone).utcoffset() or timedelta()
    start_ms = first_ms - (first_ms + offset // timedelta(milliseconds=1)) % step_ms
    counts = np.bincount((times_ms - start_ms) // step_ms, minlength=(last_ms - start_ms) // step_ms + 1)
    return {"start": local_time(start_ms, zone), "step_s": step_ms // 1000, "counts": counts.tolist()}


def local_time(time_ms: int, zone: ZoneInfo) -> str:
    return as_moment(time_ms, zone).isoformat(timespec="seconds")


def _matching(board: Board, query: Filter) -> np.ndarray:
    rows = board.rows
    mask = rows["shown"] & (rows["confidence"] >= query.min_confidence)
    if query.q.strip():
        mask &= board.holding(query.q)
    if query.bbox is not None:
        mask &= Box.parse(query.bbox).holds(rows["lat"], rows["lon"])
    return mask


def _in_period(board: Board, query: Filter, now_ms: int) -> np.ndarray:
    """An event counts from its first report, so playback shows nothing before a reader could have seen it."""
    until_ms = query.until_ms(now_ms)
    mask = board.rows["detected_ms"] <= until_ms
    if query.hours is not None:
        mask &= board.rows["active_ms"] >= until_ms - query.hours * HOUR_MS
    return mask


def _in_categories(board: Board, query: Filter) -> np.ndarray:
    names = query.category.split(",") if query.category else board.categories
    return np.isin(board.rows["category"], [board.categories.get(name, -1) for name in names])


def _by_category(board: Board, chosen: np.ndarray) -> dict[str, int]:
    counts = np.bincount(board.rows["category"][chosen], minlength=len(board.categories)).tolist()
    return {name: count for name, count in zip(board.categories, counts, strict=True) if count}


def _bounds(lat: np.ndarray, lon: np.ndarray) -> list[float]:
    """Across the antimeridian, if that is narrower."""
    lon = min(lon, lon % 360, key=lambda each: round(float(np.ptp(each)), 6))
    return [float(side) for side in (lon.min(), lat.min(), lon.max(), lat.max())]


def _group(lat: np.ndarray, lon: np.ndarray, zoom: float) -> np.ndarray:
    """A group's number for each point: by a grid, whose fullest squares then take in those too near them."""
    north = np.arcsinh(np.tan(np.radians(np.clip(lat, -89, 89)))) / (2 * np.pi)
    points = (lon / 360 + 1j * north) * _WORLD_PX * 2**zoom / MARKER_GAP_PX
    while True:
        keys = (np.floor(points.real).astype(np.int64) << 32) + np.floor(points.imag).astype(np.int64)
        _, square_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
        if len(counts) <= MAX_MARKERS:
            break
        points /= 2
    centres = (np.bincount(square_of, points.real) + 1j * np.bincount(square_of, points.imag)) / counts
    leaders = np.full(len(counts), -1)
    for square in np.argsort(-counts, kind="stable"):
        if leaders[square] < 0:
            leaders[(leaders < 0) & (np.abs(centres - centres[square]) < _NEAR_SQUARES)] = square
    return np.unique(leaders, return_inverse=True)[1][square_of]
