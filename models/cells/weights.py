"""The fitted part of the detector: what each sign adds to the log-odds that two posts witness one event.

`benchmarks/fit_weights.py` fits them by logistic regression. None depends on a language or a place.
"""

from typing import NamedTuple


class Signs(NamedTuple):
    """A number for each sign of a pair of posts: its value, or its weight. `pairs.py` measures them."""

    bias: float
    distance: float
    gap: float
    rarity: float
    hashtag_rarity: float
    term_authors: float
    similarity: float
    same_words: float
    event_meaning: float
    everyday_meaning: float
    hashtags: float
    links: float
    replies: float
    residents: float
    activity: float
    spot_excess: float
    area_excess: float
    spot_crowd: float
    district_crowd: float


WEIGHTS = Signs(
    bias=-2.5,
    distance=-1.15,
    gap=-0.3,
    rarity=0.6,
    hashtag_rarity=0.12,
    term_authors=0.2,
    similarity=0.1,
    same_words=-4.5,
    event_meaning=4.0,
    everyday_meaning=-2.6,
    hashtags=0.7,
    links=0.3,
    replies=-0.4,
    residents=-1.1,
    activity=-0.65,
    spot_excess=1.5,
    area_excess=0.8,
    spot_crowd=-0.3,
    district_crowd=-0.45,
)
