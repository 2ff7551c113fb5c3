"""People's posts that belong to no event, though many look as if they did."""

from typing import Protocol

import numpy as np

from . import rhythm, talk
from .draws import Floats, Ints, Rng, Texts, Weighted, append_to_some, log_uniform, texts
from .layout import Places
from .names import coin, fancy_names, hashtag
from .phrases import Phrases
from .population import gps_error
from .world import Drafts, World

BABBLE_WORDS = 12
# Words that follow a sentence, so that two uses of one template are seldom the same text.
ASIDE_WORDS = 4
ASIDE_SHARE = 0.8
OPENER_SHARE = 0.2
CLOSER_SHARE = 0.35
# Shares of everyday posts.
SENTENCE_SHARE = 0.45
LOCAL_SHARE = 0.07

# Shares of visits.
CHECK_IN_SHARE = 0.4
PINNED_SHARE = 0.6
PLACE_TAG_SHARE = 0.2

THREAD_MEAN_POSTS = 3
REPLY_DELAY_S = (20, 1200)
REPLY_WORDS = 9
FRIENDS_PER_PERSON = 3
NEIGHBOUR_FRIEND_SHARE = 0.4
SUBJECT_SHARE = 0.4

POSTS_PER_CROSS_POSTER_DAY = 12
ACCOUNTS_PER_CROSS_POSTER = 4
CROSS_POST_DELAY_S = (1, 240)
CROSS_POST_EDIT_SHARE = 0.4

BURSTS_PER_DAY = 4
BURST_DECAY_S = (900, 5400)
BURST_STRENGTH = (1, 8)
BURST_TAG_SHARE = 0.45
# Talk of the last story never quite stops.
BURST_FLOOR = 0.02


class Source(Protocol):
    """One kind of post."""

    rates: Floats
    """Relative number of posts in each of the clock's slots."""

    def write(self, rng: Rng, times_s: Ints) -> Drafts:
        """One post for each time. A post that follows another may move to later than its own."""
        ...


def in_own_words(rng: Rng, world: World, lines: Texts, authors: Ints, aside_share: float) -> Texts:
    opened = rng.random(len(lines)) < OPENER_SHARE
    lines = np.where(opened, talk.OPENERS.draw(rng, len(lines)) + " " + lines, lines)
    append_to_some(rng, lines, CLOSER_SHARE, lambda rows: "- " + talk.CLOSERS.draw(rng, len(rows)))
    append_to_some(rng, lines, aside_share, lambda rows: world.vocabulary.babble(rng, len(rows), ASIDE_WORDS))
    return world.vocabulary.personalise(rng, lines, authors)


class Everyday:
    """Daily life at home, at work and in the street, now and then with a local name in it."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.rates = world.clock.activity(rhythm.WAKING, world.clock.slots_s)

    def write(self, rng: Rng, times_s: Ints) -> Drafts:
        world, streets = self._world, self._world.layout.streets
        authors = world.people.draw(rng, len(times_s))
        points, on = world.people.locate(rng, authors, times_s)
        local, plain, rest = rng.multinomial(len(times_s), [LOCAL_SHARE, SENTENCE_SHARE, 0])
        names = {"street": streets.names[on[:local]], "area": streets.neighbourhoods[on[:local]]}
        said = np.concatenate([talk.LOCAL.draw(rng, local, **names), talk.EVERYDAY.draw(rng, plain)])
        said = in_own_words(rng, world, said, authors[: len(said)], ASIDE_SHARE)
        babble = world.vocabulary.babble(rng, rest, BABBLE_WORDS)
        babble = world.vocabulary.personalise(rng, babble, authors[len(said) :])
        return Drafts.untagged(times_s, points, authors, np.concatenate([said, babble]))


class Visits:
    """Ordinary custom at venues or stations: the place's name, from its exact point, all day long."""

    def __init__(self, world: World, places: Places, opening: rhythm.Rhythm, phrases: Phrases) -> None:
        self._world, self._places, self._phrases = world, places, phrases
        self._popularity = Weighted(places.popularity)
        self.rates = world.clock.activity(opening, world.clock.slots_s)

    def write(self, rng: Rng, times_s: Ints) -> Drafts:
        world, places, count = self._world, self._places, len(times_s)
        authors, at = world.people.draw(rng, count), self._popularity.draw(rng, count)
        names = places.names[at]
        lines = in_own_words(rng, world, self._phrases.draw(rng, count, place=names), authors, ASIDE_SHARE)
        append_to_some(rng, lines, PLACE_TAG_SHARE, lambda rows: places.tags(at[rows]))

        by_app = rng.random(count) < CHECK_IN_SHARE
        lines[by_app] = check_ins(rng, world, names[by_app], places.neighbourhoods[at[by_app]])
        pinned = by_app | (rng.random(count) < PINNED_SHARE)
        points = places.points[at] + gps_error(rng, count) * ~pinned
        return Drafts(times_s, points, authors, lines, np.where(pinned, names, np.full(count, None)))


def check_ins(rng: Rng, world: World, names: Texts, areas: Texts) -> Texts:
    lines = talk.CHECK_INS.draw(rng, len(names), place=names, area=areas)
    return lines + " " + world.vocabulary.links(rng, len(names))


