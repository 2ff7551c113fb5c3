"""What is withheld on the way out."""

from .section import Section


class PrivacySettings(Section, frozen=True):
    """What is withheld on the way out."""
