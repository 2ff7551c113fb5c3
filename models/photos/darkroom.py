"""From photos' files to what is known of them. Torch is loaded only once a photo has been decoded."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from cachetools import LRUCache

from ..event import Check
from .album import UNUSABLE
from .coherence_settings import MIN_PHOTOS, CoherenceSettings
from .collect import Shot
from .facts import PhotoFacts
from .image import PhotoError, decode
from .witness.model import Verdict, WitnessModel, judge
from .witness.sources import Pick

if TYPE_CHECKING:
    from .coherence import Coherence
    from .examiner import Examiner

REMEMBERED_PHOTOS = 2000
REMEMBERED_CHECKS = 2000
DECODED_AT_ONCE = 128
"""About a megabyte each."""


class Developed(NamedTuple):
    pick: Pick[Any]
    facts: PhotoFacts
    verdict: Verdict


class Darkroom:
    """What it remembers only saves work, so a restart that loses it changes no result."""

    def __init__(self, settings: CoherenceSettings, max_pixels: int, model: WitnessModel | None) -> None:
        self._settings, self._max_pixels, self._model = settings, max_pixels, model
        self._photos: LRUCache[bytes, tuple[PhotoFacts, Verdict] | str] = LRUCache(REMEMBERED_PHOTOS)
        self._checks: LRUCache[bytes, Check] = LRUCache(REMEMBERED_CHECKS)

    def develop(self, groups: Sequence[Sequence[Shot[Any]]], counts: Counter[str]) -> list[list[Developed]]:
        """Each group's usable photos. All groups go through the networks together."""
        files = {shot.data: _digest(shot.data) for group in groups for shot in group if not shot.failure}
        known = {data: self._photos[digest] for data, digest in files.items() if digest in self._photos}
        new = [data for data in files if data not in known]
        for first in range(0, len(new), DECODED_AT_ONCE):
            known |= self._examine(new[first : first + DECODED_AT_ONCE])
        self._photos.update({files[data]: known[data] for data in new})

        developed: list[list[Developed]] = [[] for _ in groups]
        for group, usable in zip(groups, developed, strict=True):
            for shot in group:
                if isinstance(found := shot.failure or known[shot.data], str):
                    counts[UNUSABLE + found] += 1
                else:
                    counts["usable"] += 1
                    usable.append(Developed(shot.pick, *found))
        return developed

    def check(self, groups: Sequence[Sequence[Developed]]) -> list[Check]:
        """Whether each group's photos on the hashtag cohere. All groups are scored together."""
        facts = [
            [each.facts for each in group if not (each.pick.off_hashtag or each.verdict.graphic)]
            for group in groups
        ]
        keys = [_digest(b"".join(each.embedding + each.fingerprint for each in group)) for group in facts]
        checks = {key: self._checks[key] for key in keys if key in self._checks}
        new = {
            key: g for key, g in zip(keys, facts, strict=True) if key not in checks and len(g) >= MIN_PHOTOS
        }
        if new:
            for key, check in zip(new, self._coherence.check(list(new.values())), strict=True):
                figures = {name: round(float(figure), 3) for name, figure in check.figures.items()}
                checks[key] = self._checks[key] = Check(check.verdict, figures)
        return [
            checks.get(key) or Check("abstain", {"photos": float(len(group))})
            for key, group in zip(keys, facts, strict=True)
        ]

    def _examine(self, files: Sequence[bytes]) -> dict[bytes, tuple[PhotoFacts, Verdict] | str]:
        found: dict[bytes, tuple[PhotoFacts, Verdict] | str] = {}
        pictures = {}
        for data in files:
            try:
                pictures[data] = decode(data, max_pixels=self._max_pixels)
            except PhotoError as error:
                found[data] = error.reason
        if pictures:
            facts = self._examiner.examine(list(pictures.values()))
            verdicts = judge(list(pictures.values()), [each.vector for each in facts], self._model)
            found |= zip(pictures, zip(facts, verdicts, strict=True), strict=True)
        return found

    @cached_property
    def _examiner(self) -> "Examiner":
        from .examiner import Examiner

        return Examiner(self._settings)

    @cached_property
    def _coherence(self) -> "Coherence":
        from .coherence import Coherence

        return Coherence(self._settings)


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
