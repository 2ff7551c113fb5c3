"""The local clock, and how busy each hour of the day and the week is."""

from dataclasses import dataclass

import numpy as np

from .city import City
from .draws import Floats, Ints

HOUR_S = 3600
DAY_S = 24 * HOUR_S
SLOT_S = 60
MAX_SLOTS = 200_000
FIRST_WEEKEND_DAY = 5
# Friday night belongs to Friday.
DAY_BEGINS_S = 4 * HOUR_S


@dataclass(frozen=True)
class Rhythm:
    """Relative activity, as a digit for each hour from midnight, and how the weekend differs."""

    hourly: str
    weekend_factor: float = 1.0
    weekend_lag_h: float = 0.0


WAKING = Rhythm("311001367777877788899985", weekend_factor=1.1, weekend_lag_h=1.5)
WORK = Rhythm("000000015999899984100000", weekend_factor=0.15)
RUSH = Rhythm("000001499422222499532211", weekend_factor=0.4, weekend_lag_h=2)
DAYTIME = Rhythm("000000013678999875200000", weekend_factor=1.4)
MEALS = Rhythm("000000000001674112899520", weekend_factor=1.3)
NIGHT = Rhythm("752000000000000012467999", weekend_factor=1.6)
MORNING = Rhythm("000000005975342000000000", weekend_factor=0.3)
AFTERNOON = Rhythm("000000000135799754553000", weekend_factor=2)
EVENING = Rhythm("000000000000000001599510", weekend_factor=1.3)
CONSTANT = Rhythm("9" * 24)
# No hour is quite dead, so a stream that covers only the night still has every kind of post.
IDLE_LEVEL = 0.05


class Clock:
    """Counts seconds from the start of the stream, and divides them into slots of even activity."""

    def __init__(self, city: City) -> None:
        start = city.start_time
        self.span_s = city.span_s
        self.slot_edges_s = np.linspace(0, self.span_s, min(self.span_s // SLOT_S, MAX_SLOTS) + 1)
        self.slots_s = (self.slot_edges_s[:-1] + self.slot_edges_s[1:]) / 2
        self._local_start = np.datetime64(start.replace(tzinfo=None), "s")
        self._offset = start.isoformat()[-len("+00:00") :]
        self._into_week_s = start.weekday() * DAY_S + start.hour * HOUR_S + start.minute * 60 + start.second

    def activity(self, rhythm: Rhythm, times_s: Ints | Floats) -> Floats:
        """About 1 at the rhythm's weekday peak."""
        local_s = times_s + self._into_week_s
        weekend = (local_s - DAY_BEGINS_S) // DAY_S % 7 >= FIRST_WEEKEND_DAY
        hours = (local_s / HOUR_S - weekend * rhythm.weekend_lag_h) % 24
        levels = np.interp(hours, np.arange(24) + 0.5, [int(digit) for digit in rhythm.hourly], period=24)
        return np.maximum(levels, IDLE_LEVEL) / 9 * np.where(weekend, rhythm.weekend_factor, 1.0)

    def quantiles(self, slot_rates: Floats, shares: Floats) -> Ints:
        """The times by which the given shares of all the activity have happened."""
        done = np.concatenate([[0.0], np.cumsum(slot_rates)])
        times_s = np.interp(shares * done[-1], done, self.slot_edges_s)
        return np.minimum(times_s.astype(np.int64), self.span_s - 1)

    def slot_of(self, times_s: Ints) -> Ints:
        return times_s * len(self.slots_s) // self.span_s

    def iso(self, times_s: Ints) -> list[str]:
        seconds, rows = np.unique(times_s, return_inverse=True)
        local = np.datetime_as_string(self._local_start + seconds.astype("timedelta64[s]"))
        return (local.astype(object) + self._offset)[rows].tolist()
