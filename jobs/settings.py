"""The settings of a run: those of detection, and a `job` section for the machinery around it."""

from typing import Annotated

import msgspec
from msgspec import Meta

from ..models.settings import Settings


class JobSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Apart from `max_text_chars`, none of these changes which events are found."""

    parallelism: Annotated[int, Meta(ge=1, le=128)] = 1
    """Subtasks of each operator. Each has a Python worker process, and they share one JVM."""
    heap_mb: Annotated[int, Meta(ge=256)] = 1024
    """The most that the JVM's heap may take. It holds all the state."""
    checkpoint_interval_s: Annotated[float, Meta(ge=0.1, le=86_400)] = 30.0
    restarts: Annotated[int, Meta(ge=0, le=1000)] = 1
    """How often the job resumes from its last checkpoint after a failure, before it gives up."""
    batch_posts: Annotated[int, Meta(ge=1)] = 30_000
    """A batch ends with the minute in which it reaches this many posts..."""
    batch_mb: Annotated[int, Meta(ge=1)] = 16
    """...or this much input."""
    max_text_chars: Annotated[int, Meta(ge=1)] = 10_000
    """A post with a longer text is rejected as oversized."""


class RunSettings(Settings, frozen=True):
    """Everything that a settings file can hold."""

    job: JobSettings = JobSettings()
