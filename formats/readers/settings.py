"""How files of posts are read."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from ...models.section import Section

Field = Literal[
    "id",
    "time",
    "date",
    "lat",
    "lon",
    "position",
    "box",
    "place_type",
    "user",
    "text",
    "images",
    "url",
    "place",
    "accuracy_m",
    "repost",
]
DateOrder = Literal["day-first", "month-first", "year-first"]

LOCAL_ZONE = "local"


class InputSettings(Section, frozen=True):
    """What a file does not say about itself. Where one of these is needed, a message asks for it."""

    fields: dict[Field, str] = msgspec.field(default_factory=dict)
    """The column, or dotted path, that holds each field. The others are found by their usual names."""
    records: str | None = None
    """The dotted path of the list of posts inside a JSON value."""
    sheet: str | None = None
    """The one sheet of a workbook to read. By default, every sheet that has the columns."""
    encoding: str | None = None
    """Of text files that have no byte order mark. UTF-8 by default."""
    timezone: str | None = None
    """Of times that have none: an IANA name, or `local` for the zone at each post's position."""
    repeated_hour: Literal["first", "second"] | None = None
    """Which is meant of the two moments that share a local time when the clocks go back."""
    date_order: DateOrder | None = None
    """For dates such as 03/04/2025. By default, the other dates in the file have to settle it."""
    axes: Literal["as-named", "swapped"] | None = None
    """Whether latitude and longitude have changed places. By default, a file that looks so is refused."""
    datum: Literal["wgs84", "gcj02"] = "wgs84"
    derive_ids: bool = False
    """Ignore the file's ids, and derive each from its post."""
    keep_rounded: bool = False
    """Take ids and users as they stand, though they look rounded."""
    trust_coordinates: bool = False
    """Take all of snscrape's coordinates for exact points."""
    max_place_radius_m: Annotated[float, Meta(ge=0)] = 2000.0
    """A place that reaches further from its centre is no position."""
    max_expansion: Annotated[int, Meta(ge=1)] = 200
    """How many times its own size compressed data may unpack to."""
    max_unpacked_gb: Annotated[float, Meta(gt=0)] = 100.0
    """The most that one compressed file may unpack to."""

    def __post_init__(self) -> None:
        try:
            if self.timezone not in (None, LOCAL_ZONE):
                ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError(
                f"{self.timezone!r} is no time zone: give one such as Europe/Amsterdam, UTC or {LOCAL_ZONE}"
            ) from None
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"{self.encoding!r} is no encoding: give one such as cp1252 or gb18030"
            ) from None

    @property
    def reinterprets(self) -> bool:
        """Whether these settings can change what a line in Quadwatch's own format means."""
        named = self.fields or self.records or self.timezone or self.date_order
        return bool(named or self.derive_ids or self.axes == "swapped" or self.datum != "wgs84")


DEFAULT_INPUT = InputSettings()
