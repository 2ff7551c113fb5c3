"""What the detection stages held when a savepoint was taken, and the questions that can be put to it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sized
from datetime import datetime
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

import msgspec
import numpy as np

from ..formats.events import fold_updates
from ..formats.savepoint import KeyedValues, read_keyed_state, read_savepoint, reading
from ..formats.tables import Table, event_columns
from ..models.cells.baselines import CELL
from ..models.cells.lookup import Baseline, baselines_at, cell_baselines
from ..models.cells.stage import Cells, ShardState
from ..models.cells.tiles import TILE, tile_of
from ..models.codec import StateVersionError, encode
from ..models.context.outlook import Outlook, ShortHistoryError, last_post_ms, outlook
from ..models.context.stage import PULSE, Context, RegionState
from ..models.convtree.lookup import GridCell, grid_cells
from ..models.convtree.stage import Grids
from ..models.errors import InputError
from ..models.memory import Memory
from ..models.methods import METHOD_STAGES
from ..models.pipeline import stage_class
from ..models.privacy import Privacy
from ..models.privacy_settings import PrivacySettings
from ..models.text.table import ModelUnavailableError
from ..models.tracking.stage import Track, TrackState
from ..models.tracking.standing import open_events
from ..models.units import as_moment
from ..operators.layout import INBOX, STATE, value_of

Arguments = ParamSpec("Arguments")
Query = Callable[Concatenate["SavedState", Arguments], Table]


class Holding(msgspec.Struct):
    """The item `all` is what an operator takes on disk. The others are parts of that, uncompressed."""

    operator: str
    item: str
    count: int | None
    bytes: int


class RegionSummary(msgspec.Struct):
    region: str
    posts: int
    first_post: datetime
    last_post: datetime
    tiles: int
    open_events: int


def _query(ask: Query[Arguments]) -> Query[Arguments]:
    """Damage can leave state that is well formed and still absurd, such as an event with no posts."""

    @wraps(ask)
    def guarded(saved: "SavedState", /, *given: Arguments.args, **named: Arguments.kwargs) -> Table:
        try:
            return ask(saved, *given, **named)
        except (ArithmeticError, LookupError, ValueError) as error:
            cause = f"its state makes no sense ({type(error).__name__})"
            raise InputError(f"{saved.savepoint.folder} is damaged: {cause}") from error

    return guarded


class SavedState:
    """Each stage's state is read when a question first needs it."""

    def __init__(self, path: Path, privacy: PrivacySettings | None = None) -> None:
        self._privacy = Privacy(privacy or PrivacySettings())
        self.savepoint = read_savepoint(path)
        self._operators = {operator.uid: operator for operator in self.savepoint.operators}
        self._stored: dict[str, dict[str, KeyedValues]] = {}
        self._stages = max(METHOD_STAGES.values(), key=lambda stages: len(self._operators.keys() & stages))
        if missing := [stage for stage in self._stages if stage not in self._operators]:
            raise InputError(
                f"{self.savepoint.folder} was not saved by Quadwatch's detection job: "
                f"it has no operator {missing[0]!r}"
            )

    def states(self, stage: str) -> dict[str, Any]:
        """By key, as in `Driver.states`."""
        return {key: self._state(stage, key) for key in self._keys(stage)}

    @_query
    def contents(self) -> Table:
        others = [
            each for each in self.savepoint.operators if each.size_bytes and each.uid not in self._stages
        ]
        holdings = [holding for stage in self._stages for holding in self._holdings(stage)]
        holdings += [
            Holding(each.name, "all", None, each.size_bytes)
            for each in sorted(others, key=lambda each: each.name)
        ]
        return Table.of(Holding, holdings)

    @_query
    def regions(self) -> Table:
        tiles = self._count_tiles()
        events = {name: len(track.reports) for name, track in self.states(Track.name).items()}
        summaries = (
            RegionSummary(
                name,
                region.posts,
                as_moment(region.first_ms),
                as_moment(last_post_ms(region)),
                tiles[name],
                events.get(name, 0),
            )
            for name, region in self._regions.items()
        )
        return Table.of(RegionSummary, summaries)

    @_query
    def baseline(self, lat: float, lon: float, time_ms: int | None) -> Table:
        if not (-90 <= lat <= 90 and -180 <= lon <= 180):
            raise InputError(f"{lat}, {lon} is no place: lat goes from -90 to 90, and lon from -180 to 180")
        found = [
            each for shard, view in self._shards(time_ms) for each in baselines_at(shard, view, lat, lon)
        ]
        if not found:
            raise InputError(f"there is no baseline at {lat}, {lon}: the job has had no posts from that tile")
        return Table.of(Baseline, found)

    @_query
    def cells(self, time_ms: int | None) -> Table:
        found = [each for shard, view in self._shards(time_ms) for each in cell_baselines(shard, view)]
        found.sort(key=lambda each: (each.region, each.cell))
        return Table.of(Baseline, found)

    @_query
    def grid(self) -> Table:
        self._require(Grids.name, "grids: only convtree and semconvtree do")
        tiles = self.states(Grids.name).values()
        return Table.of(GridCell, (cell for tile in tiles for cell in grid_cells(tile)))

    @_query
    def events(self) -> Table:
        """With the fields of events.jsonl, in order of first report."""
        tracks: dict[str, TrackState] = self.states(Track.name)
        try:
            events = fold_updates(
                update for track in tracks.values() for update in open_events(track, self._privacy)
            )
        except ModelUnavailableError as error:
            raise InputError(str(error)) from None
        events.sort(key=lambda event: (datetime.fromisoformat(event["detected_at"]), event["id"]))
        return Table(event_columns(), events)

    @cached_property
    def _regions(self) -> dict[str, RegionState]:
        return self.states(Context.name)

    def _count_tiles(self) -> Counter[str]:
        """By region."""
        tiles = Counter[str]()
        if Grids.name in self._stages:
            tiles.update(key.partition("/")[0] for key in self._keys(Grids.name))
        if Cells.name in self._stages:
            for key in self._keys(Cells.name):
                shard = self._state(Cells.name, key)
                tiles[shard.region] += len(shard.tiles)
        return tiles

    def _shards(self, time_ms: int | None) -> Iterator[tuple[ShardState, Outlook]]:
        """Those that have tiles. A region's root keeps no baselines."""
        self._require(Cells.name, "baselines of this kind: only the default method does")
        for key in self._keys(Cells.name):
            shard = self._state(Cells.name, key)
            if shard.region not in self._regions:
                raise InputError(
                    f"{self.savepoint.folder} is damaged: it has no state for region {shard.region!r}"
                )
            if len(shard.tiles):
                yield shard, self._outlook(shard.region, time_ms)

    def _outlook(self, region: str, time_ms: int | None) -> Outlook:
        try:
            return outlook(self._regions[region], time_ms)
        except ShortHistoryError as error:
            raise InputError(f"{error}, so it has baselines only for its last post: give no time") from None

    def _require(self, stage: str, lacking: str) -> None:
        if stage not in self._stages:
            raise InputError(f"{self.savepoint.folder} was saved by a method that keeps no {lacking}")

    def _holdings(self, stage: str) -> Iterator[Holding]:
        keys = self._keys(stage)
        yield Holding(stage, "all", len(keys), self._operators[stage].size_bytes)
        counts, sizes = Counter[str](), Counter[str]()
        for key in keys:
            for name, value in msgspec.structs.asdict(self._state(stage, key)).items():
                rows = value.rows if isinstance(value, Memory) else value
                if isinstance(rows, Sized) and not isinstance(value, str | np.ndarray):
                    counts[name] += len(rows)
                    sizes[name] += len(encode(value))
        yield from (Holding(stage, name, count, sizes[name]) for name, count in counts.items())
        waiting = [entry for entries in self._values(stage, INBOX).values() for entry in entries]
        yield Holding(stage, INBOX, len(waiting), sum(map(len, waiting)))

    def _keys(self, stage: str) -> list[str]:
        return sorted(self._values(stage, STATE))

    def _values(self, stage: str, name: str) -> KeyedValues:
        if stage not in self._stored:
            with reading(self.savepoint.folder):
                self._stored[stage] = read_keyed_state(self._operators[stage])
        return self._stored[stage].get(name, {})

    def _state(self, stage: str, key: str) -> Any:
        folder, stored = self.savepoint.folder, self._values(stage, STATE)[key]
        data: Any = stored[0]
        try:
            state = value_of(data, stage_class(stage).state_type)
        except StateVersionError as error:
            raise InputError(f"cannot read {folder}: {error}") from None
        except (ValueError, TypeError, IndexError, msgspec.DecodeError):
            state = None
        if state is None or not _fits_compiled_code(state):
            raise InputError(f"{folder} is damaged: the {stage} stage's state for {key!r} makes no sense")
        return state


def _fits_compiled_code(state: object) -> bool:
    """Arrays bring their own shape and type, and compiled code checks no index."""
    if isinstance(state, RegionState):
        return (state.pulse.dtype, state.pulse.shape) == (PULSE, (1,))
    if isinstance(state, ShardState):
        keys, rows, tiles = state.cells.keys, state.cells.rows, state.tiles
        return (
            (keys.dtype, rows.dtype, tiles.dtype) == (np.uint64, CELL, TILE)
            and (keys.ndim, tiles.ndim, rows.shape) == (1, 1, keys.shape)
            and bool(np.isin(tile_of(rows["expires"]), tile_of(tiles["clock"])).all())
        )
    return True
