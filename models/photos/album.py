"""What is kept of an event between its updates, and when its photos are due to be scored."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import msgspec

from ..event import CitedPost, Update
from .settings import PhotoSettings

STAGE_NAME = "photos"
"""Under which the photo operators file their counts."""
CHECK_NAME = "photo_coherence"
UNUSABLE = "unusable_"
"""Before the reason, in the name of a count."""
SAMPLE_POSTS = 100
"""An album keeps this many posts with photos, and as many without, which count towards the top hashtags."""
GROWTH = 1.5
"""An open event is scored again when its posts with photos have grown by this factor."""


class Request(msgspec.Struct):
    """One scoring of an event, as of `update`."""

    update: Update
    number: int
    posts: list[CitedPost]


class Album(msgspec.Struct):
    """Its posts do not depend on the order of the updates, which a folder does not keep."""

    latest: Update | None = None
    revisions: int = 0
    posts: list[CitedPost] = []
    seen: int = 0
    seen_with_photos: int = 0
    scorings: int = 0
    scored: int = 0
    scored_with_photos: int = 0

    def add(self, update: Update) -> None:
        if self.latest is None or update.revision > self.latest.revision:
            self.latest = update.without_posts()
        self.revisions += 1
        posts = update.added_posts
        self.absorb(Album(posts=posts, seen=len(posts), seen_with_photos=sum(bool(p.images) for p in posts)))

    def absorb(self, other: "Album") -> None:
        self.posts = sample([*self.posts, *other.posts])
        self.seen += other.seen
        self.seen_with_photos += other.seen_with_photos

    @property
    def has_ended(self) -> bool:
        """No further update can come."""
        return (
            self.latest is not None
            and self.latest.status != "open"
            and self.revisions >= self.latest.revision
        )

    def request(self, settings: PhotoSettings, live: bool) -> Request | None:
        """A run with an end scores an event once, when it closes. A live one keeps a turn for that."""
        latest = self.latest
        if latest is None or latest.private or latest.status == "merged" or not self.seen_with_photos:
            return None
        if self.has_ended:
            due = self.seen > self.scored and self.scorings < settings.max_scorings
        else:
            grown = self.seen_with_photos >= GROWTH * self.scored_with_photos
            due = live and grown and self.scorings < settings.max_scorings - 1
        if not due:
            return None
        self.scorings += 1
        self.scored, self.scored_with_photos = self.seen, self.seen_with_photos
        return Request(latest, self.scorings, self.posts)


class Shelf(Protocol):
    """Wherever albums are kept, by event id."""

    def get(self, event_id: str, /) -> Album | None: ...

    def __setitem__(self, event_id: str, album: Album, /) -> None: ...


def file_update(shelf: Shelf, update: Update, settings: PhotoSettings, live: bool) -> Iterator[Request]:
    """Put a text update into its event's album, and give the scorings that fall due."""
    event_id, album = update.id, shelf.get(update.id) or Album()
    album.add(update)
    # The survivor of a merge lists the other event's posts by id alone.
    passed = {event_id}
    while album.latest and album.latest.merged_into and album.latest.merged_into not in passed:
        shelf[event_id] = Album(album.latest, album.revisions)
        passed.add(event_id := album.latest.merged_into)
        survivor = shelf.get(event_id) or Album()
        survivor.absorb(album)
        album = survivor
    request = album.request(settings, live)
    shelf[event_id] = album
    if request is not None:
        yield request


def has_photos(update: Update) -> bool:
    return not update.private and any(post.images for post in update.added_posts)


def concerning_photos(updates: Sequence[Update]) -> list[Update]:
    """Of a whole run's updates, those of the events with photos, and of all that merged with these."""
    related = defaultdict(set)
    for update in updates:
        if update.merged_into is not None:
            related[update.id].add(update.merged_into)
            related[update.merged_into].add(update.id)
    wanted, new = set(), {update.id for update in updates if has_photos(update)}
    while new:
        wanted |= new
        new = {other for event_id in new for other in related[event_id]} - wanted
    return [update for update in updates if update.id in wanted]


def sample(posts: Iterable[CitedPost]) -> list[CitedPost]:
    """An even draw of bounded size. It goes by the posts' ids, so a sample of samples is the same."""
    distinct = {post.id: post for post in posts}.values()
    return [
        post
        for with_photos in (True, False)
        for post in heapq.nsmallest(
            SAMPLE_POSTS, (p for p in distinct if bool(p.images) == with_photos), _lot
        )
    ]


def _lot(post: CitedPost) -> bytes:
    return hashlib.blake2b(post.id.encode(), digest_size=8).digest()
