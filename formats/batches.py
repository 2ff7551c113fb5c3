"""Cutting a recorded stream into batches of whole steps."""

from collections.abc import Iterator

import numpy as np

from ..models.stage import STEP_MS, step_end_ms


def cut_batches(times_ms: np.ndarray, loads: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """The stamp, first index and end index of each batch, for posts in order of time.

    `loads` holds the share of a batch that each post takes up. A batch ends with the step that fills it,
    so its length in time follows the traffic: a sparse year can be one batch.
    """
    filled = np.concatenate([[0.0], np.cumsum(loads)])
    steps = times_ms // STEP_MS
    start = 0
    while start < len(times_ms):
        last = min(int(np.searchsorted(filled, filled[start] + 1)), len(times_ms)) - 1
        end = int(np.searchsorted(steps, steps[last], side="right"))
        yield step_end_ms(int(times_ms[start])), start, end
        start = end
