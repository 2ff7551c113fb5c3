"""The answers about one event."""

from collections.abc import Mapping
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from ..formats.times import parse_time_ms
from ..models.event import CitedPost, Update
from .queries import PostsQuery
from .views import Answer, histogram, summary

ACTIVITY_BINS = 40


def event_page(event: Update, posts: list[CitedPost], labels: Mapping[str, str]) -> Answer:
    times_ms = np.array([parse_time_ms(post.time) for post in posts], np.int64)
    moments = (event.start, event.end, event.detected_at, *(photo.time for photo in event.witnesses))
    span_ms = [*map(parse_time_ms, moments), *times_ms.tolist()]
    return summary(event, labels) | {
        "keywords": event.keywords,
        "scale": event.scale,
        "cell": event.cell,
        "evidence": event.evidence,
        "samples": list(map(_served, event.samples)),
        "witnesses": event.witnesses,
        "activity": histogram(times_ms, min(span_ms), max(span_ms), ZoneInfo(event.timezone), ACTIVITY_BINS),
    }


def posts_page(posts: list[CitedPost], query: PostsQuery) -> Answer:
    page = posts[query.offset : query.offset + query.limit]
    return {"total": len(posts), "posts": list(map(_served, page))}


def has_photo(event: Update, posts: list[CitedPost], link: str) -> bool:
    return any(photo.url == link for photo in event.witnesses) or any(link in post.images for post in posts)


def _served(post: CitedPost) -> CitedPost:
    """A link of any other scheme could run a script, or open a program, on a click."""
    is_web = post.url is not None and post.url.lower().startswith(("http://", "https://"))
    return post if is_web else msgspec.structs.replace(post, url=None)
