"""From pictures to facts: every pass over a photo's pixels, made once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from PIL import Image

from .coherence_settings import CoherenceSettings
from .device import choose_device
from .duplicates import fingerprint
from .embedding import Embedder
from .facts import PhotoFacts
from .image import Picture
from .people import PeopleShares, PersonDetector


class Examiner:
    """Making one loads the pretrained networks that it is not given, or raises InputError."""

    def __init__(
        self,
        settings: CoherenceSettings,
        embedder: Embedder | None = None,
        detector: PersonDetector | None = None,
    ) -> None:
        device = choose_device(settings.device)
        self._settings = settings
        self._embedder = embedder or Embedder(device)
        self._detector = None if settings.people == "keep" else detector or PersonDetector(device)

    def examine(self, pictures: Sequence[Picture]) -> list[PhotoFacts]:
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            # These are made while a GPU runs the networks.
            fingerprints, thumbnails = pool.map(fingerprint, pictures), pool.map(self._thumbnail, pictures)
            layers = self._embedder.layers(pictures).astype("<f4")
            people = (
                self._detector.measure(pictures) if self._detector else [PeopleShares(0, 0)] * len(pictures)
            )
        return [
            PhotoFacts(grey, vectors[-1].tobytes(), *shares, small, vectors[:-1].tobytes())
            for grey, vectors, shares, small in zip(fingerprints, layers, people, thumbnails, strict=True)
        ]

    def _thumbnail(self, picture: Picture) -> bytes:
        wanted = self._settings.scorer == "autoencoder"
        return thumbnail(picture, self._settings.autoencoder.photo_px) if wanted else b""


def thumbnail(picture: Picture, side_px: int) -> bytes:
    return Image.fromarray(picture).resize((side_px, side_px)).tobytes()
