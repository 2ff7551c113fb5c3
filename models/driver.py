"""Drives the pipeline in a plain loop: the engine of the Python API, and the oracle for the Flink job."""

from collections import Counter, defaultdict
from typing import Any

from .event import Update
from .pipeline import Pipeline
from .post import Post, Rejection
from .stage import KeyedStage, Output, step_end_ms

END_OF_TIME_MS = 2**62


class Driver:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.states: dict[str, dict[str, Any]] = {stage.name: {} for stage in pipeline.stages}
        self._wakes: dict[str, dict[str, int]] = {stage.name: {} for stage in pipeline.stages}
        self.rejections: list[Rejection] = []
        self.counts: dict[str, Counter[str]] = {stage.name: Counter() for stage in pipeline.stages}

    def feed(self, posts: list[Post]) -> list[Update]:
        """Take one batch: whole steps, later than those of earlier batches."""
        if not posts:
            return []
        parsed = self._pipeline.terms(posts)
        self.rejections += parsed.rejections
        return self._advance(parsed.messages, step_end_ms(min(post.time_ms for post in posts)))

    def finish(self) -> list[Update]:
        """Let time run out, which closes every event."""
        return self._advance([], END_OF_TIME_MS)

    def _advance(self, messages: list[tuple[str, Any]], now_ms: int) -> list[Update]:
        for stage in self._pipeline.stages:
            inboxes = defaultdict(
                list, {key: [] for key, wake in self._wakes[stage.name].items() if wake <= now_ms}
            )
            for key, message in messages:
                inboxes[key].append(message)
            messages = [
                sent
                for key, inbox in inboxes.items()
                for sent in self._call(stage, key, inbox, now_ms).messages
            ]
        return [update for _, update in messages]

    def _call(self, stage: KeyedStage[Any, Any, Any], key: str, inbox: list[Any], now_ms: int) -> Output[Any]:
        states, wakes = self.states[stage.name], self._wakes[stage.name]
        if key not in states:
            states[key] = stage.start(key)
        output = stage.process(states[key], inbox, now_ms)
        self.rejections += output.rejections
        self.counts[stage.name].update(output.counts)
        wakes.pop(key, None)
        if output.finished:
            del states[key]
        elif output.wake_ms is not None:
            wakes[key] = output.wake_ms
        return output
