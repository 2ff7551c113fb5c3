"""Mixes the background and the known events into one stream, sorted by time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import bots, rhythm, talk
from .background import Chatter, CrossPosts, Everyday, Source, Threads, Visits
from .city import City
from .draws import Ints, Rng, scramble
from .layout import VENUE_KINDS, Layout
from .names import coin, fancy_names
from .photos import Library, Photographer
from .photos import Source as PhotoSource
from .population import Population
from .schedule import Plan, schedule
from .scripts import script_words
from .vocabulary import Vocabulary
from .witnesses import write_event
from .world import Drafts, World

Record = dict[str, Any]

CHUNK_POSTS = 50_000

# Shares of the posts that belong to no event.
EVERYDAY_SHARE = 0.50
THREAD_SHARE = 0.22
VENUE_SHARE = 0.09
STATION_SHARE = 0.025
NEWS_SHARE = 0.03
TELEVISION_SHARE = 0.04
CROSS_POST_SHARE = 0.015
BOT_SHARES = ((bots.WEATHER, 0.01), (bots.JOBS, 0.025), (bots.PAGERS, 0.015), (bots.ADVERTISERS, 0.03))


class Simulation:
    """A city's known `events`, and its `posts()`, which are the same on every call.

    Once the posts have been read, `photos` gives the file name under which they link to each photo.
    """

    def __init__(self, city: City, library: Library) -> None:
        self.city, self._library = city, library
        self.photos: dict[PhotoSource, str] = {}
        # The map, the people and the habits of a seed do not depend on which events happen.
        world_seed, event_seed, self._post_seed = np.random.SeedSequence(city.seed).spawn(3)
        rng = np.random.default_rng(world_seed)
        clock, layout = rhythm.Clock(city), Layout(rng, city)
        people = Population(rng, city, layout, clock)
        self._world = World(city, clock, layout, people, Vocabulary(rng, script_words()))
        self._id_key = int(rng.integers(2**63))
        self._sources = _sources(rng, self._world)

        self.events, self._event_posts = self._stage_events(np.random.default_rng(event_seed))

    def posts(self) -> Iterator[Record]:
        return self._with_photos(self._texts()) if self.city.photos else self._texts()

    def _with_photos(self, posts: Iterator[Record]) -> Iterator[Record]:
        event_of_post = {
            each: number for number, event in enumerate(self.events) for each in event["post_ids"]
        }
        photographer = Photographer(self.city, self._library, event_of_post)
        self.photos = photographer.links
        for post in posts:
            if link := photographer.photo_for(post["id"]):
                post["images"] = [link]
            yield post

    def _texts(self) -> Iterator[Record]:
        rng = np.random.default_rng(self._post_seed)
        # Ids come from serial numbers. The events' posts have the first ones, so their ids are known early.
        event_serials = np.argsort(self._event_posts.times_s, kind="stable")
        event_times_s = self._event_posts.times_s[event_serials]
        next_serial, next_event = len(event_serials), 0
        waiting, serials = Drafts.empty(), event_serials[:0]
        for chunk, until_s in self._background(rng, self.city.posts - len(event_serials)):
            joining = event_serials[next_event : np.searchsorted(event_times_s, until_s)]
            drafts = Drafts.join([waiting, self._event_posts.take(joining), chunk])
            serials = np.concatenate([serials, joining, next_serial + np.arange(len(chunk))])
            next_serial, next_event = next_serial + len(chunk), next_event + len(joining)

            is_due = drafts.times_s < until_s
            due = np.flatnonzero(is_due)
            # Within one second, the order must not tell what kind a post is either.
            due = due[np.lexsort((scramble(serials[due], self._id_key, 64), drafts.times_s[due]))]
            yield from self._records(drafts.take(due), serials[due])
            waiting, serials = drafts.take(~is_due), serials[~is_due]

    def _background(self, rng: Rng, total: int) -> Iterator[tuple[Drafts, int]]:
        """Chunks of posts, each with a time before which no later chunk has any."""
        clock = self._world.clock
        rates = np.cumsum([share * source.rates / source.rates.sum() for source, share in self._sources], 0)
        for done in range(0, total, CHUNK_POSTS):
            count = min(CHUNK_POSTS, total - done)
            low, high = done / total, (done + count) / total
            times_s = clock.quantiles(rates[-1], rng.uniform(low, high, count))
            mix = rates[:, clock.slot_of(times_s)]
            chosen = (mix[:-1] < rng.random(count) * mix[-1]).sum(axis=0)
            parts = [source.write(rng, times_s[chosen == i]) for i, (source, _) in enumerate(self._sources)]
            until_s = int(clock.quantiles(rates[-1], np.array([high]))[0]) if high < 1 else clock.span_s
            yield Drafts.join(parts), until_s

    def _stage_events(self, rng: Rng) -> tuple[list[Record], Drafts]:
        plans = schedule(rng, self._world)
        names = zip(fancy_names(rng, len(plans)), coin(rng, len(plans)), strict=True)
        events, parts, next_serial = [], [Drafts.empty()], 0
        for plan, (fancy, coined) in zip(plans, names, strict=True):
            name, drafts = write_event(rng, self._world, plan, fancy, coined)
            events.append(self._truth(plan, name, next_serial + np.argsort(drafts.times_s, kind="stable")))
            parts.append(drafts)
            next_serial += len(drafts)
        return events, Drafts.join(parts)

    def _truth(self, plan: Plan, name: str, serials: Ints) -> Record:
        lat, lon = self._world.layout.degrees(np.array([plan.point]))
        start, end = self._world.clock.iso(np.array([plan.start_s, plan.end_s]))
        return {
            "name": name,
            "kind": "event",
            "category": plan.script.category,
            "lat": lat.item(),
            "lon": lon.item(),
            "start": start,
            "end": end,
            "authors": plan.authors,
            "post_ids": self._ids(serials),
        }

    def _ids(self, serials: Ints) -> list[str]:
        return [f"{code:016x}" for code in scramble(serials, self._id_key, 64).tolist()]

    def _records(self, drafts: Drafts, serials: Ints) -> Iterator[Record]:
        world = self._world
        lats, lons = world.layout.degrees(drafts.points)
        columns = (lats, lons, world.people.handles(drafts.authors), drafts.lines, drafts.places)
        for post_id, time, lat, lon, user, text, place in zip(
            self._ids(serials), world.clock.iso(drafts.times_s), *(c.tolist() for c in columns), strict=True
        ):
            post = {"id": post_id, "time": time, "lat": lat, "lon": lon, "user": user, "text": text}
            if place:
                post["place"] = place
            yield post


def simulate(city: City, library: Library | None = None) -> Simulation:
    """Builds the city and its events. The posts are written only as they are read."""
    return Simulation(city, library or Library())


def _sources(rng: Rng, world: World) -> list[tuple[Source, float]]:
    layout, per_day = world.layout, world.city.posts_per_day
    return [
        (Everyday(world), EVERYDAY_SHARE),
        (Threads(rng, world), THREAD_SHARE),
        *(
            (Visits(world, layout.venues[name], kind.opening, talk.VISITS[name]), VENUE_SHARE * kind.share)
            for name, kind in VENUE_KINDS.items()
        ),
        (Visits(world, layout.stations, rhythm.RUSH, talk.COMMUTES), STATION_SHARE),
        (Chatter(rng, world, rhythm.WAKING, talk.NEWS, far_away=True), NEWS_SHARE),
        (Chatter(rng, world, rhythm.EVENING, talk.TELEVISION, far_away=False), TELEVISION_SHARE),
        (CrossPosts(rng, world, CROSS_POST_SHARE * per_day), CROSS_POST_SHARE),
        *((bots.Bots(rng, world, kind, share * per_day), share) for kind, share in BOT_SHARES),
    ]
