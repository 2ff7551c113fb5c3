"""The fitted part of the detector: what each sign adds to the log-odds that two posts witness one event.

`benchmarks/fit_weights.py` fits them by logistic regression. None depends on a language or a place.
"""

from typing import NamedTuple


class Signs(NamedTuple):
    """A number for each sign of a pair of posts: its value, or its weight. `pairs.py` measures them."""

    bias: float
    distance: float  # log(1 + metres / 50)
    distance_without_term: float  # the same, fading out as the shared term gets rarer
    same_point: float  # within 5 m: one device, or a check-in
    gap: float  # log(1 + half hours between them)
    rarity: float  # of the rarest shared term, in nats above a common one
    tag_rarity: float  # the same, for hashtags and mentions
    same_words: float  # share of terms in common, above the usual
    event_meaning: float  # similarity to the nearest kind of event, summed over both
    everyday_meaning: float  # the same, to everyday talk
    semantic_weight: float  # log of equation 8: how unusual their topics are in the district
    hashtags: float  # how many of the two have one
    links: float  # how many have a link or a photo
    newcomers: float  # how many are their author's first from the spot
    residents: float  # how many authors were here on earlier days
    activity: float  # log(1 + the busier author's posts a day)
    spot_excess: float  # log(recent / usual authors) at the spot
    area_excess: float  # the same, in the smallest cell that spans both posts
    spot_crowd: float  # log(1 + usual authors) at the spot
    district_crowd: float  # the same, in the district


WEIGHTS = Signs(
    bias=-1.91,
    distance=-0.89,
    distance_without_term=-1.16,
    same_point=-1.29,
    gap=-0.21,
    rarity=0.39,
    tag_rarity=0.12,
    same_words=-2.58,
    event_meaning=3.97,
    everyday_meaning=-2.27,
    semantic_weight=0.07,
    hashtags=0.82,
    links=0.58,
    newcomers=-0.88,
    residents=-1.01,
    activity=-0.68,
    spot_excess=1.2,
    area_excess=0.85,
    spot_crowd=-0.48,
    district_crowd=-0.34,
)
