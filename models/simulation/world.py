"""What every part of the simulator draws on, and the form in which each hands over its posts."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .city import City
from .draws import Ints, Points, Texts
from .layout import Layout
from .population import Population
from .rhythm import Clock
from .vocabulary import Vocabulary


@dataclass(frozen=True)
class World:
    city: City
    clock: Clock
    layout: Layout
    people: Population
    vocabulary: Vocabulary


@dataclass(frozen=True)
class Drafts:
    """Posts as columns. `places` holds the name of a tagged place, or None."""

    times_s: Ints
    points: Points
    authors: Ints
    lines: Texts
    places: Texts

    @classmethod
    def untagged(cls, times_s: Ints, points: Points, authors: Ints, lines: Texts) -> Self:
        return cls(times_s, points, authors, lines, np.full(len(times_s), None))

    @classmethod
    def empty(cls) -> Self:
        ints = np.empty(0, dtype=np.int64)
        return cls.untagged(ints, ints.astype(np.complex128), ints, ints.astype(object))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def take(self, rows: Ints | NDArray[np.bool_]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.times_s)
