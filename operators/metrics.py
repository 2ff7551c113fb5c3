"""A stage's running totals, as Flink metrics."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyflink.metrics import MetricGroup

from ..models.stage import Output
from ..models.totals import is_total


class StageMetrics:
    """Totals since the subtask started, labelled with the stage.

    They are gauges: PyFlink drops what is added to a counter while a timer fires, which is when stages work.
    """

    def __init__(self, group: MetricGroup | None, stage: str) -> None:
        """`group` is None where `python.metric.enabled` is off."""
        self._group = group and group.add_group("stage", stage)
        self._totals: Counter[tuple[str, str | None]] = Counter()

    def count(self, output: Output[Any]) -> None:
        for name, amount in output.counts.items():
            if not is_total(name):
                self.add(name, amount)
        for reason, amount in Counter(rejection.reason for rejection in output.rejections).items():
            self.add("rejected", amount, reason)

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Processor time of this thread, since the stages in one worker wait for each other's GIL."""
        start_ns = time.thread_time_ns()
        yield
        self.add("cpu_microseconds", (time.thread_time_ns() - start_ns) // 1000)

    def add(self, name: str, amount: int, reason: str | None = None) -> None:
        if self._group and (name, reason) not in self._totals:
            group = self._group.add_group("reason", reason) if reason else self._group
            group.gauge(name, lambda: self._totals[name, reason])
        self._totals[name, reason] += amount
