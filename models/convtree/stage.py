"""The grids stage, keyed by tile: compares each local hour with its period's grid, as its posts come."""

from bisect import bisect_left
from functools import lru_cache

import msgspec
import numpy as np

from ..batch import Batch
from ..candidates import Candidates, Finding
from ..settings import Settings
from ..stage import Output
from ..topics.ranking import load_ranker
from .fitted_grids import read_grids
from .grid import Grid, build_grid, ranked_weights
from .history import Frame, History
from .periods import MIN_HOURS, alike
from .post_graph import LOW_SCALE_AUTHORS, Hour, find_events, linked_hours
from .semantic import betas_of, semantic_weights

HISTORY_HOURS = 400 * 24
"""A year, and the month that overlaps."""

frame_of = lru_cache(maxsize=1 << 16)(Frame)
"""With room for every inhabited tile: a worldwide stream visits them all in turn."""


class GridState(msgspec.Struct):
    region: str
    tile: str
    window: Batch
    """The posts of the latest hour, until it is over."""
    hour: int = 0
    first_hour: int = 0
    topics: list[str] = []
    history: History | None = None
    """From `first_hour` on, the window's posts included."""
    grid: Grid | None = None
    """The latest hour's, once it has been needed."""


class Grids:
    name = "grids"
    state_type = GridState
    message_type = Batch

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._ranker = load_ranker(settings) if settings.method == "semconvtree" else None
        self._topics = list(self._ranker.topics) if self._ranker else []
        self._betas = betas_of(settings, self._topics)
        self._fitted = read_grids(settings, self._topics)

    def start(self, key: str) -> GridState:
        region, tile = key.split("/")
        return GridState(region, tile, Batch.empty())

    def process(self, state: GridState, messages: list[Batch], now_ms: int) -> Output[Candidates]:
        output, frame = Output[Candidates](), frame_of(state.tile)
        if state.topics != self._topics:  # under another model, the stored shares mean other topics
            state.topics, state.history, state.grid, state.window = self._topics, None, None, Batch.empty()
        if messages:
            self._take(state, Batch.join(messages), frame, output)
        if now_ms >= (wake_ms := frame.calendar.start_ms(state.hour + 1)):
            state.window = Batch.empty()
            wake_ms = frame.calendar.start_ms(state.hour + HISTORY_HOURS + 1)
        output.finished = wake_ms <= now_ms
        output.wake_ms = None if output.finished else wake_ms
        return output

    def _take(self, state: GridState, batch: Batch, frame: Frame, output: Output[Candidates]) -> None:
        new = History.of(batch, frame, self._ranker(batch) if self._ranker else None)
        if state.history is None:
            state.first_hour = state.hour = int(new.posts["hour"][0])
        history = History.join([state.history, new]) if state.history else new
        old, batch = len(state.window), Batch.join([state.window, batch])
        seen = history.posts[-len(batch) :]
        hours, starts, sizes = np.unique(seen["hour"], return_index=True, return_counts=True)
        linked = linked_hours(batch, seen) if sizes[:-1].max(initial=0) >= LOW_SCALE_AUTHORS else set()
        # The latest hour gets its grid in any case, for `quadwatch state` to show.
        wanted = np.array([*(hour in linked for hour in hours[:-1].tolist()), True])
        windows = iter(batch.split(wanted.repeat(sizes).nonzero()[0], sizes[wanted].cumsum()[:-1]))
        for hour, start, is_wanted in zip(hours.tolist(), starts.tolist(), wanted, strict=True):
            if hour != state.hour:
                state.first_hour = self._first_hour(state, history, hour)
                state.hour, state.grid = hour, None
            if is_wanted:
                state.window = next(windows)
                if findings := self._findings(state, max(old - start, 0), history, frame):
                    output.counts["candidates"] += len(findings)
                    output.messages.append((state.region, Candidates.found(state.window, findings)))
        state.history = history.since(state.first_hour)

    def _first_hour(self, state: GridState, history: History, hour: int) -> int:
        # A long silence inside a batch must act like one between batches, which drops the state.
        if hour - state.hour > HISTORY_HOURS:
            return hour
        first_hour, hours = max(state.first_hour, hour - HISTORY_HOURS), history.posts["hour"]
        if (surplus := bisect_left(hours, hour) - self._settings.convtree.history_posts) > 0:
            return max(first_hour, min(int(hours[surplus - 1]) + 1, hour - MIN_HOURS))
        return first_hour

    def _grid(self, state: GridState, history: History, frame: Frame) -> Grid | None:
        """The model's grid or the tile's own: whichever comes from hours more like this one, or from more."""
        periods = frame.calendar.periods(state.first_hour, state.hour + 1)
        fitted = self._fitted.get(f"{state.region}/{state.tile}")
        grid = fitted.of_period(int(periods[-1])) if fitted else None
        if own := alike(periods[:-1], int(periods[-1])):
            level, indices = own
            if grid is None or (level, -len(indices)) < (grid.level, -grid.hours):
                return build_grid(history, state.first_hour + indices, level, frame.root, self._settings)
        return grid

    def _findings(self, state: GridState, first_new: int, history: History, frame: Frame) -> list[Finding]:
        if len(state.window) < max(LOW_SCALE_AUTHORS, first_new + 1):
            return []
        grid = state.grid = state.grid or self._grid(state, history, frame)
        if grid is None:
            return []
        seen = history.during(np.array([state.hour]))
        cells, weights = grid.tree.leaves_of(seen.posts), ranked_weights(seen)
        is_event = seen.posts["is_event"]
        stands_out = np.zeros(len(cells), bool)
        if self._ranker:
            usual, alpha = grid.topics.astype(np.float32), self._settings.semantic.alpha
            semantic = semantic_weights(seen.shares(), cells, usual, alpha, self._betas)
            weights, stands_out = weights * semantic, is_event & (semantic >= grid.outstanding)
        hour = Hour(state.window, cells, weights, is_event, stands_out)
        return list(find_events(hour, grid, first_new, self._settings.convtree.min_authors))
