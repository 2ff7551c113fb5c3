"""The paper's coherence: how much worse an autoencoder does on photos that it was not trained on."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
import torch

from ..event import Check
from .autoencoder import Stack, Task
from .coherence_settings import AutoencoderSettings
from .device import Batcher
from .facts import PhotoFacts

_STACKED = {"cpu": 3, "cuda": 192}
"""Autoencoders trained at once. On a CPU a deeper stack only falls out of the cache."""
_PARTS = 3
"""One part of the photos is held out, and two are trained on."""
_STATISTICS = {"mean_ratio": np.mean, "median_ratio": np.median, "variance_ratio": np.var}
_LEAST_ERROR = 1e-6
"""Keeps a ratio finite for blank photos, whose errors do not vary."""


class ErrorRatio:
    def __init__(self, settings: AutoencoderSettings, device: torch.device) -> None:
        self._settings = settings
        self._device = device
        self.batcher = Batcher(_STACKED[device.type])

    def check(self, groups: Sequence[Sequence[PhotoFacts]]) -> list[Check]:
        """Each group has three photos or more. A ratio is the mean over the splits."""
        tasks = [task for group in groups for task in tasks_of(group, self._settings)]
        ratios = np.array(self.batcher.map(self._ratios, tasks))
        checks = []
        for own in ratios.reshape(len(groups), self._settings.splits, len(_STATISTICS)).mean(1):
            figures = dict(zip(_STATISTICS, own.tolist(), strict=True))
            ratio = figures["mean_ratio"]
            checks.append(
                Check("pass" if ratio < self._settings.max_ratio else "fail", {"score": 1 / ratio, **figures})
            )
        return checks

    def _ratios(self, tasks: Sequence[Task]) -> list[list[float]]:
        stack = Stack(tasks, self._settings.channels, self._settings.steps, self._device)
        stack.train()
        return [
            ratios_of(errors, task.trained_on) for task, errors in zip(tasks, stack.errors(), strict=True)
        ]


def tasks_of(group: Sequence[PhotoFacts], settings: AutoencoderSettings) -> list[Task]:
    """One for each split. They depend on the photos alone, and not on their order."""
    pixels = b"".join(sorted(photo.thumbnail for photo in group))
    side = math.isqrt(len(group[0].thumbnail) // 3)
    photos = np.frombuffer(pixels, np.uint8).reshape(len(group), side, side, 3)
    seed = int.from_bytes(hashlib.sha256(pixels).digest()[:8])
    order = np.random.default_rng(seed).permutation(len(group))
    held_out = round(len(group) / _PARTS)
    return [
        Task(photos, np.roll(order, split * held_out)[held_out:], seed + split + 1)
        for split in range(settings.splits)
    ]


def ratios_of(errors: np.ndarray, trained_on: np.ndarray) -> list[float]:
    """Held-out to training photos, for each statistic. `errors` is by photo and crop."""
    unseen, seen = np.delete(errors, trained_on, 0), errors[trained_on]
    return [
        max(float(statistic(unseen)), _LEAST_ERROR) / max(float(statistic(seen)), _LEAST_ERROR)
        for statistic in _STATISTICS.values()
    ]
