"""What Quadwatch reports: the revisions of an event."""

from typing import Literal

import msgspec

EVENT_FORMAT_VERSION = 1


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


class Photo(msgspec.Struct):
    """One of an event's photos. It is a verified witness only if a trained witness model says so."""

    url: str
    post_id: str
    time: str
    score: float
    verified: bool


class Update(msgspec.Struct, kw_only=True):
    """One revision of an event. It lists only the posts that earlier revisions did not."""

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
