"""What a round needs to know of its posts' terms: which are keywords, and which tags are telling.

The paper takes entities and noun phrases from an English tagger. In any language, the nearest thing that
needs no word list is: hashtags, mentions, and the words that are not common in the region.
"""

from collections.abc import Callable, Set
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..batch import Batch
from ..text.terms import WORD, spell_terms
from .embedding import Embedding, as_word, average
from .places import place_tags

COMMON_SHARE = 0.01
MIN_COMMON_USES = 5
"""A term is common if it had this many uses, and was in that share of the region's posts."""


class PostVectors(NamedTuple):
    """Zero for a post that has no such term."""

    keywords: np.ndarray
    texts: np.ndarray


class TermCache:
    """Some value for each term of the latest round. The next has mostly the same posts."""

    def __init__(self) -> None:
        self._hashes, self._values = np.empty(0, np.uint64), np.empty(0)

    def __call__(self, hashes: np.ndarray, make: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`hashes` are distinct and sorted, and `make` gives the values of those at some indices."""
        is_known = np.isin(hashes, self._hashes, assume_unique=True)
        made = make(np.flatnonzero(~is_known))
        values = np.empty((len(hashes), *made.shape[1:]), made.dtype)
        values[~is_known] = made
        if is_known.any():
            values[is_known] = self._values[np.searchsorted(self._hashes, hashes[is_known])]
        self._hashes, self._values = hashes, values
        return values


class Lexicon:
    """What one round leaves for the next, to save time. It changes no result."""

    def __init__(self) -> None:
        self.spellings = TermCache()
        self.vectors = lru_cache(maxsize=1)(lambda _embedding: TermCache())


class WindowTerms:
    """A term is judged as the region knew it at its first use here: no event makes its own terms common."""

    def __init__(self, window: Batch, excluded: Set[str], lexicon: Lexicon) -> None:
        self._window, self._excluded, self._lexicon = window, excluded, lexicon
        self._owners = np.repeat(np.arange(len(window)), window.posts["term_count"])
        self._hashes, self._firsts, self._rows = np.unique(
            window.terms["hash"], return_index=True, return_inverse=True
        )
        uses = window.terms["uses"][self._firsts]
        region_posts = window.posts["region_posts"][self._owners[self._firsts]]
        self._common = ((uses >= MIN_COMMON_USES) & (uses >= COMMON_SHARE * region_posts))[self._rows]
        self._is_tag = window.terms["kind"] != WORD
        self._spelt = lexicon.spellings(self._hashes, self._spell)

    @cached_property
    def has_tags(self) -> np.ndarray:
        return np.bincount(self._owners[self._is_tag], minlength=len(self._window)) > 0

    @cached_property
    def telling_tags(self) -> list[set[str]]:
        """Each post's tags that recur, and are neither listed, common, nor a name of where it was sent."""
        uses = np.flatnonzero(self._is_tag & ~self._common)
        uses = uses[np.bincount(self._rows[uses])[self._rows[uses]] > 1]
        owners = self._owners[uses]
        tags: list[set[str]] = [set() for _ in range(len(self._window))]
        for tag, owner, post in zip(
            self._spelt[self._rows[uses]], owners.tolist(), self._window.take(owners).originals(), strict=True
        ):
            if tag not in self._excluded and tag not in place_tags(post.lat, post.lon):
                tags[owner].add(tag)
        return tags

    def vectors(self, embedding: Embedding) -> PostVectors:
        words = self._lexicon.vectors(embedding)(
            self._hashes, lambda rows: embedding(list(map(as_word, self._spelt[rows])))
        )
        is_keyword = self._is_tag | ~self._common
        return PostVectors(
            average(words, self._rows[is_keyword], self._owners[is_keyword], len(self._window)),
            average(words, self._rows, self._owners, len(self._window)),
        )

    def _spell(self, rows: np.ndarray) -> np.ndarray:
        """From only the posts that first use these terms."""
        uses = self._firsts[rows]
        posts, among = np.unique(self._owners[uses], return_inverse=True)
        batch = self._window.take(posts)
        spelt = np.array(
            list(chain.from_iterable(spell_terms([post.text for post in batch.originals()]))), object
        )
        return spelt[batch.term_bounds()[among] + uses - self._window.term_bounds()[posts[among]]]
