"""The context stage, keyed by region: puts posts in order, annotates them and sends them to their tiles."""

import msgspec
import numpy as np

from ..batch import Batch
from ..cells.partners import REACH_KM
from ..cells.tiles import shard_of
from ..compiled import compiled
from ..memory import Memory
from ..post import Rejection
from ..rhythm import RHYTHM_FIELDS, add_visit, fade, read_rhythm
from ..settings import Settings
from ..space import cell_codes, quadkey, tiles_within
from ..stage import Output, step_end_ms
from ..totals import total_counts
from ..units import DAY_MS
from ..warm import read_learnt, resume
from .authors import AUTHOR, TEXT, observe_authors
from .ids import ID, find_repeats
from .points import POINT, mark_default_points
from .venues import VENUE_TERM, observe_venues
from .vocabulary import RARITY_POSTS, USAGE, observe_terms, recency

SAME_AREA_KM = 50.0
"""A model's history counts if half of the first step's posts lie this near to one of its authors."""

PULSE = np.dtype([*RHYTHM_FIELDS, ("posts", "f8"), ("recent_posts", "f4"), ("in_company", "f8")])


class RegionState(msgspec.Struct):
    region: str
    posts: int
    first_ms: int
    pulse: np.ndarray
    ids: Memory
    authors: Memory
    texts: Memory
    points: Memory
    vocabulary: Memory
    venue_terms: Memory
    history_shift: int | None = None
    """In milliseconds: see `warm.resume`. None after a cold start."""


class Context:
    """Sends each post to `region/shard` of its tile, and to `region/`, the root of the quadtree.

    The power-law methods have no use for tiles. The ConvTree methods have none for the root, and key each
    tile apart, as `region/quadkey`.
    """

    name = "context"
    state_type = RegionState
    message_type = Batch

    def __init__(self, settings: Settings) -> None:
        self._tile_level = settings.cells.tile_level
        self._next_stage = settings.stage_names[1]
        self._learnt = read_learnt(settings, self.name, RegionState)

    def start(self, key: str) -> RegionState:
        ids, authors, texts, points, terms, venues = map(
            Memory.empty, (ID, AUTHOR, TEXT, POINT, USAGE, VENUE_TERM)
        )
        return RegionState(key, 0, 0, np.zeros(1, PULSE), ids, authors, texts, points, terms, venues)

    def process(self, state: RegionState, messages: list[Batch], now_ms: int) -> Output[Batch]:
        output = Output[Batch]()
        batch = Batch.join(messages)
        if not state.posts and (learnt := self._learnt.get(state.region)):
            output.counts[
                "warm_starts" if _warm(state, learnt, batch.posts) else "history_from_elsewhere"
            ] = 1
        batch, repeats = _order_and_sift(state.ids, batch, state.posts)
        output.rejections = [
            Rejection(post.id, post.origin, "repeated_id", "an earlier post has the same id")
            for post in repeats.originals()
        ]
        posts = batch.posts
        posts["number"] = state.posts + np.arange(len(posts))
        if len(posts) and not state.posts:
            state.first_ms = int(posts["time_ms"][0])
        state.posts += len(posts)
        observe_authors(state.authors, state.texts, batch)
        mark_default_points(state.points, posts)
        _observe_pulse(state.pulse[0], posts)
        observe_terms(state.vocabulary, state.pulse[0], batch)
        observe_venues(state.venue_terms, batch)
        for memory in (
            state.ids,
            state.authors,
            state.texts,
            state.points,
            state.vocabulary,
            state.venue_terms,
        ):
            memory.forget(state.posts)

        output.counts["used"] = len(posts)
        output.counts.update(total_counts(posts["time_ms"], posts["x"], posts["y"]))
        for count, field in (("from_bots", "bot"), ("copied", "echo"), ("vaguely_placed", "vague")):
            output.counts[count] = int(posts[field].sum())
        if len(posts):
            for key, part in self._route(batch):
                part.history_shift_ms = state.history_shift
                output.messages.append((f"{state.region}/{key}", part))
        return output

    def _route(self, batch: Batch) -> list[tuple[str, Batch]]:
        routed = [] if self._next_stage == "grids" else [("", batch)]
        if self._next_stage == "verify":
            return routed
        x, y, by_tile = batch.posts["x"].copy(), batch.posts["y"].copy(), self._next_stage == "grids"
        indices, tiles = tiles_within(x, y, self._tile_level, REACH_KM)
        is_guest = cell_codes(x, y, self._tile_level)[indices] != tiles
        for key, places, part in batch.group(indices, tiles if by_tile else shard_of(tiles)):
            part.posts["tile"], part.posts["guest"] = tiles[places], is_guest[places]
            routed.append((quadkey(key) if by_tile else str(key), part))
        return routed


def _warm(state: RegionState, learnt: RegionState, posts: np.ndarray) -> bool:
    """Against another city's history, every spot would look crowded and every local name rare."""
    from scipy.spatial import KDTree

    first_ms = int(posts["time_ms"].min())
    first_step = posts["point"][posts["time_ms"] < step_end_ms(first_ms)]
    apart_km, _ = KDTree(learnt.authors.rows["point"]).query(first_step)
    if np.mean(apart_km <= SAME_AREA_KM) < 0.5:
        return False
    # Whole days, so that the history ends in the day before the first post and keeps its hours.
    shift_ms = (first_ms - int(learnt.pulse[0]["time_ms"])) // DAY_MS * DAY_MS
    resume(state, learnt, shift_ms)
    state.history_shift = shift_ms
    return True


def _order_and_sift(ids: Memory, batch: Batch, clock: int) -> tuple[Batch, Batch]:
    """New posts and repeats, in an order that does not depend on how they arrived."""
    order = np.lexsort((batch.posts["content"], batch.posts["id"], batch.posts["time_ms"]))
    repeated = find_repeats(ids, batch.posts["id"][order], clock)
    return batch.take(order[~repeated]), batch.take(order[repeated])


@compiled
def _observe_pulse(pulse: np.void, posts: np.ndarray) -> None:
    """Bots are left out of the totals, or a flood from one would make every term look rare."""
    for post in posts:
        elapsed_ms = post["time_ms"] - pulse["time_ms"]
        post["region_posts"] = pulse["posts"]
        post["region_recent_posts"] = pulse["recent_posts"] * recency(elapsed_ms, 1)
        pulse["posts"] = pulse["posts"] * fade(1, RARITY_POSTS) + (not post["bot"])
        pulse["recent_posts"] = post["region_recent_posts"] + (not post["bot"])
        visits = post["region_visits"]
        visits[0], visits[1], visits[2] = read_rhythm(pulse, post["time_ms"])
        if post["visit"]:
            add_visit(pulse)
