"""The verify stage, keyed by a region's root: slides the windows, and runs a round as each one ends."""

from functools import partial

import msgspec
import numpy as np

from ..batch import Batch
from ..candidates import Candidates
from ..cells.stage import SILENCE_MS
from ..settings import Settings
from ..stage import STEP_MS, Output, step_end_ms
from .birch import search_threshold
from .clauset import check_power_law
from .detection import DELAY_MS, Round
from .embedding import Embedding, Words
from .keywords import Lexicon, WindowTerms
from .pruning import as_tags
from .retraining import TRAINING_SPAN_MS, Retrainer, WordState
from .sampling import sample


class VerifyState(msgspec.Struct):
    region: str
    window: Batch
    words: WordState
    last_post_ms: int | None = None
    done_ms: int = 0
    """Every round and training up to this time has been dealt with."""


class Verify:
    name = "verify"
    state_type = VerifyState
    message_type = Batch

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._query_ms = settings.power_law.query_minutes * STEP_MS
        self._span_ms = settings.power_law.query_windows * self._query_ms
        self._excluded = as_tags([*settings.power_law.excluded, *(each.name for each in settings.regions)])
        self._retrainer = Retrainer(settings)
        self._lexicon = Lexicon()

    def start(self, key: str) -> VerifyState:
        return VerifyState(key.split("/")[0], Batch.empty(), self._retrainer.start())

    def process(self, state: VerifyState, messages: list[Batch], now_ms: int) -> Output[Candidates]:
        output = Output[Candidates]()
        if not self._retrainer.fits(state.words):
            state.words = self._retrainer.start()
        for batch in _between_silences(messages):
            self._take(state, batch, output)
        if state.last_post_ms is not None:
            # A batch is whole steps, so nothing is missing from the step of its last post.
            self._advance(state, max(now_ms, step_end_ms(state.last_post_ms)), output)
            output.wake_ms = self._wake_ms(state, state.last_post_ms)
        if len(state.window):
            self._retrainer.train_ahead(state.region, state.words)
        if output.wake_ms is None:
            output.finished = True
            self._retrainer.forget(state.region)
        return output

    def _take(self, state: VerifyState, batch: Batch, output: Output[Candidates]) -> None:
        first_ms = step_end_ms(int(batch.posts["time_ms"][0])) - STEP_MS
        if state.last_post_ms is not None:
            self._advance(state, first_ms, output)
            # A long silence inside a batch must have the same effect as one between batches.
            if first_ms >= step_end_ms(state.last_post_ms + SILENCE_MS):
                state.words = self._retrainer.start()
        state.done_ms, state.last_post_ms = first_ms, int(batch.posts["time_ms"][-1])
        self._retrainer.add(state.words, batch)
        window = Batch.join([state.window, batch])
        kept = sample(window.posts["time_ms"], window.posts["id"], self._settings.power_law.sample_posts)
        state.window = window if kept.all() else window.take(np.flatnonzero(kept))
        output.counts["sampled_out"] += len(window) - len(state.window)

    def _advance(self, state: VerifyState, until_ms: int, output: Output[Candidates]) -> None:
        while (due_ms := self._next_round_ms(state)) is not None and due_ms <= until_ms:
            self._retrainer.advance(state.region, state.words, state.done_ms, due_ms)
            state.done_ms = due_ms
            self._run_round(state, due_ms - DELAY_MS, output)
        self._retrainer.advance(state.region, state.words, state.done_ms, until_ms)
        state.done_ms = max(state.done_ms, until_ms)

    def _next_round_ms(self, state: VerifyState) -> int | None:
        """When the next round with a post in its sliding windows reports."""
        if not len(state.window):
            return None
        after_ms = max(state.done_ms - DELAY_MS, int(state.window.posts["time_ms"][0]))
        return (after_ms // self._query_ms + 1) * self._query_ms + DELAY_MS

    def _run_round(self, state: VerifyState, query_end_ms: int, output: Output[Candidates]) -> None:
        times_ms = state.window.posts["time_ms"]
        queried, end = np.searchsorted(times_ms, (query_end_ms, query_end_ms + DELAY_MS))
        expired = int(np.searchsorted(times_ms, query_end_ms + self._query_ms - self._span_ms))
        output.counts["rounds"] += 1
        if queried >= self._settings.power_law.min_posts:
            window = state.window.take(np.arange(end))
            terms = WindowTerms(window, self._excluded, self._lexicon)
            this_round = Round(window, terms, query_end_ms, self._settings)
            embedding = partial(self._retrainer.embedding, state.region, state.words, query_end_ms + DELAY_MS)
            if findings := this_round.findings(embedding):
                output.messages.append((state.region, Candidates.found(window, findings)))
            output.counts.update(this_round.counts)
        state.window = state.window.tail(expired)

    def _wake_ms(self, state: VerifyState, last_post_ms: int) -> int | None:
        """For the next round; then to drop the training posts; then to drop the learnt words."""
        if len(state.window):
            return self._next_round_ms(state)
        times_ms = (step_end_ms(last_post_ms + keeps_ms) for keeps_ms in (TRAINING_SPAN_MS, SILENCE_MS))
        return next((time_ms for time_ms in times_ms if time_ms > state.done_ms), None)


def _between_silences(messages: list[Batch]) -> list[Batch]:
    """The posts that are not from bots, cut wherever the state might have been dropped."""
    if not messages:
        return []
    batch = Batch.join(messages)
    human = np.flatnonzero(~batch.posts["bot"])
    cuts = np.flatnonzero(np.diff(batch.posts["time_ms"][human]) > SILENCE_MS) + 1
    return batch.split(human, cuts) if len(human) else []


def warm_up() -> None:
    """Run every kernel of this package once."""
    search_threshold(Embedding(Words.empty())([f"word{i}" for i in range(3)]))
    check_power_law(np.arange(30) ** 2 * 2000)
