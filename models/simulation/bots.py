"""Accounts that post from a template: weather stations, job boards, pager feeds and advertisers."""

from dataclasses import dataclass

import numpy as np

from . import rhythm, talk
from .draws import Ints, Rng, Weighted, append_to_some, texts, zipf_weights
from .names import coin, hashtag
from .phrases import Phrases
from .world import Drafts, World

MIN_ACCOUNTS, MAX_ACCOUNTS = 2, 50_000
ACCOUNT_FLAT_RANKS = 5
NUMBERS = texts(map(str, range(10, 80)))


@dataclass(frozen=True)
class BotKind:
    phrases: Phrases
    when: rhythm.Rhythm
    posts_per_account_day: float
    link_share: float = 0.0
    brand_tag_share: float = 0.0
    default_point_share: float = 0.0
    roams: bool = False
    """Posts from the address that it names, not from its own."""


WEATHER = BotKind(talk.WEATHER_REPORTS, rhythm.CONSTANT, 48)
JOBS = BotKind(talk.VACANCIES, rhythm.WORK, 40, link_share=1, brand_tag_share=0.5, default_point_share=0.4)
PAGERS = BotKind(talk.PAGER_CALLS, rhythm.CONSTANT, 100, link_share=0.6, roams=True)
ADVERTISERS = BotKind(talk.ADVERTS, rhythm.DAYTIME, 6, link_share=0.8, brand_tag_share=0.6)


class Bots:
    def __init__(self, rng: Rng, world: World, kind: BotKind, posts_per_day: float) -> None:
        self._world, self._kind = world, kind
        count = int(np.clip(posts_per_day / kind.posts_per_account_day, MIN_ACCOUNTS, MAX_ACCOUNTS))
        self._accounts = world.people.open_accounts(count)
        self._activity = Weighted(zipf_weights(count, max(ACCOUNT_FLAT_RANKS, count / ACCOUNT_FLAT_RANKS)))
        self._brands = coin(rng, count)
        self._tags = texts(map(hashtag, self._brands))
        self._streets = Weighted(world.layout.streets.popularity).draw(rng, count)
        self._points = world.layout.along(rng, self._streets)
        self._points[rng.random(count) < kind.default_point_share] = world.layout.default_point
        self.rates = world.clock.activity(kind.when, world.clock.slots_s)

    def write(self, rng: Rng, times_s: Ints) -> Drafts:
        kind, layout, count = self._kind, self._world.layout, len(times_s)
        bots = self._activity.draw(rng, count)
        streets = rng.integers(len(layout.streets), size=count) if kind.roams else self._streets[bots]
        points = layout.along(rng, streets) if kind.roams else self._points[bots]
        lines = kind.phrases.draw(
            rng,
            count,
            street=layout.streets.names[streets],
            area=layout.streets.neighbourhoods[streets],
            brand=self._brands[bots],
            number=rng.choice(NUMBERS, count),
        )
        append_to_some(rng, lines, kind.brand_tag_share, lambda rows: self._tags[bots[rows]])
        append_to_some(rng, lines, kind.link_share, lambda rows: self._world.vocabulary.links(rng, len(rows)))
        return Drafts.untagged(times_s, points, self._accounts[bots], lines)
