"""What is kept of a photo. It is all that the filters and the scorers need, and small enough for state."""

import msgspec
import numpy as np

from .coherence_settings import CoherenceSettings


class PhotoFacts(msgspec.Struct, frozen=True):
    fingerprint: bytes
    embedding: bytes
    """Little-endian float32, of unit length."""
    largest_person: float
    all_people: float
    """Shares of the frame. Both are 0 where people were not looked for."""
    thumbnail: bytes = b""
    """A square of RGB, for the autoencoder alone."""
    earlier_layers: bytes = b""
    """Vectors like the embedding, end to end, from the network's layers before the last."""

    @property
    def vector(self) -> np.ndarray:
        return np.frombuffer(self.embedding, "<f4")

    @property
    def layers(self) -> np.ndarray:
        return np.frombuffer(self.earlier_layers + self.embedding, "<f4").reshape(-1, len(self.vector))

    def mostly_people(self, settings: CoherenceSettings) -> bool:
        return self.largest_person > settings.max_person_share or self.all_people > settings.max_people_share
