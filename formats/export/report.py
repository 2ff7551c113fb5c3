"""The report: one HTML file with no script, which asks the network for nothing."""

import math
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from importlib.resources import files
from typing import NamedTuple

import jinja2

from ...models.event import Update
from ...models.topics.settings import NO_CATEGORY
from ...models.totals import Totals, posts_by_cell
from .counts import cell_of
from .events import Events
from .map import draw_map

DETAILED_EVENTS = 60
LISTED_EVENTS = 2000
"""The largest. A browser labours over a longer table, and the other formats have them all."""
RECURRING_CELLS = 8
MAX_BARS = 72
COLOURS = 8
"""For the commonest categories, as the page's styles number them. The others are grey."""

_BAR_HOURS = {1: "hour", 3: "three hours", 6: "six hours", 24: "day", 168: "week", 672: "four weeks"}
_YEAR_HOURS = 8766


class Bar(NamedTuple):
    start: datetime
    events: int


class Spot(NamedTuple):
    place: str
    lat: float
    lon: float
    events: int
    days: int
    category: str
    posts: int


def to_html(events: Events, totals: Totals, level: int, name: str) -> bytes:
    """Private occasions are in the counts by category, and nowhere else."""
    largest = sorted(events.public, key=lambda event: (-event.authors, -event.posts))
    categories = Counter(event.category for event in (*events.public, *events.private))
    shown = [
        name for name, _ in Counter(event.category for event in largest).most_common() if name != NO_CATEGORY
    ]
    colours = defaultdict(int, {name: n for n, name in enumerate(shown[:COLOURS], 1)})
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    pages.filters |= {"number": _number, "words": lambda name: name.replace("_", " "), "local": _local}
    template = pages.from_string(files("quadwatch.formats.export").joinpath("report.html").read_text("utf-8"))
    bar_span, bars = _timeline(events.public)
    return template.render(
        name=name,
        events=events,
        all_posts=totals.total(),
        categories=categories.most_common(),
        private_categories={event.category for event in events.private},
        colours=colours,
        map=draw_map(largest, totals),
        bars=bars,
        bar_span=bar_span,
        spots=_recurring(events.public, totals, level),
        detailed=largest[:DETAILED_EVENTS],
        listed=sorted(largest[:LISTED_EVENTS], key=_start),
    ).encode()


def _timeline(events: list[Update]) -> tuple[str, list[Bar]]:
    """By the clock at each event's place."""
    if not events:
        return "", []
    starts = [_start(event).replace(tzinfo=None) for event in events]
    midnight = min(starts).replace(hour=0, minute=0, second=0, microsecond=0)
    needed_hours = (max(starts) - min(starts)) / timedelta(hours=MAX_BARS)
    hours = next((each for each in _BAR_HOURS if each >= needed_hours), _YEAR_HOURS)
    span = timedelta(hours=hours)
    counts = Counter((start - midnight) // span for start in starts)
    bars = [Bar(midnight + n * span, counts[n]) for n in range(min(counts), max(counts) + 1)]
    return _BAR_HOURS.get(hours, "year"), bars


def _recurring(events: list[Update], totals: Totals, level: int) -> list[Spot]:
    by_cell: dict[str, list[Update]] = defaultdict(list)
    for event in events:
        by_cell[cell_of(event, level)].append(event)
    posts = posts_by_cell(totals, level)
    busiest = sorted(by_cell.items(), key=lambda each: -len(each[1]))[:RECURRING_CELLS]
    return [
        Spot(
            Counter(event.place for event in held).most_common(1)[0][0],
            sum(event.lat for event in held) / len(held),
            sum(event.lon for event in held) / len(held),
            len(held),
            len({_start(event).date() for event in held}),
            Counter(event.category for event in held).most_common(1)[0][0],
            posts[cell],
        )
        for cell, held in busiest
        if len(held) > 1
    ]


def _start(event: Update) -> datetime:
    return datetime.fromisoformat(event.start)


def _local(time: str) -> str:
    return f"{datetime.fromisoformat(time):%d %b %Y, %H:%M}".lstrip("0")


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or not math.isfinite(value) else f"{value:.3g}"
