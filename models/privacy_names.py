"""Finds accounts' names in text: mentions, e-mail addresses, and the handles in links to well-known sites."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

import msgspec
import regex

from .text.terms import fold

MAX_PLAIN_NUMBER = 2
"""Up to this many digits after an @ are an hour, not an account."""

# Every spelling that `fold` turns into an @, since each makes a mention of the next term.
_AT = r"(?:[@＠﹫]|&commat;|&#0*64;?|&#x0*40;?)"
_WORD = r"[\w\p{N}]+"
_HANDLE = rf"{_WORD}(?:[.-]{_WORD})*"
_PROFILE = (
    r"(?<![\w.-])(?:www\.|m\.|mobile\.)?"
    r"(?:(?:twitter|x|facebook|vk)\.com/|instagram\.com/(?:stories/)?|weibo\.c(?:om|n)/(?:[un]/)?|t\.me/"
    r"|flickr\.com/(?:photos|people)/|bsky\.app/profile/|reddit\.com/u(?:ser)?/|youtube\.com/(?:c|user)/)"
    r"(?!(?:p|i|reel|tv|explore|hashtag|search|events|groups)[/?])"
)
_LINKED = rf"{_PROFILE}\K[\w%]+(?:[.@:-][\w%]+)*"
_ADDRESS = r"(?<![a-z0-9._+-])[a-z0-9][a-z0-9._+-]{0,63}@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_MENTIONED = rf"\K{_HANDLE}(?:@{_WORD}\.{_HANDLE})?"
_NAME = regex.compile(f"{_LINKED}|{_ADDRESS}|{_AT}{_MENTIONED}", regex.IGNORECASE)
_PLAIN_MENTION = regex.compile(f"@{_MENTIONED}")
_unusual = re.compile(r"[＠﹫]|&[#cC]|@(?<=[\w.+-]@)|\.(?i:com|cn|me|app)/").search
_words = regex.compile(_WORD).findall


def account(name: str) -> str:
    """One spelling for an author and for every mention of them."""
    return fold(name).removeprefix("@")


def replace_names(text: str, by: Callable[[str], str]) -> str:
    """The @ of a mention stays."""
    return _pattern_for(text).sub(lambda name: name[0] if _is_number(name[0]) else by(name[0]), text)


def _pattern_for(text: str) -> regex.Pattern[str]:
    """Most texts can hold plain mentions at most, and those are found much faster."""
    return _NAME if _unusual(text) else _PLAIN_MENTION


def _is_number(name: str) -> bool:
    return len(name) <= MAX_PLAIN_NUMBER and name.isdecimal()


class Mentions(msgspec.Struct):
    """Which of a cluster's terms are accounts' names. A term has lost its @, so only its posts can tell."""

    terms: dict[str, tuple[int, str]] = {}
    """The posts in which a term is a name or a part of one, and the first such name."""

    def add(self, text: str, terms: Collection[str]) -> None:
        """One post, and its terms."""
        if names := _pattern_for(text).findall(text):
            self._count({term: (1, name) for name in map(account, names) for term in _terms_in(name, terms)})

    def absorb(self, other: "Mentions") -> None:
        self._count(other.terms)

    def keep(self, terms: Collection[str]) -> None:
        """Forget what the cluster has forgotten."""
        self.terms = {term: seen for term, seen in self.terms.items() if term in terms}

    def names(self, posts_with: Mapping[str, int]) -> dict[str, str]:
        """The account behind each of these terms, unless most of its posts use it as a plain word."""
        found = ((term, *self.terms.get(term, (0, ""))) for term in posts_with)
        return {term: name for term, posts, name in found if name and 2 * posts >= posts_with[term]}

    def _count(self, terms: Mapping[str, tuple[int, str]]) -> None:
        for term, (posts, name) in terms.items():
            known_posts, known_name = self.terms.get(term, (0, name))
            self.terms[term] = known_posts + posts, known_name


def _terms_in(name: str, terms: Collection[str]) -> Iterable[str]:
    if name.isascii():
        return (word for word in _words(name) if word in terms)
    return (term for term in terms if term in name)  # unspaced scripts give runs of characters
