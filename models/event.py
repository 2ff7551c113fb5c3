"""What Quadwatch reports: the revisions of an event."""

import math
from typing import Literal

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

EVENT_FORMAT_VERSION = 1


def with_log_odds(confidence: float, log_odds: float) -> float:
    weight = confidence * math.exp(log_odds)
    return weight / (weight + 1 - confidence)


class Check(msgspec.Struct):
    """One piece of evidence: a verdict, and the figures behind it."""

    verdict: Literal["pass", "fail", "abstain"]
    figures: dict[str, float]


class CitedPost(msgspec.Struct, omit_defaults=True):
    """What a reader needs of one of an event's posts."""

    id: str
    time: str
    lat: float
    lon: float
    user: str
    text: str
    url: str | None = None
    images: tuple[str, ...] = ()
    repost: bool = False
    """Set only where it has images, which are then not its author's own."""


class Photo(msgspec.Struct):
    """One of an event's photos. It is a verified witness only if a trained witness model says so."""

    url: str
    post_id: str
    time: str
    score: float
    verified: bool


class PhotoResult(msgspec.Struct):
    """What an event's photos add to its text. Each result replaces the last one whole."""

    number: int
    """Counts the event's results, from 1."""
    log_odds: float
    """Added to the log-odds of the text's confidence."""
    checks: list[str]
    """The names in `evidence` that come from the photos."""


class Update(msgspec.Struct, kw_only=True):
    """One revision of an event. It lists only the posts that earlier revisions did not.

    A photo update repeats a revision, with no added posts and with `photos`. Another job writes it, so it
    can follow later revisions, and those know nothing of it: `formats.events.EventFold` joins the two.
    """

    format_version: int = EVENT_FORMAT_VERSION
    id: str
    revision: int
    status: Literal["open", "closed", "merged"]
    merged_into: str | None
    updated_at: str
    title: str
    keywords: list[str]
    category: str
    private: bool = False
    """A private occasion, such as a wedding, whose text has been withheld."""
    unconfirmed: bool = False
    """Only a trusted account speaks of it so far."""
    confidence: float
    scale: Literal["low", "high"]
    start: str
    end: str
    timezone: str
    detected_at: str
    lat: float
    lon: float
    radius_m: int
    cell: str
    place: str
    posts: int
    authors: int
    evidence: dict[str, Check]
    samples: list[CitedPost]
    witnesses: list[Photo]
    added_post_ids: list[str]
    added_posts: list[CitedPost]
    photos: PhotoResult | UnsetType = UNSET

    @property
    def is_photo_update(self) -> bool:
        return self.photos is not UNSET

    @property
    def rank(self) -> tuple[int, int]:
        """Orders one event's updates, and tells each from the others."""
        return self.revision, 0 if self.photos is UNSET else self.photos.number

    def without_posts(self) -> "Update":
        """All that describes the event, without the posts that this revision adds."""
        return replace(self, added_post_ids=[], added_posts=[])

    def without_text(self, town: str) -> "Update":
        """What may be said of a private occasion. The posts' own name for the place could give it away."""
        return replace(
            self, private=True, title="", keywords=[], place=town, samples=[], witnesses=[], added_posts=[]
        )

    def with_photos(
        self, result: PhotoResult, evidence: dict[str, Check], witnesses: list[Photo]
    ) -> "Update":
        """The photo update that repeats this revision. `evidence` holds the checks that `result` names."""
        return replace(
            self,
            confidence=round(with_log_odds(self.confidence, result.log_odds), 3),
            evidence=self.evidence | {name: evidence[name] for name in result.checks},
            witnesses=witnesses,
            added_post_ids=[],
            added_posts=[],
            photos=result,
        )
