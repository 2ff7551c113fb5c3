"""What the cluster commands and `doctor` say when there is no cluster, and the settings guard."""

import re
import socket

import pytest
from quadwatch.jobs.cli import main
from quadwatch.jobs.guard import check_change, source_uid
from quadwatch.models.errors import InputError
from quadwatch.models.settings import CellSettings, EventSettings, Region, Settings

SAVED = source_uid(Settings(), "posts")


@pytest.fixture
def closed_port():
    """Ours, and not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_windows_and_event_settings_may_change():
    settings = Settings(
        regions=(Region("world", -90.0, -180.0, 90.0, 180.0),),
        cells=CellSettings(window_hours=1, window_posts=1000),
        events=EventSettings(min_confidence=0.9),
    )
    assert source_uid(settings, "posts") == SAVED


def test_the_uid_is_spelt_as_in_existing_savepoints():
    assert SAVED == (
        'posts {"kafka.topic":"posts","method":"default",'
        '"regions":[["world",-90.0,-180.0,90.0,180.0]],"cells.tile_level":9}'
    )


def test_every_setting_that_state_cannot_honour_is_named():
    settings = Settings(regions=(Region("world", 0, -180, 90, 180),), cells=CellSettings(tile_level=8))
    with pytest.raises(InputError, match=r"kafka\.topic was .*; regions was .*; cells\.tile_level was 9"):
        check_change(SAVED, source_uid(settings, "others"))


def test_more_regions_than_a_savepoint_can_list_are_refused_at_the_start():
    regions = tuple(Region(f"region-{number}", 0, 0, 1, 1) for number in range(5000))
    with pytest.raises(InputError, match="5,000 are more"):
        source_uid(Settings(regions=regions), "posts")


@pytest.mark.parametrize("command", ["jobs", "stop", "submit", "upgrade"])
def test_a_missing_cluster_gives_one_line(command, closed_port, capsys):
    kafka = ["--kafka", closed_port, "--topic", "posts"] if command in ("submit", "upgrade") else []
    assert main([command, "--cluster", closed_port, *kafka]) == 2
    assert f"no Flink cluster answers at http://{closed_port}" in capsys.readouterr().err.splitlines()[-1]


def test_the_doctor_lists_every_problem_and_fetches_nothing(closed_port, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("QUADWATCH_CACHE", str(tmp_path))
    assert main(["doctor", "--kafka", closed_port, "--topic", "posts", "--cluster", closed_port]) == 2
    out, err = capsys.readouterr()
    assert re.search(r"ok +Java.*FAIL +Model .*`quadwatch setup`.*FAIL +Kafka.*FAIL +Cluster", out, re.DOTALL)
    assert err == "quadwatch: to be mended: Model, Kafka, Cluster\n"
    assert list(tmp_path.iterdir()) == []
