"""Whether a group's photos show one occasion."""

from collections.abc import Sequence

import numpy as np
import torch

from ..event import Check
from .coherence_settings import MIN_PHOTOS, CoherenceSettings
from .device import CPU, choose_device
from .duplicates import originals
from .error_ratio import ErrorRatio
from .facts import PhotoFacts

MAX_COMPARED_PHOTOS = 200
"""Of a larger group only the first are looked at: the search for reposts compares every pair."""
AMPLE_PHOTOS = 6
"""Below this many, one more photo tells more than its people mislead."""
UNRELATED_COSINE = 0.57
"""The mean for two everyday photos."""
TELLING_COSINE = 0.2
"""A pair gains little by being more than this above it, so two chance look-alikes cannot carry a group."""


class Coherence:
    """It keeps nothing of a group, and a group's check does not depend on the others."""

    def __init__(self, settings: CoherenceSettings) -> None:
        self._settings = settings
        self._device = choose_device(settings.device)
        self._error_ratio = ErrorRatio(settings.autoencoder, self._device)

    def check(self, groups: Sequence[Sequence[PhotoFacts]]) -> list[Check]:
        """Filters each group, and scores those with enough left. A higher `score` is more coherent."""
        chosen = [[group[at] for at in usable(group, self._settings, self._device)] for group in groups]
        scored = iter(self._score([group for group in chosen if len(group) >= MIN_PHOTOS]))
        checks = [next(scored) if len(group) >= MIN_PHOTOS else Check("abstain", {}) for group in chosen]
        for check, group in zip(checks, chosen, strict=True):
            check.figures["photos"] = len(group)
        return checks

    def _score(self, groups: Sequence[Sequence[PhotoFacts]]) -> list[Check]:
        if self._settings.scorer == "autoencoder":
            return self._error_ratio.check(groups)
        least = self._settings.min_similarity
        return [
            Check("pass" if score >= least else "fail", {"score": score}) for score in map(similarity, groups)
        ]


def usable(group: Sequence[PhotoFacts], settings: CoherenceSettings, device: torch.device = CPU) -> list[int]:
    """The positions of the photos to score. Of a photo and its reposts, the first stays."""
    kept = originals([photo.fingerprint for photo in group[:MAX_COMPARED_PHOTOS]], device)
    return [kept[at] for at in preferred([group[at] for at in kept], settings)]


def preferred(group: Sequence[PhotoFacts], settings: CoherenceSettings) -> list[int]:
    """The positions that the person filter and the limit on photos leave."""
    people = [at for at, photo in enumerate(group) if photo.mostly_people(settings)]
    lacking = max(0, AMPLE_PHOTOS - (len(group) - len(people)))
    dropped = people[{"drop": 0, "spare": lacking, "keep": len(people)}[settings.people] :]
    return [at for at in range(len(group)) if at not in dropped][: settings.max_photos]


def similarity(group: Sequence[PhotoFacts]) -> float:
    """From -1 to 1, and near 0 for unrelated photos."""
    layers = np.array([photo.layers for photo in group])
    cosines = np.einsum("ald,bld->ab", layers, layers, dtype=float) / layers.shape[1]
    pairs = cosines[np.triu_indices(len(layers), 1)]
    return float(np.tanh((pairs - UNRELATED_COSINE) / TELLING_COSINE).mean())
