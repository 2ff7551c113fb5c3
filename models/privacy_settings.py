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
    public_accounts: tuple[str, ...] = ()
    """These keep their names: the fire service, say, or the railway."""
    show_private: bool = False
    """Treat birthdays, weddings and the like as any other event."""
    key: Annotated[str, Meta(min_length=MIN_KEY_CHARACTERS)] | None = None
    """The secret behind the pseudonyms. By default that of `privacy_key.deployment_key`."""

    def __repr__(self) -> str:
        return f"PrivacySettings({', '.join(f'{name}={value!r}' for name, value in self.__rich_repr__())})"

    def __rich_repr__(self) -> Iterator[tuple[str, object]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return ((name, getattr(self, name)) for name in self.__struct_fields__ if name != "key")
