"""The cells stage, keyed by tile: slides the window, learns baselines and raises anomaly candidates.

A tile looks for local events in its own cells. A region's root, which gets all of the region's
posts, looks for events too wide for a tile.
"""

import msgspec
import numpy as np

from ..batch import Batch
from ..candidates import Candidates, Finding
from ..checks import judged
from ..convtree.semantic import betas_of
from ..memory import MAX_LIVES, Memory
from ..rhythm import DAY_MS, HOUR_MS
from ..settings import Settings
from ..stage import Output, step_end_ms
from ..text.categories import Categories
from ..topics.ranking import ZeroShotRanker
from ..warm import read_learnt, resume
from .baselines import BLOCK, CELL, CELL_LIFE_POSTS, DISTRICT, observe_visits, surroundings
from .bursts import find_bursts
from .pairs import Neighbours, find_links
from .residents import STAY, STAY_LIFE_POSTS, mark_residents
from .semantics import USUAL_LIFE_POSTS, USUAL_TOPICS, weigh_topics
from .weights import WEIGHTS
from .window import index_window, latest_before

ROOT_SPANS = 2
"""Wide events build more slowly, so the root's window is this many times as long."""
SILENCE_MS = 60 * DAY_MS
"""A tile with no post for this long forgets its baselines, and with them the last of its state."""
TRUSTED_CONFIDENCE = 0.5
"""Of an event that only a trusted account has spoken of. It may as well be giving advice."""
_FORGETS_ALL = MAX_LIVES * max(CELL_LIFE_POSTS, STAY_LIFE_POSTS, USUAL_LIFE_POSTS)


class TileState(msgspec.Struct):
    region: str
    tile: str
    window: Batch
    last_post_ms: int
    clock: int
    cells: Memory
    stays: Memory
    categories: list[str]
    topics: Memory


class Cells:
    name = "cells"
    state_type = TileState
    message_type = Batch

    def __init__(self, settings: Settings) -> None:
        self._span_ms = round(settings.cells.window_hours * HOUR_MS)
        self._max_posts = settings.cells.window_posts
        self._ranker = ZeroShotRanker(Categories(settings.categories))
        self._alpha, self._betas = settings.semantic.alpha, betas_of(settings, self._ranker.topics)
        self._learnt = read_learnt(settings, self.name, TileState)

    def start(self, key: str) -> TileState:
        region, tile = key.split("/")
        return TileState(
            region,
            tile,
            Batch.empty(),
            0,
            0,
            Memory.empty(CELL),
            Memory.empty(STAY),
            [],
            Memory.empty(USUAL_TOPICS),
        )

    def process(self, state: TileState, messages: list[Batch], now_ms: int) -> Output[Candidates]:
        output = Output[Candidates]()
        span_ms = self._span_ms if state.tile else ROOT_SPANS * self._span_ms
        if messages:
            self._warm(state, messages[0])
            batch = Batch.join([state.window, *messages])
            window = index_window(batch, len(state.window), span_ms, self._max_posts)
            if state.tile:
                neighbours, visits = self.learn(state, batch, window.first_new)
                findings = _trusted_findings(batch.posts, window.first_new)
                links = find_links(window, neighbours, visits, WEIGHTS)
                if findings:
                    output.messages.append((state.region, Candidates.found(batch, findings)))
            else:
                links = find_bursts(window)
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

    def learn(self, state: TileState, batch: Batch, first_new: int) -> tuple[Neighbours, np.ndarray]:
        """Teach a tile its new posts. Returns what `find_links` needs to know of their surroundings."""
        new = batch.tail(first_new)
        # A long silence inside a batch must act like one between batches, which drops the state.
        silences = np.diff(new.posts["time_ms"], prepend=state.last_post_ms) > SILENCE_MS
        clock = state.clock + np.cumsum(1 + silences * _FORGETS_ALL)
        state.clock, state.last_post_ms = int(clock[-1]), int(new.posts["time_ms"][-1])
        if state.categories != self._ranker.topics:
            state.categories, state.topics = self._ranker.topics, Memory.empty(USUAL_TOPICS)

        everywhere = surroundings(batch.posts, state.tile)
        around = everywhere.tail(first_new)
        visits = observe_visits(state.cells, new.posts, around, clock)
        mark_residents(state.stays, new.posts, around.own_cells(BLOCK), clock)
        shares = self._ranker(new).shares.astype(np.float32)
        weigh_topics(
            state.topics, new.posts, shares, around.own_cells(DISTRICT), clock, self._alpha, self._betas
        )
        for memory in (state.cells, state.stays, state.topics):
            memory.forget(state.clock)
        own = everywhere.own[:, BLOCK].copy()
        return Neighbours(latest_before(everywhere.cells[:, BLOCK], own), own), visits

    def _warm(self, state: TileState, first: Batch) -> None:
        learnt, shift_ms = self._learnt.get(f"{state.region}/{state.tile}"), first.history_shift_ms
        if state.clock or learnt is None or shift_ms is None:
            return
        # State is only read forward, and the shift may be that of a model which this one has replaced.
        if learnt.last_post_ms + shift_ms <= first.posts["time_ms"][0]:
            resume(state, learnt, shift_ms)


def _trusted_findings(posts: np.ndarray, first_new: int) -> list[Finding]:
    new = posts[first_new:]
    trusted = first_new + np.flatnonzero(new["trusted"] & ~new["guest"] & ~new["is_reply"])
    return [
        Finding(
            step_end_ms(int(posts["time_ms"][i])), [i], TRUSTED_CONFIDENCE, {"trusted_account": judged(True)}
        )
        for i in trusted.tolist()
    ]
