"""The settings for photos."""

from ..section import Section


class PhotoSettings(Section, frozen=True):
    """The settings for photos."""
