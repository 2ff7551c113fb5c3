"""The settings of a run: those of detection, and sections for the machinery around it."""

from typing import Annotated

import msgspec
from msgspec import Meta

from ..formats.clock import Clock
from ..formats.kafka_settings import KafkaSettings, Name
from ..formats.readers.settings import InputSettings
from ..models.section import Section
from ..models.settings import Settings


class JobSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Apart from `max_text_chars`, none of these changes which events are found."""

    parallelism: Annotated[int, Meta(ge=1, le=128)] = 1
    """Subtasks of each operator. Each has a Python worker process, and they share one JVM."""
    heap_mb: Annotated[int, Meta(ge=256)] = 2048
    """The most that the JVM's heap may take. In a run over files it holds all the state."""
    checkpoint_interval_s: Annotated[float, Meta(ge=0.1, le=86_400)] | None = None
    """30 for files, and 5 for Kafka, where output becomes visible only at a checkpoint."""
    restarts: Annotated[int, Meta(ge=0, le=1000)] = 1
    """How often a run with an end resumes from its last checkpoint after a failure, before it gives up."""
    batch_posts: Annotated[int, Meta(ge=1)] = 60_000
    """A batch ends with the minute in which it reaches this many posts..."""
    batch_mb: Annotated[int, Meta(ge=1)] = 24
    """...or this much input."""
    max_text_chars: Annotated[int, Meta(ge=1)] = 10_000
    """A post with a longer text is rejected as oversized."""


class OutputSettings(Section, frozen=True):
    """Where a job that reads Kafka writes."""

    updates_topic: Name | None = None
    rejected_topic: Name | None = None
    folder: str | None = None
    retention_days: Annotated[float, Meta(gt=0)] | None = None
    """How long files in the folder are kept. For ever by default."""


class RunSettings(Settings, frozen=True):
    """Everything that a settings file can hold."""

    input: InputSettings = InputSettings()
    job: JobSettings = JobSettings()
    kafka: KafkaSettings = KafkaSettings()
    output: OutputSettings = OutputSettings()

    @property
    def checkpoint_interval_s(self) -> float:
        return self.job.checkpoint_interval_s or (5.0 if self.kafka.brokers else 30.0)

    def live_output(self) -> OutputSettings:
        """Nothing goes unwritten: without a folder, the topics are named after that of the posts."""
        output, topic = self.output, self.kafka.topic
        if output.folder:
            return output
        return OutputSettings(
            output.updates_topic or f"{topic}-updates", output.rejected_topic or f"{topic}-rejected"
        )

    def clock(self, starts: dict[int, int], ends: dict[int, int] | None) -> Clock:
        return Clock(
            lateness_ms=round(self.kafka.lateness_s * 1000),
            future_tolerance_ms=round(self.kafka.future_tolerance_s * 1000),
            batch_posts=self.job.batch_posts,
            batch_bytes=self.job.batch_mb << 20,
            max_text_chars=self.job.max_text_chars,
            starts=starts,
            ends=ends,
        )
