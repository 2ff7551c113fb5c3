"""The settings of a simulated city."""

from dataclasses import dataclass
from datetime import datetime

MIN_POSTS = 100
MAX_POSTS = 10**9
MIN_HOURS = 0.1
MAX_HOURS = 5 * 366 * 24
MIN_POSTS_PER_EVENT = 20
# The longest stream must still end at a time that a run accepts.
FIRST_YEAR, LAST_YEAR = 1971, 2190
# The sizes of the map and of the events are stated for a city this busy, and grow from there.
REFERENCE_POSTS_PER_DAY = 20_000


@dataclass(frozen=True, kw_only=True)
class City:
    """What to simulate. A setting that cannot be met raises ValueError.

    `events` is a count, or None to suit the city's size. The offset of `start` sets the local clock.
    `photos` is the share of posts that carry one.
    """

    posts: int = 20_000
    hours: float = 24.0
    seed: int = 0
    events: int | None = None
    lat: float = 53.48
    lon: float = -2.24
    start: str = "2025-06-13T05:00:00+01:00"
    photos: float = 0.0

    def __post_init__(self) -> None:
        _check("posts", self.posts, MIN_POSTS, MAX_POSTS, whole=True)
        _check("hours", self.hours, MIN_HOURS, MAX_HOURS)
        _check("seed", self.seed, 0, 2**64 - 1, whole=True)
        _check("lat", self.lat, -90, 90)
        _check("lon", self.lon, -180, 180)
        _check("photos", self.photos, 0, 1)
        if self.events is not None:
            _check("events", self.events, 0, self.max_events, whole=True, why=f" for {self.posts:,} posts")
        _parse_start(self.start)

    @property
    def start_time(self) -> datetime:
        return _parse_start(self.start)

    @property
    def span_s(self) -> int:
        return round(self.hours * 3600)

    @property
    def days(self) -> float:
        return self.hours / 24

    @property
    def posts_per_day(self) -> float:
        return self.posts / self.days

    @property
    def busyness(self) -> float:
        """Posts per day, as a multiple of the reference city's."""
        return self.posts_per_day / REFERENCE_POSTS_PER_DAY

    @property
    def max_events(self) -> int:
        return self.posts // MIN_POSTS_PER_EVENT


def _check(name: str, value: object, low: float, high: float, *, whole: bool = False, why: str = "") -> None:
    types = (int,) if whole else (int, float)
    if isinstance(value, bool) or not (isinstance(value, types) and low <= value <= high):
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"{name} must be {kind} from {low:,} to {high:,}{why}, not {value!r}")


def _parse_start(text: str) -> datetime:
    try:
        start = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        start = None
    offset = start.utcoffset() if start else None
    if start is None or offset is None or offset.total_seconds() % 60:
        raise ValueError(f"start must be an ISO time with an offset, such as {City.start}, not {text!r}")
    if not FIRST_YEAR <= start.year <= LAST_YEAR:
        raise ValueError(f"start must lie in the years {FIRST_YEAR} to {LAST_YEAR}, not {text!r}")
    return start.replace(microsecond=0)
