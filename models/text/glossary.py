"""Finds the standard words for incidents, gatherings and private occasions, which the token table
often has only as meaningless fragments.

`words/` has a file for each language, model-written from general knowledge. It lists, for each concept:

    word         that whole word. In a script without spaces, that run of characters
    stem*        a word that begins so; `*stem` one that ends so; `*stem*` one that holds it
    two-words    a phrase, which is also found as one word, as in a hashtag
    word?        only in a text that has one of the language's `marks`: elsewhere it means something else

The longest entry wins, so those under `nothing` hide what only looks like a concept.
"""

import sys
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex

from ..compiled import compiled
from ..hashing import EMPTY_HASH, extend, hash_strings, mix
from .index import MISSING, build_index, row_of
from .terms import HASHTAG, IDEOGRAPH, LETTER, WORD, Tokens, character_classes, fold

GLOSSES = {
    "fire": "fire пожар 火灾",
    "explosion": "bomb fire",
    "crash": "crash accident",
    "rescue": "emergency rescue injury",
    "police": "police arrest",
    "outage": "electricidad électricité failure",
    "delay": "train retard",
    "jam": "traffic stuck",
    "storm": "storm tormenta",
    "flood": "flood",
    "quake": "terremoto 地震",
    "protest": "protest manifestación",
    "festival": "festival celebration",
    "ceremony": "opening ceremonia award",
    "exhibition": "exhibition",
    "concert": "concert",
    "theatre": "theatre performance",
    "match": "match stadium",
    "race": "race marathon",
    "conference": "conference seminar",
    "lecture": "presentation speaker workshop",
    "meeting": "meeting debate",
    "birthday": "birthday",
    "wedding": "wedding",
}
"""What each concept means, in words that the token table has whole."""
MIN_UNACCENTED_LETTERS = 6
"""An entry this long is also found without its accents. A shorter one would be some other word."""

_KEYS = ("marks", "nothing", *GLOSSES)
_MARKS, _FIRST_CONCEPT, _UNFINISHED = 0, 2, -1
_ANY_LANGUAGE = 1
_BLOCK_BITS = 7
_BLOCKS = (sys.maxunicode >> _BLOCK_BITS) + 1
_GAP = ord(" ")
_ENTRY = np.dtype([("key", "i1"), ("languages", "i8")])
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0653-\u0655]")
_UNSTROKED = str.maketrans("ıłđ", "ild")


class Entry(NamedTuple):
    key: str
    languages: int
    """A bit for each language in which it counts."""


def find_concepts(tokens: Tokens) -> np.ndarray:
    """A row for each text: which concepts of `GLOSSES` it names."""
    return _find(*tokens, *_load())


def read_entries() -> dict[str, Entry]:
    """By their folded spelling, which has a space wherever a word must begin or end."""
    entries: dict[str, Entry] = {}
    for number, file in enumerate(sorted(Path(__file__).with_name("words").glob("*.toml")), 1):
        for key, words in tomllib.loads(file.read_text("utf-8")).items():
            for word in words.split():
                languages = 1 << number if key == "marks" or word.endswith("?") else _ANY_LANGUAGE
                for spelling in _spellings(fold(word.removesuffix("?"))):
                    known = entries.setdefault(spelling, Entry(key, languages))
                    if known.key == key:
                        entries[spelling] = Entry(key, known.languages | languages)
    return entries


def _spellings(word: str) -> Iterator[str]:
    bare = word.strip("*")
    if character_classes()[ord(bare[0])] >= IDEOGRAPH:
        word = f"*{bare}*"
    forms = [bare]
    if len(bare) >= MIN_UNACCENTED_LETTERS:
        unaccented = _ACCENTS.sub("", unicodedata.normalize("NFD", bare)).translate(_UNSTROKED)
        forms.append(unicodedata.normalize("NFC", unaccented))
    for form in forms:
        for start in ("", " ") if word.startswith("*") else (" ",):
            for gap in (" ", ""):
                yield start + form.replace("-", gap) + ("" if word.endswith("*") else " ")


@cache
def _load() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Every beginning of an entry has a row too, so a search ends at the first letter that leads nowhere."""
    entries = read_entries()
    rows = {spelling[:end]: (_UNFINISHED, 0) for spelling in entries for end in range(1, len(spelling))}
    rows |= {spelling: (_KEYS.index(key), languages) for spelling, (key, languages) in entries.items()}
    shortest = np.full((2, _BLOCKS), 255, np.uint8)
    for spelling in entries:
        letters = spelling.split()[0]
        begins_word, block = int(spelling.startswith(" ")), ord(letters[0]) >> _BLOCK_BITS
        if not (begins_word and " " in spelling[1:]):
            shortest[begins_word, block] = min(shortest[begins_word, block], len(letters))
    return *build_index(hash_strings(list(rows))), np.array(list(rows.values()), _ENTRY), shortest


@compiled
def _find(
    code_points: np.ndarray,
    classes: np.ndarray,
    tokens: np.ndarray,
    bounds: np.ndarray,
    sieve: np.ndarray,
    slots: np.ndarray,
    entries: np.ndarray,
    shortest: np.ndarray,
) -> np.ndarray:
    """`shortest` has the fewest letters of a stem, inside a word and at its start, by block of Unicode."""
    found = np.zeros((len(bounds) - 1, len(_KEYS) - _FIRST_CONCEPT), np.bool_)
    languages = np.empty(len(_KEYS), np.int64)
    for text in range(len(found)):
        languages[:], at = 0, 0
        for token in range(bounds[text], bounds[text + 1]):
            start, stop, kind = tokens[token]["start"], tokens[token]["end"], tokens[token]["kind"]
            at, limit = max(at, start), tokens[bounds[text + 1] - 1]["end"]
            while at < stop and kind in (WORD, HASHTAG):
                begins_word = at == start or classes[np.uint64(at - 1)] < LETTER
                least = shortest[int(begins_word), code_points[np.uint64(at)] >> _BLOCK_BITS]
                first, at, longest = at, at + 1, MISSING
                if not begins_word and first + least > stop:
                    continue
                state: Any = extend(EMPTY_HASH, _GAP) if begins_word else EMPTY_HASH
                for end in range(first, limit + 1):
                    is_letter = end < limit and classes[np.uint64(end)] >= LETTER
                    state = extend(state, code_points[np.uint64(end)] if is_letter else _GAP)
                    if is_letter and end + 1 < first + least:
                        continue
                    row = row_of(sieve, slots, mix(state))
                    if row == MISSING:
                        break
                    if entries[row]["key"] != _UNFINISHED:
                        longest, at = row, end + 1
                if longest != MISSING:
                    languages[entries[longest]["key"]] |= entries[longest]["languages"]
        for concept in range(found.shape[1]):
            found[text, concept] = languages[_FIRST_CONCEPT + concept] & (languages[_MARKS] | _ANY_LANGUAGE)
    return found
