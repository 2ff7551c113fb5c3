"""The detection settings that a user may change. One set of defaults serves every stream."""

from typing import Annotated

from msgspec import Meta

from .convtree.settings import ConvTreeSettings, SemanticSettings
from .methods import METHOD_STAGES, Method
from .photos.settings import PhotoSettings
from .power_law.settings import PowerLawSettings
from .privacy_settings import PrivacySettings
from .section import Hours, Latitude, Longitude, Probability, Section
from .topics.settings import CategorySettings


class Region(Section, frozen=True):
    """An area with its own vocabulary and trends. It crosses the antimeridian if west > east."""

    name: Annotated[str, Meta(pattern=r"^[\w-]{1,64}\Z")]
    south: Latitude
    west: Longitude
    north: Latitude
    east: Longitude

    def __post_init__(self) -> None:
        if self.south >= self.north:
            raise ValueError(f"region {self.name}: south must be less than north")


class CellSettings(Section, frozen=True):
    """The sliding windows."""

    window_hours: Hours = 8.0
    window_posts: Annotated[int, Meta(ge=1000, le=1_000_000)] = 24_000
    tile_level: Annotated[int, Meta(ge=4, le=12)] = 9


class EventSettings(Section, frozen=True):
    """When an event opens and closes."""

    min_confidence: Probability = 0.5
    min_authors: Annotated[int, Meta(ge=2)] = 2
    quiet_hours: Hours = 8.0
    trusted_accounts: tuple[str, ...] = ()
    """Users whose single post opens an unconfirmed event."""


class Settings(Section, frozen=True):
    """Everything that decides what is detected."""

    method: Method = "default"
    model: str | None = None
    """A folder that `fit`, `train` or `photos witness train` wrote."""
    regions: Annotated[tuple[Region, ...], Meta(min_length=1)] = (Region("world", -90, -180, 90, 180),)
    cells: CellSettings = CellSettings()
    events: EventSettings = EventSettings()
    categories: CategorySettings = CategorySettings()
    semantic: SemanticSettings = SemanticSettings()
    convtree: ConvTreeSettings = ConvTreeSettings()
    power_law: PowerLawSettings = PowerLawSettings()
    photos: PhotoSettings = PhotoSettings()
    privacy: PrivacySettings = PrivacySettings()

    @property
    def stage_names(self) -> tuple[str, ...]:
        return METHOD_STAGES[self.method]

    def __post_init__(self) -> None:
        if len({region.name for region in self.regions}) < len(self.regions):
            raise ValueError("two regions have the same name")
