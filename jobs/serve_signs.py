"""Signs that a live run works while it reports nothing: posts that arrive, offsets and checkpoints."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from ..dashboard.health import Signs
from ..formats.kafka_client import Span, find_span
from ..formats.kafka_settings import KafkaSettings
from ..formats.kafka_watch import TopicWatch
from ..models.errors import InputError


class RunWatch:
    """It writes nothing, and joins no group."""

    def __init__(self, source: Path | str, kafka: KafkaSettings, silence_s: float) -> None:
        self._source, self._kafka, self._silence_s = source, kafka, silence_s
        # Without the topic of posts, that of updates still shows whether the broker answers.
        topic = kafka.topic or (source if isinstance(source, str) else None)
        self._watch = TopicWatch(replace(kafka, topic=topic)) if kafka.brokers and topic else None
        self._span: Span | None = None
        self._broker_s = time.time()
        self._posts_s: float | None = None
        self._waiting_s: float | None = None
        """Since when posts have been waiting for a job that reads none."""

    def look(self) -> Signs:
        job_s = _checkpoint_s(self._source) if isinstance(self._source, Path) else None
        if self._watch is None:
            return Signs(job_s=job_s)
        drained = self._watch.drained(self._span.starts if self._span else {})
        if drained is not None:
            self._broker_s = time.time()
            # Where the topic of posts is missing or may not be read, its signs stay unknown.
            with suppress(InputError):
                self._read_offsets(all(drained.values()))
        # A group that has committed nothing may just be the wrong one.
        if job_s is None and self._span and any(self._span.starts.values()):
            job_s = self._waiting_s or time.time()
        return Signs(self._broker_s, self._posts_s, job_s)

    def close(self) -> None:
        if self._watch is not None:
            self._watch.close()

    def _read_offsets(self, drained: bool) -> None:
        now_s, before = time.time(), self._span
        span = self._span_from("committed")
        if before is None:
            since_s = now_s - self._silence_s
            recent = self._span_from(datetime.fromtimestamp(since_s, UTC).isoformat())
            self._posts_s = since_s if recent.starts == recent.ends else now_s
        elif span.ends != before.ends:
            self._posts_s = now_s
        stuck = before is not None and span.starts == before.starts and not drained
        self._waiting_s = (self._waiting_s or now_s) if stuck else None
        self._span = span

    def _span_from(self, start: str) -> Span:
        return find_span(replace(self._kafka, start=start, end="latest"))


def _checkpoint_s(run: Path) -> float | None:
    """Each checkpoint changes its job's folder in `state/checkpoints`, and a stop adds a savepoint's."""
    try:
        return max((folder.stat().st_mtime for folder in run.glob("state/*/*")), default=None)
    except OSError:
        return None
