"""`quadwatch fit`, and what a model does for a run. The topic models have tests of their own."""

import json
import shutil
import subprocess
from datetime import datetime, timedelta

import pytest
from commands import QUADWATCH
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.api import InputError, detect, run
from quadwatch.jobs.cli import main
from quadwatch.models.convtree.fitted_grids import read_grids
from quadwatch.models.fitting import Sample
from quadwatch.models.settings import Settings
from quadwatch.models.stage import STEP_MS
from quadwatch.models.units import DAY_MS
from streams import FIRE, everyday, group, holding, ids, parsed, post, updates_of

DAY = 1440
QUICK = ["--skip", "topics", "words"]
TAGGED = [f"{text} #kelderfire" for text in FIRE]


def moved(posts, days):
    return [
        p | {"time": (datetime.fromisoformat(p["time"]) + timedelta(days=days)).isoformat()} for p in posts
    ]


def write(posts, path):
    path.write_text("".join(json.dumps(each) + "\n" for each in posts))
    return str(path)


def fit(posts, folder, *flags):
    return main(["fit", write(posts, folder / "history.jsonl"), "--out", str(folder / "model"), *flags])


def station(day):
    """A crowd that is there every morning."""
    return group(
        f"station{day}-",
        ["train delay at the platform #central"],
        day * DAY + 480,
        30,
        north_km=2,
        every_minutes=1.5,
    )


HISTORY = everyday(6000, 9 * 24, spread_km=4) + [each for day in range(9) for each in station(day)]
FIRE_AT_ONCE = group("fire", TAGGED, 9 * DAY + 10, 30, north_km=-2, every_minutes=1)
NEXT_DAY = moved(everyday(700, 24, spread_km=4, seed=1), 9) + station(9) + FIRE_AT_ONCE


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    assert fit(HISTORY, folder, "--skip", "topics") == 0
    return str(folder / "model")


def test_a_warm_start_gives_what_a_job_that_had_seen_the_history_would(model):
    def evidence(events):
        return [
            (event["post_ids"], event["confidence"], event["evidence"])
            for event in holding(events, FIRE_AT_ONCE)
        ]

    warm = evidence(detect(NEXT_DAY, {"model": model}))
    assert set(warm[0][0]) == set(evidence(detect(HISTORY + NEXT_DAY))[0][0]) - ids(HISTORY)
    assert warm != evidence(detect(NEXT_DAY))
    for days in (364, -700):  # a history from long before, or from after
        assert evidence(detect(moved(NEXT_DAY, days), {"model": model})) == warm


@pytest.mark.parametrize("method", ["default", "convtree", "semconvtree"])
def test_a_model_knows_the_daily_crowd_which_a_cold_start_takes_for_an_event(model, method):
    cold, warm = (detect(NEXT_DAY, {"method": method, "model": each}) for each in (None, model))
    assert holding(cold, station(9))
    assert not holding(warm, station(9))
    assert len(holding(warm, FIRE_AT_ONCE)) == 1


def test_batches_and_restarts_change_nothing_under_a_model_and_its_own_history_is_no_repeat(model):
    posts, chosen = parsed(NEXT_DAY + moved(group("late", FIRE, 0), 200)), Settings(model=model)
    assert (
        updates_of(posts, 45 * STEP_MS, chosen, through_bytes=True)
        == updates_of(posts, 9999 * DAY_MS, chosen)
        != []
    )
    assert run(HISTORY[-500:], chosen).summary["rejected"] == 0


def test_the_history_of_another_city_is_not_used(model):
    paris = (48.9, 2.3)
    posts = everyday(at=paris) + group("fire", FIRE, 600, at=paris)
    results = run(posts, {"model": model})
    assert results.updates == run(posts).updates != []
    assert results.summary["stages"]["context"]["history_from_elsewhere"] == 1
    assert run(NEXT_DAY, {"model": model}).summary["stages"]["context"]["warm_starts"] == 1


