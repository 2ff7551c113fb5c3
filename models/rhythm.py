"""Counts visits to an area: how many there were just now, and how many on earlier days.

The day is cut into periods, and a period's visits become history only once it is over. An area's
baseline is its share of the region's history, so the region's own rhythm comes for free, and no
time zone is needed.
"""

import math
from typing import Any

import numpy as np

from .compiled import compiled
from .units import DAY_MS, HOUR_MS

RECENT_MS = 2 * HOUR_MS
"""The mean age of what counts as recent: the time constant of every short-term count."""
HISTORY_MS = 14 * DAY_MS
"""The time constant with which history fades."""
PERIODS_PER_DAY = 6
PERIOD_MS = DAY_MS // PERIODS_PER_DAY

RHYTHM_FIELDS = (
    ("time_ms", "i8"),
    ("recent", "f4"),
    ("current", "f4"),
    ("history", "f4", (PERIODS_PER_DAY,)),
)


@compiled
def fade(elapsed: float, time_constant: float) -> float:
    return math.exp(-elapsed / time_constant)


@compiled
def clear_rhythm(row: Any, time_ms: int) -> None:
    row["time_ms"], row["recent"], row["current"] = time_ms, 0, 0
    row["history"][:] = 0


@compiled
def read_rhythm(row: Any, time_ms: int) -> tuple[float, float, float]:
    """Bring the row up to date. Returns recent visits, all history, and history at this time of day."""
    period, last_period = time_ms // PERIOD_MS, row["time_ms"] // PERIOD_MS
    history = row["history"]
    if period != last_period:
        history[last_period % PERIODS_PER_DAY] += row["current"]
        row["current"] = 0
        for i in range(PERIODS_PER_DAY):
            history[i] *= fade((period - last_period) * PERIOD_MS, HISTORY_MS)
    row["recent"] *= fade(time_ms - row["time_ms"], RECENT_MS)
    row["time_ms"] = time_ms
    return row["recent"], history.sum(), history[period % PERIODS_PER_DAY]


@compiled
def add_visit(row: Any) -> None:
    """Count a visit at the time of the last reading."""
    row["recent"] += 1
    row["current"] += 1


@compiled
def usual_visits(recent: float, history: float, at_this_time: float, region: np.ndarray) -> float:
    """The recent visits that an area would usually have, given the same three counts for its region.

    The present is part of the estimate, so with no history yet nothing looks unusual.
    """
    overall = (history + recent) / (region[1] + region[0] + 1)
    by_period = at_this_time / (region[2] + region[0] / PERIODS_PER_DAY + 1)
    return max(overall, by_period) * region[0]
