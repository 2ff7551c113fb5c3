"""An event's photos, best first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...event import CitedPost, Photo
from ..duplicates import originals
from .model import Verdict
from .sources import Pick, time_ms

LISTED_PHOTOS = 8
OFF_HASHTAG_LIKENESS = 0.3
"""The paper found 1% to 4% of off-hashtag photos to show the event. Unless a model verifies one, its
embedding needs this cosine with that of a photo on the hashtag."""
PEOPLE_FACTOR = 0.5
"""A portrait says little about where it was taken."""


class Seen(NamedTuple):
    """A photo, and the small facts that are kept of its picture."""

    pick: Pick[CitedPost]
    verdict: Verdict
    vector: np.ndarray
    fingerprint: bytes
    mostly_people: bool


def rank_photos(seen: Sequence[Seen], limit: int = LISTED_PHOTOS) -> list[Photo]:
    """Verified photos by the model's score, which is over 0.5, and then the most telling of the rest.

    Graphics are left out, and of near-duplicates the earliest stays. The order of `seen` does not matter.
    """
    photos = sorted(
        (photo for photo in seen if not photo.verdict.graphic),
        key=lambda photo: (time_ms(photo.pick.post), photo.pick.post.id, photo.pick.link),
    )
    photos = [photos[at] for at in originals([photo.fingerprint for photo in photos])]
    on_hashtag = [photo for photo in photos if not photo.pick.off_hashtag]
    listed = [
        Photo(
            url=photo.pick.link,
            post_id=photo.pick.post.id,
            time=photo.pick.post.time,
            score=round(_score(photo, on_hashtag), 4),
            verified=photo.verdict.verified,
        )
        for photo in photos
        if photo.verdict.verified or not photo.pick.off_hashtag or _belongs(photo, on_hashtag)
    ]
    return sorted(listed, key=lambda photo: (not photo.verified, -photo.score))[:limit]


def _belongs(photo: Seen, on_hashtag: Sequence[Seen]) -> bool:
    return any(photo.vector @ other.vector >= OFF_HASHTAG_LIKENESS for other in on_hashtag)


def _score(photo: Seen, on_hashtag: Sequence[Seen]) -> float:
    """A photo is telling if other authors took one like it. Each author counts once."""
    if photo.verdict.verified and photo.verdict.score is not None:
        return photo.verdict.score
    closest: dict[str, float] = {}
    for other in on_hashtag:
        if (user := other.pick.post.user) != photo.pick.post.user:
            closest[user] = max(closest.get(user, 0.0), float(photo.vector @ other.vector))
    agreement = sum(closest.values()) / max(len(closest), 1)
    return (1 + agreement) / 4 * (PEOPLE_FACTOR if photo.mostly_people else 1)
