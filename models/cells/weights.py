"""The fitted part of the detector: what each sign adds to the log-odds that two posts witness one event.

`benchmarks/fit_weights.py` fits them by logistic regression. None depends on a language or a place.
"""

from typing import NamedTuple


class Signs(NamedTuple):
    """A number for each sign of a pair of posts: its value, or its weight. `pairs.py` measures them."""

    bias: float
    # Where and when.
    far: float  # log(1 + metres / 50), beyond about 300 m
    distance_without_term: float  # the same from 0 m, fading out as the shared term gets rarer
    same_point: float  # falls from 1 to 0 over 25 m: one device, or a check-in
    time_between: float  # log(1 + half hours)
    posts_between: float  # log(1 + thousands of the region's posts)
    # The terms that they share.
    rarity: float  # of the rarest, in nats above a common term
    arrival: float  # log(1 + the surprise that a rare one has just come into use here)
    tag_rarity: float  # of the rarest hashtag or mention, in nats above a common term
    stem_rarity: float  # the same, of two terms that only begin alike, above that of the rarest shared one
    fixture: float  # log(1 + a shared term's uses here on earlier occasions), at a venue
    copy: float  # mostly the same terms, from one spot, within minutes: one person's two accounts
    echo: float  # either repeats somebody else's post
    # What they say. Here and below, a sign of one post is summed over both.
    event_meaning: float  # similarity to the nearest kind of event, over the author's visit
    everyday_meaning: float  # the post's similarity to everyday talk
    same_category: float  # both are nearest to one kind of event
    semantic_weight: float  # log of equation 8: how unusual its topics are in the district
    wording: float  # how typical its terms are of posts made in company
    tags: float  # hashtags and mentions, over the author's visit
    replies: float  # the share of replies, over the author's visit
    # Who says it.
    newcomers: float  # it is its author's first from the spot
    residents: float  # its author was here on earlier days
    activity: float  # log(1 + its author's posts a day)
    # Their surroundings.
    spot_excess: float  # log(recent / usual authors) at the spot
    district_crowd: float  # log(1 + usual authors) in the district
    short_history: float  # how much of the region's stream is recent


WEIGHTS = Signs(
    bias=1.76,
    far=-1.57,
    distance_without_term=-1.66,
    same_point=-1.18,
    time_between=-0.11,
    posts_between=-0.65,
    rarity=0.2,
    arrival=0.16,
    tag_rarity=0.19,
    stem_rarity=0.79,
    fixture=-0.12,
    copy=-3.76,
    echo=-2.62,
    event_meaning=2.57,
    everyday_meaning=-3.29,
    same_category=0.81,
    semantic_weight=-0.14,
    wording=0.26,
    tags=0.5,
    replies=-0.61,
    newcomers=-0.73,
    residents=-1.41,
    activity=-0.59,
    spot_excess=1.68,
    district_crowd=-0.82,
    short_history=-1.67,
)