class Threads:
    """Two friends, often neighbours, who answer each other and repeat each other's words."""

    def __init__(self, rng: Rng, world: World) -> None:
        self._world = world
        people = world.people
        by_street = np.argsort(people.home_streets, kind="stable")
        self._neighbours = np.empty_like(by_street)
        self._neighbours[by_street] = np.roll(by_street, 1)
        self._friend_steps = rng.integers(1, people.size, FRIENDS_PER_PERSON)
        self.rates = world.clock.activity(rhythm.WAKING, world.clock.slots_s)

    def write(self, rng: Rng, times_s: Ints) -> Drafts:
        world, people, count = self._world, self._world.people, len(times_s)
        first, turn = _runs(rng.geometric(1 / THREAD_MEAN_POSTS, count))
        times_s = _follow(rng, world, times_s, first, REPLY_DELAY_S)
        starters = people.draw(rng, count)
        far_friends = (starters + rng.choice(self._friend_steps, count)) % people.size
        is_near = rng.random(count) < NEIGHBOUR_FRIEND_SHARE
        friends = np.where(is_near, self._neighbours[starters], far_friends)
        authors = np.where(turn % 2, friends[first], starters[first])
        addressed = np.where(turn % 2, starters[first], friends[first])

        lines = "@" + people.handles(addressed) + " " + talk.REPLIES.draw(rng, count)
        lines = lines + " " + world.vocabulary.babble(rng, count, REPLY_WORDS)
        subjects = world.vocabulary.words(rng, count)[first]
        append_to_some(rng, lines, SUBJECT_SHARE, lambda rows: subjects[rows])
        return Drafts.untagged(times_s, people.locate(rng, authors, times_s)[0], authors, lines)


class CrossPosts:
    """One person who sends nearly the same text from several accounts."""

    def __init__(self, rng: Rng, world: World, posts_per_day: float) -> None:
        self._world = world
        count = int(np.clip(posts_per_day / POSTS_PER_CROSS_POSTER_DAY, 1, world.people.size))
        self._owners = rng.integers(world.people.size, size=count)
        self._accounts = world.people.open_accounts(count * ACCOUNTS_PER_CROSS_POSTER).reshape(count, -1)
        self.rates = world.clock.activity(rhythm.WAKING, world.clock.slots_s)

    def write(self, rng: Rng, times_s: Ints) -> Drafts:
        world, vocabulary, count = self._world, self._world.vocabulary, len(times_s)
        first, copy = _runs(rng.integers(2, ACCOUNTS_PER_CROSS_POSTER + 1, count))
        who = rng.integers(len(self._owners), size=count)[first]
        points = world.people.locate(rng, self._owners[who], times_s)[0][first]
        lines = vocabulary.personalise(rng, vocabulary.babble(rng, count, BABBLE_WORDS), self._owners[who])
        lines = lines[first]
        for edit in (vocabulary.words, vocabulary.links):
            append_to_some(rng, lines, CROSS_POST_EDIT_SHARE, lambda rows, edit=edit: edit(rng, len(rows)))
        times_s = _follow(rng, world, times_s, first, CROSS_POST_DELAY_S)
        return Drafts.untagged(times_s, points, self._accounts[who, copy], lines)


class Chatter:
    """Bursts about something that is not happening here, from all over the city at once."""

    def __init__(
        self, rng: Rng, world: World, when: rhythm.Rhythm, stories: tuple[Phrases, ...], *, far_away: bool
    ) -> None:
        self._world, self._stories = world, stories
        clock = world.clock
        count = 1 + round(BURSTS_PER_DAY * world.city.days)
        self._starts_s = clock.quantiles(clock.activity(when, clock.slots_s), np.sort(rng.random(count)))
        # One story is already fading when the stream begins.
        self._starts_s[0] = -BURST_DECAY_S[1]
        self._story_of = np.resize(rng.permutation(len(stories)), count)
        self._names = coin(rng, count) if far_away else fancy_names(rng, count)
        self._tags = texts(map(hashtag, self._names))

        bursts = self._burst_at(clock.slots_s)
        age = (clock.slots_s - self._starts_s[bursts]) / log_uniform(rng, BURST_DECAY_S, count)[bursts]
        interest = log_uniform(rng, BURST_STRENGTH, count)[bursts] * np.exp(-age) + BURST_FLOOR
        self.rates = interest * clock.activity(rhythm.WAKING, clock.slots_s)

    def write(self, rng: Rng, times_s: Ints) -> Drafts:
        world, bursts = self._world, self._burst_at(times_s)
        authors = world.people.draw(rng, len(times_s))
        lines = np.empty(len(times_s), dtype=object)
        for index, story in enumerate(self._stories):
            rows = np.flatnonzero(self._story_of[bursts] == index)
            lines[rows] = story.draw(rng, len(rows), name=self._names[bursts[rows]])
        lines = in_own_words(rng, world, lines, authors, ASIDE_SHARE)
        append_to_some(rng, lines, BURST_TAG_SHARE, lambda rows: self._tags[bursts[rows]])
        return Drafts.untagged(times_s, world.people.locate(rng, authors, times_s)[0], authors, lines)

    def _burst_at(self, times_s: Ints | Floats) -> Ints:
        return np.searchsorted(self._starts_s, times_s, side="right") - 1


def _runs(lengths: Ints) -> tuple[Ints, Ints]:
    """Cuts `len(lengths)` rows into runs: for each row, its run's first row and its place in the run."""
    rows = np.arange(len(lengths))
    firsts = np.cumsum(lengths) - lengths
    first = firsts[np.searchsorted(firsts, rows, side="right") - 1]
    return first, rows - first


def _follow(rng: Rng, world: World, times_s: Ints, first: Ints, delay_s: tuple[float, float]) -> Ints:
    """Moves each post of a run to shortly after the one before it."""
    waited_s = np.cumsum(log_uniform(rng, delay_s, len(first))).astype(np.int64)
    moved_s = times_s[first] + waited_s - waited_s[first]
    # Clipping would heap posts on the last second, so those that overrun keep their own times.
    return np.where(moved_s < world.clock.span_s, moved_s, times_s)
