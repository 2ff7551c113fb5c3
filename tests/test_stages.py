"""What every stage promises its driver: batches are only transport, nothing looks ahead, state is bounded."""

from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from quadwatch.api import run
from quadwatch.models.cells import tiles as tiles_module
from quadwatch.models.codec import STATE_VERSION, StateVersionError, decode, encode
from quadwatch.models.context.stage import RegionState
from quadwatch.models.driver import Driver
from quadwatch.models.memory import MAX_LIVES, Memory, renew, row_type
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.settings import CellSettings, Settings
from quadwatch.models.stage import STEP_MS
from quadwatch.models.units import DAY_MS, HOUR_MS
from streams import FIRE, POWER_CUT, everyday, group, parsed, post, updates_of

SHORT_WINDOW = Settings(cells=CellSettings(window_posts=1000, tile_level=11))


@pytest.fixture(scope="module")
def whole(city_posts):
    updates = updates_of(parsed(city_posts), 1000 * DAY_MS, SHORT_WINDOW)
    assert len({update.id for update in updates}) >= 3
    return updates


@pytest.mark.parametrize("minutes", [1, 7, 180])
def test_any_batch_length_and_a_trip_through_bytes_give_the_same_updates(city_posts, whole, minutes):
    assert updates_of(parsed(city_posts), minutes * STEP_MS, SHORT_WINDOW, through_bytes=minutes > 1) == whole


@pytest.mark.parametrize("shards", [1, 1 << 40])
def test_which_tiles_share_a_shard_changes_nothing(city_posts, whole, shards, monkeypatch):
    monkeypatch.setattr(tiles_module, "SHARDS", shards)
    assert updates_of(parsed(city_posts), 180 * STEP_MS, SHORT_WINDOW) == whole


def test_a_silent_tile_is_dropped_from_a_shard_that_stays_busy(monkeypatch):
    monkeypatch.setattr(tiles_module, "SHARDS", 1)
    driver = Driver(Pipeline(Settings()))
    driver.feed(parsed([post("once", 0, "hello", at=(10.2, 10.2))]))
    sizes = []
    for day in (30, 59, 61):
        driver.feed(parsed([post(f"day {day}", day * 1440, "hello", at=(-30.2, 140.2))]))
        shard = driver.states["cells"]["world/0"]
        sizes.append((len(shard.tiles), len(shard.cells.keys)))
    assert sizes == [(2, 6), (2, 6), (1, 3)]


def test_months_of_silence_have_the_same_effect_inside_a_batch_as_between_two():
    visits = [each for day in (0, 1, 40, 130, 131) for each in group(f"{day}-", FIRE, day * 1440, 12)]
    posts = parsed(visits + everyday(600, 132 * 24, at=(10, 10)))
    updates = updates_of(posts, 1000 * DAY_MS, SHORT_WINDOW)
    assert len({update.id for update in updates}) >= 2
    assert updates_of(posts, DAY_MS, SHORT_WINDOW) == updates


@settings(max_examples=8)
@given(share=st.floats(0.2, 1))
def test_cutting_the_stream_changes_nothing_reported_before_the_cut(city_posts, whole, share):
    posts = parsed(city_posts)
    cut_ms = posts[int(share * (len(posts) - 1))].time_ms

    def before_the_cut(updates):
        return [
            each for each in updates if datetime.fromisoformat(each.updated_at).timestamp() * 1000 <= cut_ms
        ]

    shortened = updates_of([each for each in posts if each.time_ms < cut_ms], 1000 * DAY_MS, SHORT_WINDOW)
    assert before_the_cut(shortened) == before_the_cut(whole)


def test_which_of_two_posts_with_one_id_is_kept_does_not_depend_on_their_order():
    fire = group("fire", FIRE, 0)
    twin = fire[2] | {"text": "the fire is spreading #kelderfire"}
    one, other = run([*fire, twin]), run([twin, *fire])
    assert one.summary["rejected_by_reason"] == {"repeated_id": 1}
    assert one.updates == other.updates != []


def test_windows_and_events_are_freed_when_they_close_and_baselines_after_a_long_silence():
    driver = Driver(Pipeline(Settings()))
    cut = group("cut", POWER_CUT, 700, 60, spread_km=6, every_minutes=0.2)
    driver.feed(parsed(everyday(hours=12, spread_km=60) + group("fire", FIRE, 600) + cut))
    tiles = {key: state for key, state in driver.states["cells"].items() if state.shard}
    assert all(len(state.window) for state in tiles.values())
    assert len(driver.states["track"]["world"].reports) == 2

    driver.feed(parsed([post("next day", 2 * 1440, "hello", at=(-30, 140))]))
    assert all(len(state.window) == 0 < len(state.cells.keys) for state in tiles.values())
    assert len(driver.states["cells"]["world/"].window) == 1
    assert driver.states["track"] == {}

    driver.feed(parsed([post("next season", 90 * 1440, "hello", at=(-30, 140))]))
    assert not tiles.keys() & driver.states["cells"].keys()
    driver.finish()
    assert driver.states["cells"] == {}


def test_a_window_is_bounded_in_posts_and_in_time():
    for posts, limit in ((everyday(5000, 1, spread_km=1), 1000), (everyday(2400, 24, spread_km=1), 801)):
        driver = Driver(Pipeline(Settings(cells=CellSettings(window_posts=1000))))
        driver.feed(parsed(posts))
        [window] = [state.window for state in driver.states["cells"].values() if state.shard]
        assert len(window) == limit
        assert np.ptp(window.posts["time_ms"]) <= 8 * HOUR_MS


@given(st.lists(st.integers(0, 200), max_size=500), st.integers(1, 20), st.integers(1, 50))
def test_a_memory_is_bounded_and_when_it_forgets_makes_no_difference(keys, life, forget_every):
    memory, expires = Memory.empty(row_type()), {}
    for clock, key in enumerate(keys):
        [index] = memory.find(np.array([key], np.uint64))
        assert renew(memory.rows[index], clock, life) == (expires.get(key, 0) > clock)
        expires[key] = min(max(expires.get(key, 0), clock) + life, clock + MAX_LIVES * life)
        if clock % forget_every == 0:
            memory.forget(clock)
            assert set(memory.keys.tolist()) == {key for key, end in expires.items() if end > clock}


def test_state_from_another_version_is_refused():
    data = encode(Pipeline(Settings()).stages[0].start("world"))
    assert decode(data, RegionState).region == "world"
    data[0] = STATE_VERSION + 1
    with pytest.raises(StateVersionError, match=f"version {STATE_VERSION + 1}"):
        decode(data, RegionState)
