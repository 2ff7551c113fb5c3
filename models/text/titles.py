"""Makes a post into a line that can stand in a list of events.

>>> headline("RT @jo: Smoke over the depot! #depot #wow #omg @sam https://example.org/1", ["depot"])
'Smoke over the depot! #depot'
"""

import html
from collections.abc import Collection

import regex

from .terms import fold

MAX_CHARACTERS = 100
MAX_TRAILING_TAGS = 2

_MENTION = r"@\w[\w.@-]*+"
_LINK_OR_CONTROL = regex.compile(r"(?:https?://|www\.)[!-~]*|\p{Cc}")
_ADDRESSEES = regex.compile(rf"^(?:(?:RT )?[^\w@]*+{_MENTION}:?(?: RT(?= @))?)+ ?")
_FURTHER_MENTIONS = regex.compile(rf" {_MENTION}\K(?:,? {_MENTION})+")
_is_tag_or_filler = regex.compile(rf"(?:#\w++|{_MENTION})\W*|[\p{{P}}\p{{Sm}}]+").fullmatch
_is_small_word = regex.compile(r"\p{Ll}{1,4}").fullmatch
_sentences = regex.compile(r".*(?:[.!?](?= )|[。！？।؟])").match
_ASCII_AT_END = regex.compile(r"(?<=[^!-~])[!-~]+$")


def headline(text: str, keywords: Collection[str]) -> str:
    """Without links, addressees and the tags at its end, but for those among `keywords`. It may be empty."""
    text = " ".join(_LINK_OR_CONTROL.sub(" ", html.unescape(text)).split())
    if "@" in text:
        text = _FURTHER_MENTIONS.sub("", _ADDRESSEES.sub("", text))
    words = text.split()
    end = _end_of_prose(words)
    text = " ".join(words[:end])
    if len(text) > MAX_CHARACTERS:
        return _shorten(text)
    tags = (tag for tag in dict.fromkeys(words[end:]) if tag[0] == "#" and tag not in words[:end])
    for tag in [tag for tag in tags if fold(tag[1:]) in keywords][:MAX_TRAILING_TAGS]:
        if len(longer := f"{text} {tag}".lstrip()) <= MAX_CHARACTERS:
            text = longer
    return text


def _end_of_prose(words: list[str]) -> int:
    """A tag after a small word, as in `fire in #Leeds`, is part of the sentence."""
    end = len(words)
    while end and _is_tag_or_filler(words[end - 1]):
        end -= 1
    return end + bool(0 < end < len(words) and words[end][0] in "#@" and _is_small_word(words[end - 1]))


def _shorten(text: str) -> str:
    """At the end of a sentence, or else of a word, unless that loses half of the room."""
    sentences = _sentences(text[:MAX_CHARACTERS])
    if sentences and sentences.end() > MAX_CHARACTERS // 2:
        return sentences[0]
    start = text[:MAX_CHARACTERS].rpartition(" ")[0]
    if len(start) > MAX_CHARACTERS // 2:
        words = start.split()
        return " ".join(words[: _end_of_prose(words)] or words) + "…"
    # Half an address would not be known for one, and so would get no pseudonym.
    return _ASCII_AT_END.sub("", text[: MAX_CHARACTERS - 1]).rstrip() + "…"
