"""What leaves the tracker: pseudonyms for people, and no text of private occasions."""

import hashlib
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache

import regex
from msgspec.structs import replace

from .event import CitedPost, Update
from .gazetteer import place_name
from .privacy_key import deployment_key
from .privacy_names import account, replace_names
from .privacy_settings import PrivacySettings

PSEUDONYM_BYTES = 6
"""Among a million accounts, two share a pseudonym once in 560 deployments."""
MAX_GROWTH_CHARACTERS = 40_000
"""Pseudonyms can be longer than names. Past this, names are left out, so that an update keeps its size."""
CACHED_PSEUDONYMS = 4096

_URL_PART = regex.compile(r"[^/?&=#@]+")


class Privacy:
    def __init__(self, settings: PrivacySettings) -> None:
        self._settings = settings
        self._public = set(map(account, settings.public_accounts))

    def __call__(self, update: Update, private_occasion: bool, mentioned: Mapping[str, str]) -> Update:
        """`mentioned` has the keywords that are accounts' names, as `Mentions.names` gives them."""
        if private_occasion and not self._settings.show_private:
            return _without_text(update)
        if not self._settings.pseudonyms:
            return update
        keywords = [f"@{self.pseudonym(mentioned[k])}" if k in mentioned else k for k in update.keywords]
        keywords = list(dict.fromkeys(keywords))
        # A post that is all links and mentions gives no title, and the keywords stand in.
        stand_in = update.keywords and update.title == ", ".join(update.keywords)
        added = [self._cite(post, self.pseudonym) for post in update.added_posts]
        if _characters(added) - _characters(update.added_posts) > MAX_GROWTH_CHARACTERS:
            added = [self._cite(post, lambda _: "") for post in update.added_posts]
        return replace(
            update,
            title=", ".join(keywords) if stand_in else replace_names(update.title, self.pseudonym),
            keywords=keywords,
            place=replace_names(update.place, self.pseudonym),
            samples=[self._cite(post, self.pseudonym) for post in update.samples],
            added_posts=added,
        )

    @cached_property
    def pseudonym(self) -> Callable[[str], str]:
        """Every revision of an event cites its samples again."""
        return lru_cache(CACHED_PSEUDONYMS)(self._pseudonym)

    def _pseudonym(self, name: str) -> str:
        if (folded := account(name)) in self._public:
            return name
        keyed = self._keyed.copy()
        keyed.update(folded.encode(errors="replace"))
        return f"u{keyed.hexdigest()}"

    @cached_property
    def _keyed(self) -> hashlib.blake2b:
        """Made on first use, so that building a pipeline touches no file."""
        key = hashlib.blake2b((self._settings.key or deployment_key()).encode(errors="replace")).digest()
        return hashlib.blake2b(key=key, digest_size=PSEUDONYM_BYTES)

    def _cite(self, post: CitedPost, rename: Callable[[str], str]) -> CitedPost:
        """Photos keep their links, or they could be neither scored nor shown."""
        url = post.url and replace_names(post.url, rename)
        author = account(post.user)
        if url and author != post.id and author in url.casefold():
            url = _URL_PART.sub(lambda part: rename(author) if account(part[0]) == author else part[0], url)
        return replace(post, user=self.pseudonym(post.user), text=replace_names(post.text, rename), url=url)


def _characters(posts: list[CitedPost]) -> int:
    return sum(len(post.text) + len(post.url or "") for post in posts)


def _without_text(update: Update) -> Update:
    return replace(
        update,
        private=True,
        title="",
        keywords=[],
        place=place_name(update.lat, update.lon, update.radius_m / 1000),
        samples=[],
        witnesses=[],
        added_posts=[],
    )
