"""Which photos can be witness accounts at all: those that individuals post as their own.

After "Identifying Witness Accounts from Social Media Using Imagery", section 3.2. The
paper lists its organisations by hand. Here they can also give themselves away by how they post.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import pairwise, starmap
from math import dist
from typing import Generic, NamedTuple, TypeVar

import regex

from ...event import CitedPost
from ...post import Post
from ...privacy_names import account
from ...space import locate
from ...text.terms import fold
from ...units import HOUR_MS

AnyPost = TypeVar("AnyPost", Post, CitedPost)

FEED_POSTS_PER_HOUR = 30
JUMP_KM = 50
JUMP_KMH = 1000
FEED_JUMPS = 2
"""A news desk tags each story with its place. One jump may be a person who tagged an old photo."""
NAMED_BY_AUTHORS = 5
NAMED_BY_SHARE = 0.1
"""A club, a venue or a broadcaster is named by this many of the other authors, and by this share."""

# The platforms' conventions, which are the same in every language. `//@` is Weibo's.
_REPOST = regex.compile(r"(?<![\p{Latin}\d])[rm]t\s*:?\s*@\w|(?<![:/])//\s*@\w|#(?:repost|regram)\b")
_MENTION = regex.compile(r"(?<![a-z0-9_])@(\w+(?:[.-]\w+)*)")
_REPLY = regex.compile(r"^(?:\s*@[\w.-]+)+")


class Pick(NamedTuple, Generic[AnyPost]):
    """A photo's link, and the first post that has it."""

    post: AnyPost
    link: str
    off_hashtag: bool


def is_repost(post: Post | CitedPost) -> bool:
    return post.repost or _REPOST.search(fold(post.text)) is not None


def organisations(posts: Iterable[Post | CitedPost], known: Collection[str] = ()) -> set[str]:
    """The users among these posts that are not individuals. `known` names some outright."""
    by_user: dict[str, list[Post | CitedPost]] = defaultdict(list)
    naming: dict[str, set[str]] = defaultdict(set)
    for post in sorted(posts, key=time_ms):
        by_user[post.user].append(post)
        if not is_repost(post):
            # Witnesses draw replies and reposts, so only a name inside someone's own words counts.
            for name in set(_MENTION.findall(_REPLY.sub("", fold(post.text)))) - {account(post.user)}:
                naming[name].add(post.user)
    enough = max(NAMED_BY_AUTHORS, NAMED_BY_SHARE * len(by_user))
    named = {account(name) for name in known} | {name for name, by in naming.items() if len(by) >= enough}
    return {user for user, own in by_user.items() if account(user) in named or _is_feed(own)}


def pick_photos(
    posts: Sequence[AnyPost], on_hashtag: Sequence[bool], known: Collection[str] = (), min_posts: int = 1
) -> list[Pick[AnyPost]]:
    """The original photos of the individuals who have `min_posts` original posts on the hashtag.

    They come oldest first. Those from such authors' other posts are off the hashtag.
    """
    authors = {post.user for post, tagged in zip(posts, on_hashtag, strict=True) if tagged}
    excluded = organisations((post for post in posts if post.user in authors), known)
    ordered = sorted(zip(posts, on_hashtag, strict=True), key=lambda pair: (time_ms(pair[0]), pair[0].id))
    original = [(post, tagged) for post, tagged in ordered if not is_repost(post)]
    tagged_posts = Counter(post.user for post, tagged in original if tagged and post.user not in excluded)
    # A link belongs to whoever posted it first, even if that is an organisation.
    first: dict[str, Pick[AnyPost]] = {}
    for post, tagged in original:
        for link in post.images:
            first.setdefault(link, Pick(post, link, not tagged))
    return [pick for pick in first.values() if tagged_posts[pick.post.user] >= min_posts]


def time_ms(post: Post | CitedPost) -> int:
    return (
        post.time_ms
        if isinstance(post, Post)
        else round(1000 * datetime.fromisoformat(post.time).timestamp())
    )


def _is_feed(posts: Sequence[Post | CitedPost]) -> bool:
    """One author's posts, in order of time."""
    # People in a chat can be as quick as any feed, so replies do not count.
    times = [time_ms(post) for post in posts if not _REPLY.match(post.text)]
    spans = (last - first for first, last in zip(times, times[FEED_POSTS_PER_HOUR - 1 :], strict=False))
    return any(span <= HOUR_MS for span in spans) or sum(starmap(_is_jump, pairwise(posts))) >= FEED_JUMPS


def _is_jump(left: Post | CitedPost, arrived: Post | CitedPost) -> bool:
    reach_km = max(JUMP_KM, JUMP_KMH * (time_ms(arrived) - time_ms(left)) / HOUR_MS)
    return dist(locate(left.lat, left.lon), locate(arrived.lat, arrived.lon)) > reach_km
