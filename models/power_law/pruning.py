"""Pruning: a candidate must be held together by a few hashtags and mentions, here called tags.

>>> top_tags(["#Fire at the docks @harbour", "smoke! #fire #lunch", "@Harbour is it a #fire?"])
['fire', 'harbour']
"""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ..checks import judged
from ..event import Check
from ..text.terms import WORD, extract_terms, fold, spell_terms, tokenise

TOP_TAGS = 5
MIN_TAGGED_SHARE = 0.5


class Pruned(NamedTuple):
    """Posts are given by their place in the candidate."""

    top: list[str]
    kept: list[int]
    tagged: list[int]
    """The kept posts that have a top tag."""

    def check(self) -> Check:
        share = len(self.tagged) / max(len(self.kept), 1)
        return judged(share >= MIN_TAGGED_SHARE, kept_posts=len(self.kept), tagged_share=share)


def prune(has_tags: Sequence[bool], telling: Sequence[Set[str]]) -> Pruned:
    """`telling` gives each post's tags that are not excluded.

    A post is removed if it has tags, but none that is telling and in another post too.
    """
    uses = Counter(chain.from_iterable(telling))
    shared = {tag for tag, count in uses.items() if count > 1}
    top = sorted(shared, key=lambda tag: (-uses[tag], tag))[:TOP_TAGS]
    kept = [i for i, tags in enumerate(telling) if not has_tags[i] or not shared.isdisjoint(tags)]
    return Pruned(top, kept, [i for i in kept if not telling[i].isdisjoint(top)])


def may_pass(has_tags: np.ndarray, is_telling: np.ndarray) -> bool:
    """False if `prune` is sure to fail: it keeps every post with no tags, and only telling ones can count."""
    telling, bare = np.count_nonzero(is_telling), np.count_nonzero(~has_tags)
    return telling >= max(MIN_TAGGED_SHARE * (telling + bare), 1)


def top_tags(texts: Sequence[str], excluded: Iterable[str] = ()) -> list[str]:
    """The five tags that most of these texts have, commonest first. A tag in only one text does not count."""
    tags, barred = tags_of(texts), as_tags(excluded)
    return prune([bool(each) for each in tags], [each - barred for each in tags]).top


def tags_of(texts: Sequence[str]) -> list[set[str]]:
    """Each text's hashtags and mentions, folded and without their sign."""
    terms, bounds = extract_terms(tokenise(texts))
    is_tag = (terms["kind"] != WORD).tolist()
    return [
        {term for term, tag in zip(spelt, is_tag[first:last], strict=True) if tag}
        for spelt, (first, last) in zip(spell_terms(texts), pairwise(bounds.tolist()), strict=True)
    ]


def as_tags(names: Iterable[str]) -> frozenset[str]:
    """The ways in which names are written as tags: `New York` as `newyork` or `new_york`."""
    folded = [fold(name).strip().strip("#@") for name in names]
    parts = [name.replace("-", " ").replace("'", "").replace(".", "").split() for name in folded]
    return frozenset(chain(folded, map("".join, parts), map("_".join, parts)))
