"""Retrains a region's words on its last 24 hours, in the background and yet repeatably.

Stream time alone decides what is trained on, and from when the result is used. The state holds the input
of a training until then, so a process that has lost the thread just trains again.
"""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import compress

import msgspec
import numpy as np

from ..batch import Batch
from ..codec import pack
from ..settings import Settings
from ..stage import STEP_MS
from ..units import DAY_MS, HOUR_MS
from .embedding import Embedding, Words, as_lines
from .sampling import sample
from .training import MIN_TRAINING_POSTS, starting_words, train
from .vector_files import MAX_STARTING_WORDS

TRAINING_SPAN_MS = DAY_MS
TRAINING_SAMPLE_POSTS = 100
"""Of each five minutes: at most 28,800 posts in a training."""
MAX_LEARNT_WORDS = 20_000


class Training(msgspec.Struct):
    effective_ms: int
    lines: list[str]
    digest: str
    """Of everything that decides the result."""


class WordState(msgspec.Struct):
    origin: str
    """The digest of the starting model. What was learnt on top of another one is of no use."""
    digest: str
    learnt: Words
    times_ms: np.ndarray
    ids: np.ndarray
    lines: list[str]
    training: Training | None = None


class Retrainer:
    """Its own fields are only caches, of what follows from a region's state."""

    def __init__(self, settings: Settings) -> None:
        self._start = starting_words(settings)
        self._origin = _digest(self._start)
        self._period_ms = settings.power_law.retrain_hours * HOUR_MS
        self._lag_ms = settings.power_law.retrain_lag_minutes * STEP_MS
        self._thread = ThreadPoolExecutor(1, "fasttext")
        self._running: dict[str, tuple[str, Future[Words]]] = {}
        self._embeddings: dict[str, tuple[str, Embedding]] = {}

    def start(self) -> WordState:
        learnt, none = Words.empty(self._start.vectors.shape[1]), np.empty(0, np.int64)
        return WordState(self._origin, self._origin, learnt, none, none.view(np.uint64), [])

    def fits(self, state: WordState) -> bool:
        return state.origin == self._origin

    def add(self, state: WordState, batch: Batch) -> None:
        times_ms = np.concatenate([state.times_ms, batch.posts["time_ms"]])
        ids = np.concatenate([state.ids, batch.posts["id"]])
        kept, old = sample(times_ms, ids, TRAINING_SAMPLE_POSTS), len(state.lines)
        texts = [post.text for post in batch.take(np.flatnonzero(kept[old:])).originals()]
        state.lines = [*compress(state.lines, kept[:old].tolist()), *as_lines(texts)]
        state.times_ms, state.ids = times_ms[kept], ids[kept]

    def advance(self, region: str, state: WordState, after_ms: int, until_ms: int) -> None:
        """Set aside the input of every training that falls due, and drop what no later one needs."""
        for due_ms in self._due_times(state, after_ms, until_ms):
            first, end = np.searchsorted(state.times_ms, (due_ms - TRAINING_SPAN_MS, due_ms)).tolist()
            if end - first >= MIN_TRAINING_POSTS:
                self._take_effect(region, state, due_ms)
                lines = state.lines[first:end]
                state.training = Training(due_ms + self._lag_ms, lines, _digest([state.digest, lines]))
        first = int(np.searchsorted(state.times_ms, until_ms - TRAINING_SPAN_MS))
        state.times_ms, state.ids, state.lines = (
            state.times_ms[first:],
            state.ids[first:],
            state.lines[first:],
        )

    def train_ahead(self, region: str, state: WordState) -> None:
        """Have the pending training run in the background, unless it does already."""
        if state.training and self._running.get(region, ("",))[0] != state.training.digest:
            future = self._thread.submit(train, state.training.lines, self._words(state))
            self._running[region] = state.training.digest, future

    def embedding(self, region: str, state: WordState, time_ms: int) -> Embedding:
        """The one in effect at this time. It waits if the stream has overtaken the training."""
        self._take_effect(region, state, time_ms)
        if self._embeddings.get(region, ("",))[0] != state.digest:
            self._embeddings[region] = state.digest, Embedding(self._words(state))
        return self._embeddings[region][1]

    def forget(self, region: str) -> None:
        self._running.pop(region, None)
        self._embeddings.pop(region, None)

    def _due_times(self, state: WordState, after_ms: int, until_ms: int) -> Iterator[int]:
        if len(state.times_ms):
            after_ms = max(after_ms, int(state.times_ms[0]))
            until_ms = min(until_ms, int(state.times_ms[-1]) + TRAINING_SPAN_MS)
            yield from range(
                after_ms - after_ms % self._period_ms + self._period_ms, until_ms + 1, self._period_ms
            )

    def _take_effect(self, region: str, state: WordState, time_ms: int) -> None:
        if state.training and state.training.effective_ms <= time_ms:
            self.train_ahead(region, state)
            state.learnt = self._running.pop(region)[1].result().over(state.learnt, MAX_LEARNT_WORDS)
            state.digest, state.training = state.training.digest, None

    def _words(self, state: WordState) -> Words:
        return state.learnt.over(self._start, MAX_LEARNT_WORDS + MAX_STARTING_WORDS)


def _digest(value: object) -> str:
    return hashlib.sha256(pack(value)).hexdigest()
