"""The categories of posts and events, which users can add to, change and remove."""

from typing import Annotated, Literal

from msgspec import Meta

from ..section import Section

NO_CATEGORY = "other"
"""The category of an event that fits none."""
NO_EVENT = "no_event"
"""The one label, of a post or a group, that always means no event."""
MAX_CATEGORIES = 64
"""Each cell of a SemConvTree keeps a number for each."""

Kind = Literal["public", "private", "noise"]
Texts = Annotated[tuple[Annotated[str, Meta(pattern=r"\w", max_length=300)], ...], Meta(max_length=100)]


class Category(Section, frozen=True):
    """A kind of public event, of private occasion, or of noise: talk that is about no event."""

    name: Annotated[str, Meta(pattern=r"^[\w-]{1,64}\Z")]
    kind: Kind
    descriptions: Texts = ()
    """A few keywords each. Those of public events and of noise also steer the default method."""
    examples: Texts = ()
    """Things that people might post. They only help to choose between categories."""

    def __post_init__(self) -> None:
        if self.name in (NO_CATEGORY, NO_EVENT):
            raise ValueError(f"`{self.name}` is reserved, and cannot be a category's name")
        if not self.descriptions and not self.examples:
            raise ValueError(f"category {self.name} needs descriptions or examples")


class CategorySettings(Section, frozen=True):
    """Changes to the default categories."""

    define: tuple[Category, ...] = ()
    """Each is added, or replaces the default of the same name."""
    remove: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.define and not self.remove:
            return
        names = [category.name for category in self.define]
        if repeated := [name for name in names if names.count(name) > 1 or name in self.remove]:
            raise ValueError(f"category {repeated[0]} is named twice")
        defaults = [category.name for category in _defaults()]
        if unknown := [name for name in self.remove if name not in defaults]:
            raise ValueError(f"there is no category {unknown[0]} to remove: there are {', '.join(defaults)}")
        categories = self.all()
        if len(categories) > MAX_CATEGORIES:
            raise ValueError(f"there are {len(categories)} categories, and the limit is {MAX_CATEGORIES}")
        for kind in ("public", "noise"):
            if not any(category.kind == kind and category.descriptions for category in categories):
                raise ValueError(f"at least one category of kind {kind} needs descriptions")

    def all(self) -> tuple[Category, ...]:
        """The defaults in their order, then the new ones."""
        named = {category.name: category for category in (*_defaults(), *self.define)}
        return tuple(category for name, category in named.items() if name not in self.remove)


def _defaults() -> tuple[Category, ...]:
    from .defaults import DEFAULT_CATEGORIES  # which is made of this module's types

    return DEFAULT_CATEGORIES
