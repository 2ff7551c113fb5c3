"""How files of posts are read."""

from ...models.section import Section


class InputSettings(Section, frozen=True):
    """How files of posts are read."""
