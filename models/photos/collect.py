"""Which of an event's photos are fetched."""

from collections import Counter
from collections.abc import Sequence
from typing import Generic

import msgspec

from ..event import CitedPost, Update
from ..power_law.pruning import tags_of, top_tags
from ..settings import Settings
from .album import Request
from .fetch import Fetched
from .witness.sources import AnyPost, Pick, pick_photos

ON_HASHTAG_SHARE = 2 / 3
"""Of `photos.per_event`, where there are more photos than that both on the hashtag and off it."""


class Shot(msgspec.Struct, Generic[AnyPost]):
    """A photo's file, or else the reason why there is none."""

    pick: Pick[AnyPost]
    data: bytes = b""
    failure: str | None = None


class Collected(msgspec.Struct):
    """A request with its photos, oldest first."""

    update: Update
    number: int
    shots: list[Shot[CitedPost]]


def choose(posts: Sequence[AnyPost], settings: Settings, min_tagged: int) -> list[Pick[AnyPost]]:
    """Oldest first. If under `min_tagged` photos come with a top tag, all count as on the hashtag."""
    texts, limit = [post.text for post in posts], settings.photos.per_event
    top = set(top_tags(texts, settings.power_law.excluded))
    picks = pick_photos(posts, [not top.isdisjoint(tags) for tags in tags_of(texts)])
    if sum(not pick.off_hashtag for pick in picks) < min_tagged:
        picks = pick_photos(posts, [True] * len(posts))
    on, off = (_authors_in_turn([p for p in picks if p.off_hashtag == wanted]) for wanted in (False, True))
    on = on[: max(round(ON_HASHTAG_SHARE * limit), limit - len(off))]
    links = {pick.link for pick in [*on, *off][:limit]}
    return [pick for pick in picks if pick.link in links]


def choose_for(request: Request, settings: Settings) -> list[Pick[CitedPost]]:
    return choose(request.posts, settings, settings.photos.min_tagged)


def shots_of(picks: Sequence[Pick[AnyPost]], fetched: dict[str, Fetched]) -> list[Shot[AnyPost]]:
    return [
        Shot(pick, data=got) if isinstance(got := fetched[pick.link], bytes) else Shot(pick, failure=got)
        for pick in picks
    ]


def _authors_in_turn(picks: list[Pick[AnyPost]]) -> list[Pick[AnyPost]]:
    """Everybody's first photo comes before anybody's second, so that no one author fills the limit."""
    seen: Counter[str] = Counter()

    def turn(pick: Pick[AnyPost]) -> int:
        seen[pick.post.user] += 1
        return seen[pick.post.user]

    return sorted(picks, key=turn)
