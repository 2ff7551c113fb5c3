"""Splits text into terms: words, hashtags and mentions, in any script and with no word list.

Scripts that are written without spaces give overlapping runs of characters in place of words.
`#fire`, `@fire` and `fire` are the same term, of different kinds.

>>> spell_terms(["Fire at #DamSquare https://example.org/1", "#天津爆炸#好大"])
[['fire', 'at', 'damsquare'], ['天津爆炸', '天津', '津爆', '爆炸', '好大']]
"""

import html
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from ..compiled import compiled
from ..hashing import hash_span, join

WORD, MENTION, HASHTAG, LINK = range(4)
"""Kinds of token. A link is a token but not a term."""

OTHER, SPACE, DIGIT, LETTER, IDEOGRAPH, UNSPACED_LETTER = range(6)
"""Classes of character. Words are made of `DIGIT` and above."""

CLASS_PATTERNS = {
    SPACE: r"\s+",
    DIGIT: r"[\p{N}_]+",
    LETTER: r"[[\p{L}\p{M}]--[\p{Variation_Selector}\p{Me}]]+",
    IDEOGRAPH: r"[[\p{Han}\p{Hiragana}\p{Katakana}ー]&&\p{L}]+",
    UNSPACED_LETTER: r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}]]+",
}
CLASSIFIED_CODE_POINTS = 0x34000  # no letter lies beyond the ideographic planes
IDEOGRAPHS_PER_TERM = 2
UNSPACED_LETTERS_PER_TERM = 4
STEM_LETTERS = 5
MAX_TOPIC_LENGTH = 40
MAX_TERMS_PER_POST = 96

TOKEN = np.dtype([("start", "i8"), ("end", "i8"), ("kind", "u1")])
TERM = np.dtype(
    [
        ("hash", "u8"),
        ("stem", "u4"),  # a hash of how it begins
        ("kind", "u1"),
        ("counted", "?"),
        ("site_uses", "u2"),  # 0 unless the post lies at the term's site
        ("site_age", "f4"),  # in posts of the region
        ("old_site_uses", "u2"),  # those of earlier occasions
        ("uses", "f4"),
        ("recent_uses", "f4"),
        ("burst_km", "f4"),
    ]
)
"""A term of one post. Later stages fill in all but its hash, stem and kind."""

_HASH, _AT, _NEWLINE = map(ord, "#@\n")
_LINK_STARTS = tuple(np.array([ord(c) for c in start]) for start in ("http://", "https://", "www."))


class Tokens(NamedTuple):
    """Many texts as one array of code points; text i owns `tokens[bounds[i]:bounds[i + 1]]`."""

    code_points: np.ndarray
    classes: np.ndarray
    tokens: np.ndarray
    bounds: np.ndarray


def fold(text: str) -> str:
    """One spelling for what reads the same: entities, full-width and styled letters, and case."""
    return unicodedata.normalize("NFKC", html.unescape(text)).casefold()


def tokenise(texts: Sequence[str]) -> Tokens:
    code_points, text_bounds = join([fold(text) for text in texts])
    classes = character_classes().take(code_points, mode="clip")
    return Tokens(code_points, classes, *_scan(code_points, classes, text_bounds))


