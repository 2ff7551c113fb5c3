"""A trained witness classifier: plain arrays, in the part `witness` of a model folder."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from ...errors import InputError
from ...fitted import read_part
from ..image import Picture
from .descriptors import DESCRIPTOR_ID, describe
from .graphics import is_graphic
from .vocabulary import histograms

WITNESS_PART = "witness"


class WitnessModel(msgspec.Struct):
    """A photo is a witness account if it lies on the positive side of every plane."""

    feature_id: str
    """How its features were computed. The planes mean nothing for any others."""
    vocabulary: np.ndarray
    """One row for each visual word, and none if the features are embeddings."""
    planes: np.ndarray
    intercepts: np.ndarray

    @property
    def uses_words(self) -> bool:
        return len(self.vocabulary) > 0

    def margins(self, photos: Sequence[np.ndarray]) -> np.ndarray:
        """`photos` are descriptors or embeddings, as in training. Positive means a witness account."""
        rows = histograms(photos, self.vocabulary) if self.uses_words else np.asarray(photos)
        return (rows.reshape(len(photos), self.planes.shape[1]) @ self.planes.T + self.intercepts).min(axis=1)


class Verdict(msgspec.Struct, frozen=True):
    """What one picture says for itself."""

    graphic: bool
    score: float | None
    """From 0 to 1, and None with no model. It orders photos, but is not a calibrated probability."""

    @property
    def verified(self) -> bool:
        return self.score is not None and self.score > 0.5 and not self.graphic


def judge(
    pictures: Sequence[Picture], vectors: Sequence[np.ndarray], model: WitnessModel | None
) -> list[Verdict]:
    """`vectors` are the pictures' embeddings. Only a model that was trained on such reads them."""
    if model is None:
        return [Verdict(is_graphic(picture), None) for picture in pictures]
    margins = model.margins([describe(picture) for picture in pictures] if model.uses_words else vectors)
    scores = (1 + np.tanh(margins)) / 2
    return [Verdict(is_graphic(p), score) for p, score in zip(pictures, scores.tolist(), strict=True)]


def feature_id(uses_words: bool) -> str:
    if uses_words:
        return DESCRIPTOR_ID
    from ..embedding import EMBEDDING_ID  # loads torch, which visual words do without

    return EMBEDDING_ID


def load_witness_model(folder: Path | str | None) -> WitnessModel | None:
    """None if there is no model folder, or no witness model in it."""
    model = read_part(folder, WITNESS_PART, WitnessModel)
    if model is not None and model.feature_id != (known := feature_id(model.uses_words)):
        raise InputError(
            f"the witness model in {folder} was trained on {model.feature_id}, and this release computes "
            f"{known}: train it again"
        )
    return model
