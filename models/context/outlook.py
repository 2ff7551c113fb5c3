"""How busy a region is at its last post, or usually is at another time of day.

An area's baseline is its share of the region's recent visits. For the present those are counted. For any
other time they are what the region's history gives for the hours that lead up to that time of day.
"""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from ..rhythm import HISTORY_MS, PERIOD_MS, PERIODS_PER_DAY, RECENT_MS, read_rhythm
from ..stage import STEP_MS
from ..units import DAY_MS, as_moment
from .stage import RegionState


class ShortHistoryError(ValueError):
    """Some time of day has not been seen yet."""


class Outlook(NamedTuple):
    time: datetime
    is_present: bool
    read_ms: int
    """The same time of day, within a day from the last post. State can only be read forward, and it fades."""
    region_visits: tuple[float, float, float]
    """The region's rhythm at `read_ms`, if nobody posts until then."""
    scale: float
    """The region's expected recent visits, as a multiple of those in `region_visits`."""


def last_post_ms(region: RegionState) -> int:
    return int(region.pulse[0]["time_ms"])


def outlook(region: RegionState, time_ms: int | None) -> Outlook:
    """None stands for the time of the last post."""
    last_ms = last_post_ms(region)
    time_ms = last_ms if time_ms is None else time_ms
    read_ms = last_ms + (time_ms - last_ms) % DAY_MS
    visits = read_rhythm(region.pulse.copy()[0], read_ms)
    scale = 1.0 if time_ms == last_ms else _usual_recent_visits(region, time_ms) / (visits[0] or 1)
    return Outlook(as_moment(time_ms), time_ms == last_ms, read_ms, visits, scale)


def _usual_recent_visits(region: RegionState, time_ms: int) -> float:
    ages_ms = np.arange(STEP_MS // 2, DAY_MS, STEP_MS)
    periods = (time_ms - ages_ms) // PERIOD_MS % PERIODS_PER_DAY
    return float(_visits_per_ms(region)[periods] @ np.exp(-ages_ms / RECENT_MS) * STEP_MS)


def _visits_per_ms(region: RegionState) -> np.ndarray:
    """By period of the day: its history, over the time that it has been watched, which fades alike."""
    first_ms, current = region.first_ms, last_post_ms(region) // PERIOD_MS
    if current * PERIOD_MS - first_ms < DAY_MS:
        raise ShortHistoryError(f"region {region.region} has less than a whole day of history")
    periods = np.arange(first_ms // PERIOD_MS, current)
    watched_ms = np.minimum((periods + 1) * PERIOD_MS - first_ms, PERIOD_MS)
    faded_ms = watched_ms * np.exp((periods - current) * PERIOD_MS / HISTORY_MS)
    return region.pulse[0]["history"] / np.bincount(periods % PERIODS_PER_DAY, faded_ms)