def test_periods_with_little_history_borrow_and_days_with_no_records_are_not_quiet_days(tmp_path):
    week = everyday(7 * 24 * 10, 7 * 24, spread_km=1)
    later = [each | {"id": f"later {each['id']}"} for each in moved(week, 14)]
    assert fit(week + later, tmp_path, *QUICK) == 0
    [tile] = read_grids(Settings(method="convtree", model=str(tmp_path / "model")), []).values()
    march_weekday, july_weekday, weekend = (
        tile.of_period(period) for period in (2 * 48 + 9, 6 * 48 + 9, 24 + 9)
    )
    assert [(grid.level, grid.hours) for grid in (march_weekday, july_weekday, weekend)] == [
        (0, 10),
        (1, 10),
        (2, 14),
    ]
    assert march_weekday.baselines["mean"].sum() == pytest.approx(10)


@pytest.mark.parametrize(
    ("posts", "said"),
    [
        (everyday(30, 1), "Grids: none. They need 6 hours"),
        (everyday(500, 30, spread_km=0), "Grids: 1 tile"),
        ([post("only", 0, "")], "Words: none"),
    ],
)
def test_a_thin_history_gives_a_model_that_runs_and_says_what_it_lacks(tmp_path, capsys, posts, said):
    assert fit(posts, tmp_path, "--skip", "topics") == 0
    assert said in capsys.readouterr().out
    for method in ("default", "semconvtree"):
        assert run(NEXT_DAY, {"method": method, "model": str(tmp_path / "model")}).events


def test_no_usable_post_and_an_earlier_fit_are_refused(tmp_path, capsys):
    assert (
        fit([{"id": "1", "time": "2025-01-01T00:00:00Z", "user": "a", "text": "nowhere"}], tmp_path, *QUICK)
        == 2
    )
    assert not (tmp_path / "model").exists()
    assert [fit(everyday(50), tmp_path, *QUICK, *more) for more in ([], [], ["--overwrite"])] == [0, 2, 0]
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (("model.json", b'{"format_version": 2}'), {}, "format version 2"),
        (("model.json", b'{"format_version": 1, "token_table": 0}'), {}, "token table version 0"),
        (("model.json", b"{"), {}, "is not a Quadwatch model's"),
        (("cells.msgpack", b"\x80"), {}, "cells.msgpack is missing or damaged"),
        (None, {"cells": {"tile_level": 10}}, "fitted with cells.tile_level 9"),
        (None, {"method": "semconvtree", "semantic": {"alpha": 0.5}}, "fitted with semantic.alpha 1"),
        (None, {"model": "nowhere"}, "is not a model folder"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_with_the_cause(model, tmp_path, change, settings, message):
    copy = shutil.copytree(model, tmp_path / "model")
    if change:
        (copy / change[0]).write_bytes(change[1])
    with pytest.raises(InputError, match=message):
        detect(NEXT_DAY, {"model": str(copy)} | settings)


@given(st.lists(st.integers(0, 30), max_size=8))
def test_a_sample_does_not_depend_on_the_chunks(sizes):
    whole, chunked = Sample(10), Sample(10)
    whole.add(list(range(sum(sizes))))
    for i in range(len(sizes)):
        chunked.add(list(range(sum(sizes[:i]), sum(sizes[: i + 1]))))
    assert chunked.posts == whole.posts
    assert len(whole.posts) == min(sum(sizes), 10)


@pytest.mark.parametrize("method", ["semconvtree", "power-law"])
def test_a_preset_on_flink_gives_the_updates_of_the_api(model, tmp_path, city_posts, method):
    posts = NEXT_DAY + city_posts
    (tmp_path / "settings.yaml").write_text("job: {batch_posts: 700}\npower_law: {on_abstain: pass}")
    command = [QUADWATCH, "detect", write(posts, tmp_path / "posts.jsonl")]
    flags = ["--method", method, "--model", model, "--config", "settings.yaml", "--parallelism", "2"]
    subprocess.run([*command, *flags, "--out", "out"], cwd=tmp_path, check=True)
    expected = run(posts, {"method": method, "model": model, "power_law": {"on_abstain": "pass"}}).updates
    assert (
        [json.loads(line) for line in (tmp_path / "out/updates.jsonl").read_bytes().splitlines()]
        == expected
        != []
    )
