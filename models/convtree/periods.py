"""The 576 periods: each month, weekdays apart from weekends, each hour of the local day."""

from datetime import datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from ..units import HOUR_MS

PERIODS = 12 * 2 * 24
LEVELS = {"month, kind of day and hour": PERIODS, "kind of day and hour": 48, "hour": 24, "any time": 1}
"""From fine to coarse. Periods are alike at a level if they leave the same remainder by its number."""
MIN_HOURS = 6
"""Of history, for a baseline. Among fewer, no hour can lie two standard deviations above the mean."""

_BLOCK_HOURS = 256
_SATURDAY = 5


class Calendar:
    """Numbers the hours of a zone. The one that autumn repeats is two hours of the same period."""

    def __init__(self, zone: ZoneInfo) -> None:
        self.zone = zone
        # Where the offset is not whole hours, as in India, neither do the hours begin with those of UTC.
        offset = datetime(2020, 1, 1, tzinfo=zone).utcoffset()
        self._lead_ms = round(1000 * offset.total_seconds()) % HOUR_MS if offset else 0

    def hours_of(self, times_ms: np.ndarray) -> np.ndarray:
        return (times_ms + self._lead_ms) // HOUR_MS

    def start_ms(self, hour: Any) -> Any:
        return hour * HOUR_MS - self._lead_ms

    def periods(self, first: int, end: int) -> np.ndarray:
        """Of the hours from `first` up to `end`."""
        blocks = range(first // _BLOCK_HOURS, end // _BLOCK_HOURS + 1)
        periods = np.concatenate([_block(self.zone, self.start_ms(each * _BLOCK_HOURS)) for each in blocks])
        return periods[first % _BLOCK_HOURS :][: end - first]


def alike(periods: np.ndarray, period: int) -> tuple[int, np.ndarray] | None:
    """The finest level at which enough of these periods are like the given one, and their indices."""
    for level, modulus in enumerate(LEVELS.values()):
        if len(indices := np.flatnonzero(periods % modulus == period % modulus)) >= MIN_HOURS:
            return level, indices
    return None


@lru_cache(maxsize=4096)
def _block(zone: ZoneInfo, start_ms: int) -> np.ndarray:
    times = (datetime.fromtimestamp((start_ms + i * HOUR_MS) / 1000, zone) for i in range(_BLOCK_HOURS))
    return np.array([(2 * (t.month - 1) + (t.weekday() >= _SATURDAY)) * 24 + t.hour for t in times], np.int16)
