"""The contract between a stage of the pipeline and whatever drives it: Flink, or a plain loop.

Detection advances in steps of one minute of stream time. A batch is any number of whole steps, and
is stamped with the end of its *first* step; what a stage sends on keeps that stamp. A driver calls
a stage for one key in order of time, once no message with an earlier or equal stamp can still come.
At a call at `now_ms` the stage has therefore seen every post dated before `now_ms`, and perhaps
later ones too. How the steps are cut into batches never changes the result.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from .post import Rejection

STEP_MS = 60_000

State = TypeVar("State")
Received = TypeVar("Received")
Sent = TypeVar("Sent")


@dataclass
class Output(Generic[Sent]):
    """What one call of a stage produced."""

    messages: list[tuple[str, Sent]] = field(default_factory=list)
    """For the next stage, each under the key that it goes to."""
    rejections: list[Rejection] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """To be added up over the run, and filed in the summary under the stage's name."""
    wake_ms: int | None = None
    """A later time at which to call this key again, even with no message. Replaces the last one."""
    finished: bool = False
    """The key's state holds nothing any more, and is to be dropped."""


class KeyedStage(Protocol[State, Received, Sent]):
    """Logic with no state of its own: (state, messages, time) -> output, changing the state in place."""

    name: str
    state_type: type[State]
    message_type: type[Received]

    def start(self, key: str) -> State:
        """The state of a key that has none."""
        ...

    def process(self, state: State, messages: list[Received], now_ms: int) -> Output[Sent]:
        """Take in all of the key's messages with the stamp `now_ms`, in any order, or none."""
        ...


def step_end_ms(time_ms: int) -> int:
    """The end of the step that holds a time: the earliest moment at which it can be reported."""
    return (time_ms // STEP_MS + 1) * STEP_MS