def extract_terms(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Each text's distinct terms as `TERM` rows, and the bounds between the texts."""
    terms, _, bounds = _extract(*tokens)
    return terms, bounds


def spell_terms(texts: Sequence[str]) -> list[list[str]]:
    """The terms of `extract_terms`, in the same order, as strings."""
    tokens = tokenise(texts)
    _, spans, bounds = _extract(*tokens)
    joined = tokens.code_points.tobytes().decode("utf-32-le", "surrogatepass")
    spelt = [joined[start:end] for start, end in zip(*spans.T.tolist(), strict=True)]
    return [spelt[first:last] for first, last in pairwise(bounds.tolist())]


@cache
def character_classes() -> np.ndarray:
    characters = np.arange(CLASSIFIED_CODE_POINTS, dtype="<u4").tobytes().decode("utf-32-le", "replace")
    classes = np.zeros(CLASSIFIED_CODE_POINTS + 1, np.uint8)
    for kind, pattern in CLASS_PATTERNS.items():
        for run in regex.finditer(pattern, characters, regex.VERSION1):
            classes[run.start() : run.end()] = kind
    return classes


@compiled
def run_end(classes: np.ndarray, start: int, limit: int) -> int:
    """The end of the word, or of the run of one unspaced script, that begins at `start`."""
    script = max(classes[start], LETTER)
    end = start + 1
    while end < limit and classes[end] >= DIGIT and max(classes[end], LETTER) == script:
        end += 1
    return end


@compiled
def _starts_link(code_points: np.ndarray, at: int, limit: int) -> bool:
    for prefix in _LINK_STARTS:
        matched = 0
        while matched < min(len(prefix), limit - at) and code_points[at + matched] == prefix[matched]:
            matched += 1
        if matched == len(prefix):
            return True
    return False


@compiled
def _topic_end(code_points: np.ndarray, classes: np.ndarray, start: int, limit: int) -> int:
    """Where the closing sign of a `#topic#` stands, or 0 for an ordinary hashtag."""
    unspaced = False
    for at in range(start, min(limit, start + MAX_TOPIC_LENGTH + 1)):
        if code_points[at] == _NEWLINE:
            break
        if code_points[at] == _HASH:
            before_unspaced = at + 1 < limit and classes[at + 1] >= IDEOGRAPH
            closes = at > start and classes[at - 1] != SPACE and (unspaced or before_unspaced)
            return at if closes else 0
        unspaced |= classes[at] >= IDEOGRAPH
    return 0


@compiled
def _scan(code_points: np.ndarray, classes: np.ndarray, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tokens = np.empty(len(code_points), TOKEN)
    bounds = np.zeros(len(texts), np.int64)
    count = 0
    for text in range(len(texts) - 1):
        at, limit = texts[text], texts[text + 1]
        while at < limit:
            sign, start, end, kind, closing = code_points[at], at, at, WORD, 0
            if classes[at] == LETTER and _starts_link(code_points, at, limit):
                kind = LINK
                while end < limit and classes[end] != SPACE and classes[end] < IDEOGRAPH:
                    end += 1
            elif classes[at] >= DIGIT:
                end = run_end(classes, at, limit)
            elif sign == _HASH or sign == _AT:  # noqa: SIM109
                start = end = at + 1
                kind = HASHTAG if sign == _HASH else MENTION
                closing = _topic_end(code_points, classes, start, limit) if kind == HASHTAG else 0
                while end < limit and (end < closing or classes[end] >= DIGIT):
                    end += 1
            if end > start:
                token = tokens[count]
                token["start"], token["end"], token["kind"] = start, end, kind
                count += 1
            at = max(at + 1, end, closing + 1)
        bounds[text + 1] = count
    return tokens[:count], bounds


@compiled
def _extract(
    code_points: np.ndarray, classes: np.ndarray, tokens: np.ndarray, texts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room = min(len(tokens) + np.count_nonzero(classes >= IDEOGRAPH), MAX_TERMS_PER_POST * len(texts))
    terms, spans = np.zeros(room, TERM), np.empty((room, 2), np.int64)
    bounds = np.zeros(len(texts), np.int64)
    count = 0
    for text in range(len(texts) - 1):
        first = count
        for token in tokens[texts[text] : texts[text + 1]]:
            start, end, kind = token["start"], token["end"], token["kind"]
            if kind == LINK or end - start < 2 or classes[start:end].max() < LETTER:
                continue
            if kind != WORD or classes[start] < IDEOGRAPH:
                count = _add(code_points, start, end, kind, terms, spans, first, count)
            at = start
            while kind != MENTION and at < end:
                stop = run_end(classes, at, end)
                if classes[at] >= IDEOGRAPH and stop - at >= 2:
                    length = IDEOGRAPHS_PER_TERM if classes[at] == IDEOGRAPH else UNSPACED_LETTERS_PER_TERM
                    length = min(length, stop - at)
                    for gram in range(at, stop - length + 1):
                        count = _add(code_points, gram, gram + length, WORD, terms, spans, first, count)
                at = stop
        bounds[text + 1] = count
    return terms[:count], spans[:count], bounds


@compiled
def _add(
    code_points: np.ndarray,
    start: int,
    end: int,
    kind: int,
    terms: np.ndarray,
    spans: np.ndarray,
    first: int,
    count: int,
) -> int:
    """Append a term unless the text has it already, and return the new number of terms."""
    term_hash = hash_span(code_points, start, end)
    for known in range(first, count):
        if terms[known]["hash"] == term_hash:
            terms[known]["kind"] = max(terms[known]["kind"], kind)
            return count
    if count - first == MAX_TERMS_PER_POST:
        return count
    terms[count]["hash"], terms[count]["kind"] = term_hash, kind
    terms[count]["stem"] = hash_span(code_points, start, min(end, start + STEM_LETTERS))
    spans[count, 0], spans[count, 1] = start, end
    return count + 1
