"""Moving the clock on while partitions are quiet.

Only the broker's word counts: a partition is quiet once it has been said, again and again, to hold nothing
that the clock has not seen. So a backlog, a stopped broker and a stopped job are never taken for quiet.
"""

from dataclasses import dataclass

from .clock import ClockState, Partition


@dataclass(frozen=True)
class Question:
    """The clock as it stood before the broker was asked. Posts read since then prove nothing."""

    wall_ms: int
    offsets: dict[int, int]
    newest_ms: int

    @classmethod
    def about(cls, state: ClockState, wall_ms: int) -> "Question":
        offsets = {number: partition.next_offset for number, partition in state.partitions.items()}
        return cls(wall_ms, offsets, state.newest_ms)


class Silence:
    """Not checkpointed: after a restart, quiet has to be shown anew."""

    def __init__(self, quiet_ms: int) -> None:
        self._quiet_ms = quiet_ms
        self._since_ms: dict[tuple[int, int], int] = {}
        self._counted_until_ms = 0

    def hear(self, state: ClockState, question: Question, drained: dict[int, bool] | None) -> None:
        """Take the broker's answer, or None if it gave none.

        A quiet partition follows the others. When all are quiet, stream time runs on at the speed of the
        wall clock from the newest post, however old that is.
        """
        drained = drained or {}
        for number in drained:
            state.partitions.setdefault(number, Partition(0))
        self._since_ms = {
            (number, offset): self._since_ms.get((number, offset), question.wall_ms)
            for number, offset in question.offsets.items()
            if drained.get(number) and offset == state.partitions[number].next_offset
        }
        quiet = [
            state.partitions[number]
            for (number, _), since_ms in self._since_ms.items()
            if question.wall_ms - since_ms >= self._quiet_ms
        ]
        reached_ms = question.newest_ms
        if len(quiet) == len(state.partitions) and state.newest_ms:
            state.newest_ms += question.wall_ms - max(self._counted_until_ms, *self._since_ms.values())
            reached_ms, self._counted_until_ms = state.newest_ms, question.wall_ms
        for partition in quiet:
            partition.quiet_until_ms = reached_ms
