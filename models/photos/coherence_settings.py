"""The settings of the photo filters and the coherence scorers."""

from typing import Annotated, Literal, Self

from msgspec import Meta
from msgspec.structs import replace

from ..section import Section

DeviceName = Literal["auto", "cpu", "cuda"]
ScorerName = Literal["embedding", "autoencoder"]
PeopleRule = Literal["spare", "drop", "keep"]
_Share = Annotated[float, Meta(gt=0, le=1)]
_Channels = Annotated[int, Meta(ge=1, le=256)]

MIN_PHOTOS = 3


class AutoencoderSettings(Section, frozen=True):
    max_ratio: Annotated[float, Meta(gt=0, le=1000)] = 1.5
    """A group fails at this ratio of mean errors, held-out photos to training photos, and above."""
    photo_px: Annotated[int, Meta(ge=32, le=512)] = 64
    """The side of the square that a photo is reduced to before it is cropped."""
    channels: tuple[_Channels, _Channels, _Channels] = (16, 32, 32)
    steps: Annotated[int, Meta(ge=1, le=10_000)] = 100
    splits: Annotated[int, Meta(ge=1, le=3)] = 3
    """Each trains an autoencoder, and holds out another third of the photos."""


class CoherenceSettings(Section, frozen=True):
    scorer: ScorerName = "embedding"
    device: DeviceName = "auto"
    people: PeopleRule = "spare"
    """Photos of people: `drop` them, `spare` them where too few others remain, or `keep` them all."""
    max_person_share: _Share = 0.2
    max_people_share: _Share = 0.4
    max_photos: Annotated[int, Meta(ge=MIN_PHOTOS, le=100)] = 12
    """The most that are scored of one group."""
    min_similarity: Annotated[float, Meta(ge=-1, le=1)] = 0.13
    autoencoder: AutoencoderSettings = AutoencoderSettings()

    def as_in_paper(self) -> Self:
        return replace(self, scorer="autoencoder", people="drop")
