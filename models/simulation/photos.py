"""Gives some of a city's posts a photo. It has random numbers of its own, so nothing else changes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .city import City
from .scenes import View

ON_SCENE_SHARE = 0.9
"""Of the photos that an event's posts carry. The others show something else, as any post's might."""
VIEWS_PER_EVENT = 24
OTHER_SCENES = 300
"""Beyond these numbers, generated photos are posted again."""

Source = Path | View


@dataclass(frozen=True)
class Library:
    """Files to use in place of generated photos. Each of `events` shows one event, and they take turns."""

    events: Sequence[Sequence[Path]] = ()
    others: Sequence[Path] = ()


class Photographer:
    def __init__(self, city: City, library: Library, event_of_post: Mapping[str, int]) -> None:
        self._city, self._library, self._event_of_post = city, library, event_of_post
        self._rng = np.random.default_rng([city.seed, *b"photos"])
        self._taken: Counter[int] = Counter()
        self._orders: dict[int, list[int]] = {}
        self.links: dict[Source, str] = {}
        """The file name of each photo that has been given out."""

    def photo_for(self, post_id: str) -> str | None:
        if self._rng.random() >= self._city.photos:
            return None
        event = self._event_of_post.get(post_id)
        source = (
            self._other() if event is None or self._rng.random() >= ON_SCENE_SHARE else self._of_event(event)
        )
        suffix = source.suffix.lower() if isinstance(source, Path) else ".jpg"
        return self.links.setdefault(source, f"{len(self.links):05}{suffix}")

    def _of_event(self, event: int) -> Source:
        taken = self._taken[event]
        self._taken[event] += 1
        if not (albums := self._library.events):
            return View(self._city.seed, OTHER_SCENES + event, taken % VIEWS_PER_EVENT)
        album = albums[event % len(albums)]
        if event not in self._orders:
            self._orders[event] = self._rng.permutation(len(album)).tolist()
        return album[self._orders[event][taken % len(album)]]

    def _other(self) -> Source:
        if others := self._library.others:
            return others[self._rng.integers(len(others))]
        return View(self._city.seed, int(self._rng.integers(OTHER_SCENES)), 0)
