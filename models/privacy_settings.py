"""What is withheld on the way out."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from .section import Section

MIN_KEY_CHARACTERS = 32


class PrivacySettings(Section, frozen=True):
    """What is withheld on the way out. None of it changes what is detected."""

    pseudonyms: bool = True
    """In place of authors and mentions."""
    show_private: bool = False
    """Treat birthdays, weddings and the like as any other event."""
    key: Annotated[str, Meta(min_length=MIN_KEY_CHARACTERS)] | None = None
    """The secret behind the pseudonyms. By default that of `privacy_key.deployment_key`."""

    def __repr__(self) -> str:
        return f"PrivacySettings(pseudonyms={self.pseudonyms}, show_private={self.show_private})"

    def __rich_repr__(self) -> Iterator[tuple[str, bool]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        yield from (("pseudonyms", self.pseudonyms), ("show_private", self.show_private))
