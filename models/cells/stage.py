"""The cells stage, keyed by tile: slides the window, learns baselines and raises anomaly candidates.

A tile looks for local events in its own cells. A region's root, which gets all of the region's
posts, looks for events too wide for a tile.
"""

import msgspec
import numpy as np

from ..batch import Batch
from ..candidates import Candidates
from ..memory import MAX_LIVES, Memory
from ..rhythm import DAY_MS, HOUR_MS
from ..settings import Settings
from ..stage import Output, step_end_ms
from .baselines import BLOCK, CELL, CELL_LIFE_POSTS, observe_visits, surroundings
from .bursts import find_bursts
from .pairs import Neighbours, find_links
from .residents import STAY, STAY_LIFE_POSTS, mark_residents
from .weights import WEIGHTS
from .window import Window, index_window, latest_before

ROOT_SPANS = 2
"""Wide events build more slowly, so the root's window is this many times as long."""
SILENCE_MS = 60 * DAY_MS
"""A tile with no post for this long forgets its baselines, and with them the last of its state."""
_FORGETS_ALL = MAX_LIVES * max(CELL_LIFE_POSTS, STAY_LIFE_POSTS)


class TileState(msgspec.Struct):
    region: str
    tile: str
    window: Batch
    last_post_ms: int
    clock: int
    cells: Memory
    stays: Memory


class Cells:
    name = "cells"
    state_type = TileState
    message_type = Batch

    def __init__(self, settings: Settings) -> None:
        self._span_ms = round(settings.cells.window_hours * HOUR_MS)
        self._max_posts = settings.cells.window_posts

    def start(self, key: str) -> TileState:
        region, tile = key.split("/")
        return TileState(region, tile, Batch.empty(), 0, 0, Memory.empty(CELL), Memory.empty(STAY))

    def process(self, state: TileState, messages: list[Batch], now_ms: int) -> Output[Candidates]:
        output = Output[Candidates]()
        span_ms = self._span_ms if state.tile else ROOT_SPANS * self._span_ms
        if messages:
            batch = Batch.join([state.window, *messages])
            window = index_window(batch, len(state.window), span_ms, self._max_posts)
            links = find_links(window, *learn(state, window), WEIGHTS) if state.tile else find_bursts(window)
            state.window, state.last_post_ms = batch, int(batch.posts["time_ms"][-1])
            if len(links):
                output.counts["candidates"] = len(np.unique(links["post"]))
                output.messages.append((state.region, Candidates.of(batch, links)))

        times = state.window.posts["time_ms"]
        expired = int(np.count_nonzero(times < max(now_ms, state.last_post_ms) - span_ms))
        state.window = state.window.tail(max(expired, len(times) - self._max_posts))
        keeps_ms = SILENCE_MS if state.tile and not len(state.window) else span_ms
        wake_ms = step_end_ms(state.last_post_ms + keeps_ms)
        output.finished = wake_ms <= now_ms
        output.wake_ms = None if output.finished else wake_ms
        return output


def learn(state: TileState, window: Window) -> tuple[Neighbours, np.ndarray]:
    """Teach a tile its new posts. Returns what `find_links` needs to know of their surroundings."""
    new = window.posts[window.first_new :]
    # A long silence inside a batch must have the same effect as one between batches, which drops the state.
    silences = np.diff(new["time_ms"], prepend=state.last_post_ms) > SILENCE_MS
    clock = state.clock + np.cumsum(1 + silences * _FORGETS_ALL)
    state.clock = int(clock[-1])

    everywhere = surroundings(window.posts, state.tile)
    around = everywhere.tail(window.first_new)
    visits = observe_visits(state.cells, new, around, clock)
    mark_residents(state.stays, new, around.own_cells(BLOCK), clock)
    state.cells.forget(state.clock)
    state.stays.forget(state.clock)
    own = everywhere.own[:, BLOCK].copy()
    return Neighbours(latest_before(everywhere.cells[:, BLOCK], own), own), visits
