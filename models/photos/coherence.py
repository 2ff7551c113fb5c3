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
MAX_PAIR_SIMILARITY = 0.3
"""A pair counts for no more than this, so that two chance look-alikes cannot carry a group."""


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
        scores = [similarity(np.array([photo.vector for photo in group])) for group in groups]
        least = self._settings.min_similarity
        return [Check("pass" if score >= least else "fail", {"score": score}) for score in scores]


def usable(group: Sequence[PhotoFacts], settings: CoherenceSettings, device: torch.device = CPU) -> list[int]:
    """The positions of the photos to score. Of a photo and its reposts, the first stays."""
    kept = originals([photo.fingerprint for photo in group[:MAX_COMPARED_PHOTOS]], device)
    scenes = [at for at in kept if not group[at].mostly_people(settings)]
    if settings.people == "drop" or (settings.people == "spare" and len(scenes) >= MIN_PHOTOS):
        kept = scenes
    return kept[: settings.max_photos]


def similarity(vectors: np.ndarray) -> float:
    """The mean cosine over all pairs of these unit rows, each cosine capped."""
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return float(np.minimum(cosines, MAX_PAIR_SIMILARITY).mean())
