"""What a round needs to know of its posts' terms: which are keywords, and which tags are telling.

The paper takes entities and noun phrases from an English tagger. In any language, the nearest thing that
needs no word list is: hashtags, mentions, and the words that are not common in the region.
"""

from collections import Counter
from collections.abc import Set
from functools import cached_property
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


class WindowTerms:
    """A term is judged as the region knew it at its first use here: no event makes its own terms common."""

    def __init__(self, window: Batch, excluded: Set[str]) -> None:
        self._window, self._excluded = window, excluded
        self._owners = np.repeat(np.arange(len(window)), window.posts["term_count"])
        _, self._firsts, self._rows = np.unique(window.terms["hash"], return_index=True, return_inverse=True)
        uses = window.terms["uses"][self._firsts]
        region_posts = window.posts["region_posts"][self._owners[self._firsts]]
        self._common = ((uses >= MIN_COMMON_USES) & (uses >= COMMON_SHARE * region_posts))[self._rows]
        self._is_tag = window.terms["kind"] != WORD
        self._originals = window.originals()
        self._spelt = list(chain.from_iterable(spell_terms([post.text for post in self._originals])))

    @cached_property
    def has_tags(self) -> list[bool]:
        return (np.bincount(self._owners[self._is_tag], minlength=len(self._window)) > 0).tolist()

    @cached_property
    def telling_tags(self) -> list[set[str]]:
        """Each post's tags that recur, and are neither listed, common, nor a name of where it was sent."""
        uses = np.flatnonzero(self._is_tag & ~self._common).tolist()
        counts = Counter(self._spelt[use] for use in uses)
        tags: list[set[str]] = [set() for _ in self._originals]
        for use, owner in zip(uses, self._owners[uses].tolist(), strict=True):
            tag, post = self._spelt[use], self._originals[owner]
            if counts[tag] > 1 and tag not in self._excluded and tag not in place_tags(post.lat, post.lon):
                tags[owner].add(tag)
        return tags

    def vectors(self, embedding: Embedding) -> PostVectors:
        words = embedding([as_word(self._spelt[use]) for use in self._firsts.tolist()])
        is_keyword = self._is_tag | ~self._common
        return PostVectors(
            average(words, self._rows[is_keyword], self._owners[is_keyword], len(self._window)),
            average(words, self._rows, self._owners, len(self._window)),
        )
