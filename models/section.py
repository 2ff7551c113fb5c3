"""What every group of settings is made of."""

from typing import Annotated

from msgspec import Meta, Struct

Latitude = Annotated[float, Meta(ge=-90, le=90)]
Longitude = Annotated[float, Meta(ge=-180, le=180)]
Probability = Annotated[float, Meta(gt=0, lt=1)]
Hours = Annotated[float, Meta(ge=0.1, le=168)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A group of settings. A misspelt name is an error."""
