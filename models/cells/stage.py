"""The cells stage, keyed by shard: slides the window, learns baselines and raises anomaly candidates.

A tile looks for local events in its own cells. A region's root, which gets all of the region's
posts, looks for events too wide for a tile.
"""

import msgspec
import numpy as np

from ..batch import Batch
from ..candidates import Candidates, Finding
from ..checks import judged
from ..convtree.semantic import betas_of
from ..memory import Memory
from ..settings import Settings
from ..stage import Output, step_end_ms
from ..text.categories import Categories
from ..topics.ranking import ZeroShotRanker
from ..units import HOUR_MS
from ..warm import read_learnt, resume
from .baselines import BLOCK, CELL, DISTRICT, observe_visits, surroundings
from .bursts import find_bursts
from .pairs import find_links
from .partners import Neighbours
from .residents import STAY, mark_residents
from .semantics import USUAL_TOPICS, weigh_topics
from .tiles import SILENCE_MS, TILE, advance_clocks, forget_in_tiles, within_tiles
from .weights import WEIGHTS
from .window import index_window, latest_before, slide

ROOT_SPANS = 1.5
"""Wide events build more slowly, so the root's window is this many times as long."""
TRUSTED_CONFIDENCE = 0.5
"""Of an event that only a trusted account has spoken of. It may as well be giving advice."""


class ShardState(msgspec.Struct):
    region: str
    shard: str
    """Empty for the root."""
    window: Batch
    last_post_ms: int
    tiles: np.ndarray
    cells: Memory
    stays: Memory
    categories: list[str]
    topics: Memory


class Cells:
    name = "cells"
    state_type = ShardState
    message_type = Batch

    def __init__(self, settings: Settings) -> None:
        self._span_ms = round(settings.cells.window_hours * HOUR_MS)
        self._max_posts = settings.cells.window_posts
        categories = Categories(settings.categories)
        self._ranker, self._is_event = ZeroShotRanker(categories), categories.is_event
        self._alpha, self._betas = settings.semantic.alpha, betas_of(settings, self._ranker.topics)
        self._learnt = read_learnt(settings, self.name, ShardState)

    def start(self, key: str) -> ShardState:
        region, shard = key.split("/")
        return ShardState(
            region,
            shard,
            Batch.empty(),
            0,
            np.empty(0, TILE),
            Memory.empty(CELL),
            Memory.empty(STAY),
            [],
            Memory.empty(USUAL_TOPICS),
        )

    def process(self, state: ShardState, messages: list[Batch], now_ms: int) -> Output[Candidates]:
        output = Output[Candidates]()
        span_ms = self._span_ms if state.shard else round(ROOT_SPANS * self._span_ms)
        if messages:
            self._warm(state, messages[0])
            batch = Batch.join([state.window, *messages])
            window = index_window(batch, len(state.window), span_ms, self._max_posts)
            if state.shard:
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

        seen_ms = max(now_ms, state.last_post_ms)
        state.window = slide(state.window, seen_ms - span_ms, self._max_posts)
        if state.shard and not messages:
            _forget(state, seen_ms)
        keeps_ms = SILENCE_MS if state.shard and not len(state.window) else span_ms
        wake_ms = step_end_ms(state.last_post_ms + keeps_ms)
        output.finished = wake_ms <= now_ms
        output.wake_ms = None if output.finished else wake_ms
        return output

    def learn(self, state: ShardState, batch: Batch, first_new: int) -> tuple[Neighbours, np.ndarray]:
        """Teach a shard its new posts. Returns what `find_links` needs to know of their surroundings."""
        new = batch.tail(first_new)
        state.tiles, clock = advance_clocks(state.tiles, new.posts)
        state.last_post_ms = int(new.posts["time_ms"][-1])
        if state.categories != self._ranker.topics:
            state.categories, state.topics = self._ranker.topics, Memory.empty(USUAL_TOPICS)

        everywhere = surroundings(batch.posts)
        around = everywhere.tail(first_new)
        visits = observe_visits(state.cells, new.posts, around, clock)
        mark_residents(state.stays, new.posts, around.own_cells(BLOCK), clock)
        shares = self._ranker(new).shares.astype(np.float32)
        nearest = shares.argmax(axis=1)
        new.posts["category"] = np.where(self._is_event[nearest], nearest, -1)
        weigh_topics(
            state.topics, new.posts, shares, around.own_cells(DISTRICT), clock, self._alpha, self._betas
        )
        _forget(state, state.last_post_ms)
        own = everywhere.own[:, BLOCK].copy()
        blocks = within_tiles(everywhere.cells[:, BLOCK], batch.posts["tile"])
        return Neighbours(latest_before(blocks, own), own), visits

    def _warm(self, state: ShardState, first: Batch) -> None:
        learnt, shift_ms = self._learnt.get(f"{state.region}/{state.shard}"), first.history_shift_ms
        if state.last_post_ms or learnt is None or shift_ms is None:
            return
        # State is only read forward, and the shift may be that of a model which this one has replaced.
        if learnt.last_post_ms + shift_ms <= first.posts["time_ms"][0]:
            resume(state, learnt, shift_ms)


def _forget(state: ShardState, now_ms: int) -> None:
    state.tiles = state.tiles[now_ms - state.tiles["last_post_ms"] <= SILENCE_MS]
    for memory in (state.cells, state.stays, state.topics):
        forget_in_tiles(memory, state.tiles)


def _trusted_findings(posts: np.ndarray, first_new: int) -> list[Finding]:
    new = posts[first_new:]
    trusted = first_new + np.flatnonzero(new["trusted"] & ~new["guest"] & ~new["is_reply"])
    return [
        Finding(
            step_end_ms(int(posts["time_ms"][i])), [i], TRUSTED_CONFIDENCE, {"trusted_account": judged(True)}
        )
        for i in trusted.tolist()
    ]
