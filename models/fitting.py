"""Learns a model's baselines and grids from past posts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from .batch import Batch
from .cells.stage import Cells, ShardState
from .codec import pack, unpack
from .context.authors import TEXT
from .context.ids import ID
from .context.stage import Context, RegionState
from .convtree.fitted_grids import FittedGrids, fit_tile, shaping_settings
from .convtree.history import History
from .convtree.stage import frame_of
from .memory import Memory
from .parse import Terms
from .pipeline import warm_up
from .post import Post
from .settings import Settings
from .space import quadkey
from .topics.ranking import Ranker
from .units import DAY_MS
from .warm import Learnt, keying_settings

MIN_TILE_POSTS = 100
"""A tile with less history gets no fitted grids: they would be no better than those that it soon builds."""


class Sample:
    """A uniform sample of all the posts that it has been shown, seeded."""

    def __init__(self, size: int) -> None:
        self.posts: list[Post] = []
        self._size = size
        self._draws = np.empty(0)
        self._random = np.random.default_rng(0)

    def add(self, posts: list[Post]) -> None:
        draws, posts = np.append(self._draws, self._random.random(len(posts))), self.posts + posts
        kept = np.sort(np.argsort(draws)[: self._size])
        self._draws, self.posts = draws[kept], [posts[i] for i in kept.tolist()]


class Fitting:
    """Grids wait for the topics, which wait for the whole history, so its batches are kept in a folder."""

    def __init__(self, settings: Settings, scratch: Path | None) -> None:
        """With no scratch folder there will be no grids."""
        warm_up()
        self._settings = msgspec.structs.replace(settings, model=None, method="default")
        self._terms, self._context, self._cells = (
            Terms(self._settings),
            Context(self._settings),
            Cells(self._settings),
        )
        self._scratch = scratch
        self._kept: list[Path] = []
        self._regions: dict[str, RegionState] = {}
        self._shards: dict[str, ShardState] = {}
        self._tile_posts = Counter[tuple[str, int]]()
        self._days: dict[str, set[int]] = defaultdict(set)
        self.used = 0
        self.rejected = Counter[str]()

    def feed(self, posts: list[Post]) -> None:
        """In order of time, from call to call."""
        parsed = self._terms(posts)
        self.rejected.update(each.reason for each in parsed.rejections)
        for region, batch in parsed.messages:
            self._days[region].update(np.unique(batch.posts["time_ms"] // DAY_MS).tolist())
            state = self._regions.setdefault(region, self._context.start(region))
            output = self._context.process(state, [batch], 0)
            self.used += output.counts["used"]
            self.rejected.update(each.reason for each in output.rejections)
            shards = {key: part for key, part in output.messages if not key.endswith("/")}
            for key, part in shards.items():
                self._cells.learn(self._shards.setdefault(key, self._cells.start(key)), part, 0)
                for tile, posts_in_tile in zip(*np.unique_counts(part.posts["tile"]), strict=True):
                    self._tile_posts[region, int(tile)] += int(posts_in_tile)
            if self._scratch:
                self._kept.append(self._scratch / str(len(self._kept)))
                self._kept[-1].write_bytes(pack((region, list(shards.values()))))

    @property
    def tiles(self) -> int:
        return len(self._tile_posts)

    def span_ms(self) -> tuple[int, int]:
        regions = self._regions.values()
        return min(each.first_ms for each in regions), max(int(each.pulse[0]["time_ms"]) for each in regions)

    def baselines(self) -> dict[str, object]:
        """The parts that the default method starts from. Ids and texts go: a replay is no repeat."""
        regions = {
            name: msgspec.structs.replace(state, ids=Memory.empty(ID), texts=Memory.empty(TEXT))
            for name, state in self._regions.items()
        }
        keying = keying_settings(self._settings)
        return {Context.name: Learnt(keying, regions), Cells.name: Learnt(keying, self._shards)}

    def grids(self, ranker: Ranker, progress: Callable[[float], None]) -> dict[str, FittedGrids]:
        """The parts for `convtree` and `semconvtree`."""
        presets = [
            msgspec.structs.replace(self._settings, method=each) for each in ("convtree", "semconvtree")
        ]
        parts = {
            preset.method: FittedGrids(shaping_settings(preset, topics), {})
            for preset, topics in zip(presets, ([], ranker.topics), strict=True)
        }
        done = 0
        for key, history in self._histories(ranker, lambda share: progress(share / 2)):
            frame, hours = frame_of(key.split("/")[1]), self._covered_hours(key)
            for preset, seen in zip(presets, (history.unranked(), history), strict=True):
                if fitted := fit_tile(seen, frame, hours, preset):
                    parts[preset.method].tiles[key] = fitted
            done += len(history.posts)
            progress(min(1 + done / self.used, 2) / 2)
        return parts

    def _histories(self, ranker: Ranker, progress: Callable[[float], None]) -> Iterator[tuple[str, History]]:
        pieces: dict[str, list[History]] = defaultdict(list)
        for done, path in enumerate(self._kept, 1):
            region, shards = unpack(path.read_bytes(), tuple[str, list[Batch]])
            for shard in shards:
                for code, _, batch in shard.group(np.arange(len(shard)), shard.posts["tile"]):
                    if self._tile_posts[region, code] >= MIN_TILE_POSTS:
                        tile = quadkey(code)
                        pieces[f"{region}/{tile}"].append(History.of(batch, frame_of(tile), ranker(batch)))
            path.unlink()
            progress(done / len(self._kept))
        for key in sorted(pieces):
            yield key, History.join(pieces.pop(key))

    def _covered_hours(self, key: str) -> np.ndarray:
        """A day with no post in the whole region is a gap in the records, and not a quiet day."""
        name, tile = key.split("/")
        region, calendar = self._regions[name], frame_of(tile).calendar
        first, last = calendar.hours_of(np.array([region.first_ms, region.pulse[0]["time_ms"]])).tolist()
        hours = np.arange(first, last + 1)
        return hours[np.isin(calendar.start_ms(hours) // DAY_MS, list(self._days[name]))]
