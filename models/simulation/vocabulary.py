"""Words, hashtags, mentions and links, each with a Zipf tail that never runs out."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from .draws import (
    Ints,
    Rng,
    Texts,
    Weighted,
    append_to_some,
    log_uniform,
    scramble,
    texts,
    zipf_ranks,
    zipf_weights,
)
from .names import spell

# Roughly the commonest first.
HEAD_WORDS = """
    the I to a and you is in it of for my on that me this so at with be just have not but was we are all
    your like up what out now get no do it's I'm day one good can go love today if they when time know don't
    from about new got back how see too some there will going really more need still here he she our think
    want why been had people night off then an or as by who well lol right much make home work last great
    only can't would has them never over after tonight again come feel way even best happy first next yes oh
    thanks always should morning look did him her than very down week life little better thing tomorrow say
    bad please us ever year take someone something nice long because before into could man watch old sleep
    wait fun two school big getting any these made haha hope friend weekend sure where those thank other
    every though let around ready same already while another things days hate looking miss stop keep tell
    being soon most actually maybe everyone nothing many world house game food hour found thought away start
    give find yet pretty late early funny tired real person family phone car music coffee dinner lunch
    breakfast birthday party movie song book dog cat baby kids mum dad sister brother team class job money
    bed room door hair face head heart eyes hands shoes shirt picture video story news weather sun rain cold
    hot warm summer winter beautiful cute crazy weird amazing awesome perfect sad sorry busy free full half
    whole enough almost finally probably literally honestly seriously anyway together alone outside inside
    later yesterday minutes hours months years monday tuesday wednesday thursday friday saturday sunday
    afternoon evening walk run drive eat drink cook read write play talk call ask help try buy pay leave
    stay meet remember forget believe understand listen wish mean guess care win lose open close finish
    change move bring send wear laugh cry smile dance sing pizza cake chocolate tea beer wine water chicken
    cheese bread shop office gym park street road town city bus train bike ticket holiday trip beach garden
    kitchen window table exam lesson homework meeting email idea question answer problem reason plan place
    name word part end side line show season episode goal match club live light dark loud quiet power fire
    police traffic crowd wind stage
"""
HEAD_TAGS = """
    love tbt food friends fun happy summer music fitness travel selfie weekend nofilter coffee art photo
    family sunset fashion mood tired fail goals win random citylife foodie dogs cats football monday friday
"""
MENTION_ENDINGS = texts(["fm", "news", "shop", "club", "daily", "tv", "app", "hq"])

HEAD_WORD_SHARE = 0.55
HEAD_WORD_FLAT_RANKS = 4
TAIL_WORD_FLAT_RANKS, TAIL_WORD_EXPONENT = 900, 1.55
HEAD_TAG_SHARE = 0.15
TAIL_TAG_FLAT_RANKS, TAIL_TAG_EXPONENT = 300, 1.3
MENTION_FLAT_RANKS, MENTION_EXPONENT = 40, 1.25
# The ranks in the tail among which the rarer English words are hidden.
ENGLISH_RANKS = (100, 20_000)
PET_WORDS_PER_AUTHOR = 3
PET_WORD_RANKS = (1_000, 2_000_000)
LINK_BITS = 40
# Of the gamma distribution behind the length of a line: a smaller shape gives a wider spread.
LENGTH_SHAPE = 4

# Shares of the posts that people write themselves.
PET_WORD_SHARE = 0.15
TAG_SHARE = 0.16
SECOND_TAG_SHARE = 0.04
MENTION_SHARE = 0.25
LINK_SHARE = 0.15


class Vocabulary:
    """The language of one city.

    `english` holds the words that events are told in. They are mixed into the tail so that, as in a
    real stream, no word belongs to events alone.
    """

    def __init__(self, rng: Rng, english: Iterable[str]) -> None:
        self._head = texts(HEAD_WORDS.split())
        self._head_weights = Weighted(zipf_weights(len(self._head), HEAD_WORD_FLAT_RANKS))
        self._tags = "#" + texts(HEAD_TAGS.split())
        self._tag_weights = Weighted(zipf_weights(len(self._tags), HEAD_WORD_FLAT_RANKS))
        self._pet_key = int(rng.integers(2**32))

        rare = texts(sorted(set(english) - {word.lower() for word in self._head}))
        ranks = np.sort(log_uniform(rng, ENGLISH_RANKS, len(rare))).astype(np.int64) + np.arange(len(rare))
        self._near_tail = spell(np.arange(ENGLISH_RANKS[1] + len(rare)))
        self._near_tail[ranks] = rng.permutation(rare)

    def words(self, rng: Rng, count: int) -> Texts:
        words = np.empty(count, dtype=object)
        in_head = rng.random(count) < HEAD_WORD_SHARE
        heads = int(in_head.sum())
        words[in_head] = self._head[self._head_weights.draw(rng, heads)]
        words[~in_head] = self._tail(zipf_ranks(rng, count - heads, TAIL_WORD_FLAT_RANKS, TAIL_WORD_EXPONENT))
        return words

    def babble(self, rng: Rng, count: int, mean_words: float) -> Texts:
        """Lines of unrelated words, at least one in each."""
        lengths = 1 + rng.poisson(rng.gamma(LENGTH_SHAPE, (mean_words - 1) / LENGTH_SHAPE, count))
        words = self.words(rng, int(lengths.sum())).tolist()
        return texts(" ".join(words[a:b]) for a, b in pairwise([0, *np.cumsum(lengths).tolist()]))

    def hashtags(self, rng: Rng, count: int) -> Texts:
        tail = "#" + self._tail(zipf_ranks(rng, count, TAIL_TAG_FLAT_RANKS, TAIL_TAG_EXPONENT))
        head = self._tags[self._tag_weights.draw(rng, count)]
        return np.where(rng.random(count) < HEAD_TAG_SHARE, head, tail)

    def mentions(self, rng: Rng, count: int) -> Texts:
        ranks = zipf_ranks(rng, count, MENTION_FLAT_RANKS, MENTION_EXPONENT)
        return "@" + spell(ranks) + MENTION_ENDINGS[ranks % len(MENTION_ENDINGS)]

    def links(self, rng: Rng, count: int) -> Texts:
        codes = rng.integers(2**LINK_BITS, size=count).tolist()
        return texts(f"https://link.example/{code:010x}" for code in codes)

    def pet_words(self, rng: Rng, authors: Ints) -> Texts:
        """One of the few rare words that each author keeps coming back to."""
        which = authors * PET_WORDS_PER_AUTHOR + rng.integers(PET_WORDS_PER_AUTHOR, size=len(authors))
        low, high = PET_WORD_RANKS
        return self._tail(low + scramble(which, self._pet_key, 32).astype(np.int64) % (high - low))

    def personalise(self, rng: Rng, lines: Texts, authors: Ints) -> Texts:
        """Adds what people add to any post, whatever it is about."""
        lines = lines.copy()
        append_to_some(rng, lines, PET_WORD_SHARE, lambda rows: self.pet_words(rng, authors[rows]))
        append_to_some(rng, lines, MENTION_SHARE, lambda rows: self.mentions(rng, len(rows)))
        for share in (TAG_SHARE, SECOND_TAG_SHARE):
            append_to_some(rng, lines, share, lambda rows: self.hashtags(rng, len(rows)))
        append_to_some(rng, lines, LINK_SHARE, lambda rows: self.links(rng, len(rows)))
        return lines

    def _tail(self, ranks: Ints) -> Texts:
        far = ranks >= len(self._near_tail)
        words = self._near_tail[np.where(far, 0, ranks)]
        words[far] = spell(ranks[far])
        return words
