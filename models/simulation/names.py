"""Invented words and names."""

import re
from itertools import product

import numpy as np

from .draws import Ints, Rng, Texts, texts

SYLLABLES = texts(map("".join, product([*"bdfghklmnpstv", "br", "tr", "pl"], "aeiou", "lmnr")))
# Coprime with the number of syllables. It keeps neighbouring ranks from sharing a first syllable.
SYLLABLE_STRIDE = 77

PLACE_STEMS = """
    Alder Ash Barley Beech Birch Bracken Bramble Brook Chalk Clay Clover Cress Crow Deer Elder Elm Fallow
    Fern Flax Flint Gorse Hart Haw Heath Hop Kiln Lark Lime Marl Marsh Mill Moss Nettle Oak Oat Otter Peat
    Quarry Reed Rook Rush Rye Sedge Slate Sloe Stone Teasel Thorn Wheat Yew
"""
PLACE_ENDINGS = """
    bank bourne bridge bury combe cote croft dale den field fold ford gate haven holme hurst mead mere moor
    ridge side stead wick worth
"""
ADJECTIVES = """
    Amber Brass Bronze Cobalt Copper Coral Crimson Crooked Distant Dusty Electric Emerald Floating Frosted
    Gilded Glass Golden Hidden Hollow Humble Indigo Iron Ivory Jolly Lazy Lucky Lunar Marble Mellow Midnight
    Neon Nimble Painted Paper Polar Purple Quiet Restless Rusty Saffron Salty Secret Silver Sleepy Solar Tin
    Twisted Velvet Wandering Wooden
"""
NOUNS = """
    Acorn Anchor Anvil Arrow Badger Barrel Beacon Bell Bobbin Candle Comet Compass Crane Crown Drum Falcon
    Feather Fiddle Garden Harbour Harp Heron Kettle Kite Ladder Lantern Magpie Meadow Mirror Moth Orchard
    Owl Oyster Pebble Pepper Pigeon Prism Quill Ribbon Saddle Spindle Spoon Swan Thimble Tiger Tulip Turtle
    Walnut Wheel Whistle
"""


def spell(ranks: Ints) -> Texts:
    """A pronounceable word of two or more syllables for each rank, and a different one for each."""
    base = len(SYLLABLES)
    digit = ranks % base * SYLLABLE_STRIDE % base
    words, rest = SYLLABLES[digit], ranks // base
    rows = np.arange(len(ranks))
    while len(rows):
        digit = (digit + rest + 1) * SYLLABLE_STRIDE % base
        words[rows] += SYLLABLES[digit]
        longer = rest >= base
        rows, digit, rest = rows[longer], digit[longer], rest[longer] // base - 1
    return words


def coin(rng: Rng, count: int) -> Texts:
    """Capitalised words for brands and far places."""
    return texts(word.title() + "ia" for word in spell(rng.integers(len(SYLLABLES) ** 2, size=count)))


def place_names(rng: Rng) -> Texts:
    """Every name like "Teaselwick", in random order."""
    return rng.permutation(texts(map("".join, product(PLACE_STEMS.split(), PLACE_ENDINGS.split()))))


def fancy_names(rng: Rng, count: int) -> Texts:
    """Names like "Copper Heron", which repeat only once all are taken."""
    pairs = texts(map(" ".join, product(ADJECTIVES.split(), NOUNS.split())))
    return np.resize(rng.permutation(pairs), count)


def hashtag(name: str) -> str:
    return "#" + re.sub(r"\W", "", name).lower()
