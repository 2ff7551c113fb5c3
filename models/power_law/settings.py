"""The settings of the power-law methods."""

from ..section import Section


class PowerLawSettings(Section, frozen=True):
    """The settings of the power-law methods."""
