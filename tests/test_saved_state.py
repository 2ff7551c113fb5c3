"""What is read from the live job's savepoints and checkpoints, against the Python API's state."""

import json
import shutil

import msgspec
import numpy as np
import pytest
from quadwatch.api import InputError, detect
from quadwatch.formats.events import as_json_values, fold_updates
from quadwatch.formats.posts import parse_post
from quadwatch.formats.times import parse_time_ms
from quadwatch.jobs import cli
from quadwatch.jobs.saved_state import SavedState
from quadwatch.models.cells.lookup import cell_baselines
from quadwatch.models.cells.stage import ROOT_SPANS, ShardState
from quadwatch.models.context.outlook import outlook
from quadwatch.models.driver import Driver
from quadwatch.models.memory import Memory
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.privacy import Privacy
from quadwatch.models.privacy_settings import PrivacySettings
from quadwatch.models.settings import Settings
from quadwatch.models.stage import STEP_MS
from quadwatch.models.tracking.standing import open_events
from quadwatch.models.units import HOUR_MS
from saving import live_job, publish

TOPIC = "half-a-city"
BACK_ENDS = {
    "rocksdb": (["--parallelism", "2"], {}),
    "hashmap": (
        [],
        {"state.backend.type": "hashmap", "execution.checkpointing.snapshot-compression": "true"},
    ),
}


class HalfWay:
    """The first half of a city, and the Python API's state once it has had the whole steps of that."""

    def __init__(self, city_posts):
        posts = [parse_post(post, f"0:{offset}", 10_000) for offset, post in enumerate(city_posts)]
        steps = [post.time_ms // STEP_MS for post in posts]
        reported = (parse_time_ms(event["detected_at"]) // STEP_MS for event in detect(city_posts))
        with_open_event = min(step for step in reported if step >= steps[len(posts) // 2])
        # The post that opens a step is still held by the clock, and ends the step before.
        self.used = next(i for i in range(1, len(posts)) if with_open_event <= steps[i] == steps[i - 1] + 1)
        self.now_ms = steps[self.used] * STEP_MS
        last_step = steps.index(steps[self.used - 1])
        self.driver = Driver(Pipeline(Settings()))
        self.driver.feed(posts[:last_step])
        self.driver.feed(posts[last_step : self.used])

    def comparable(self, value):
        """Without what depends on the length of batches: the order of rows, and posts that have expired."""
        if isinstance(value, Memory):
            return dict(zip(value.keys.tolist(), map(bytes, value.rows), strict=True))
        if isinstance(value, ShardState):
            span_ms = Settings().cells.window_hours * HOUR_MS * (1 if value.shard else ROOT_SPANS)
            expired = np.count_nonzero(value.window.posts["time_ms"] < self.now_ms - span_ms)
            value = msgspec.structs.replace(value, window=value.window.tail(expired))
        if isinstance(value, msgspec.Struct):
            value = msgspec.structs.asdict(value)
        if isinstance(value, dict):
            return {key: self.comparable(each) for key, each in value.items()}
        return value.tobytes() if isinstance(value, np.ndarray) else value


@pytest.fixture(scope="module")
def half_way(broker, city_posts, tmp_path_factory):
    half = HalfWay(city_posts)
    publish(broker, TOPIC, city_posts[: half.used + 1], tmp_path_factory.mktemp("posts"))
    return half


@pytest.fixture(scope="module", params=BACK_ENDS)
def saved(request, broker, half_way, tmp_path_factory):
    """A savepoint, and a checkpoint that has been copied away from a job that is gone."""
    flags, options = BACK_ENDS[request.param]
    folder = tmp_path_factory.mktemp(request.param)
    with live_job(broker, TOPIC, folder, "--group", request.param, *flags, flink_options=options) as job:
        checkpoint = job.checkpoint_with(half_way.used)
        for part in (checkpoint, checkpoint.with_name("shared")):
            shutil.copytree(part, folder / "copy" / part.name)
        savepoint = job.stop()
    shutil.rmtree(folder / "state" / "checkpoints")
    return {"savepoint": savepoint, "checkpoint": folder / "copy" / checkpoint.name}


@pytest.mark.parametrize("kind", ["savepoint", "checkpoint"])
def test_the_saved_state_is_the_python_apis(saved, kind, half_way):
    state = SavedState(saved[kind])
    assert state.savepoint.is_checkpoint == (kind == "checkpoint")
    for stage in Settings().stage_names:
        expected = half_way.driver.states[stage]
        assert expected
        assert half_way.comparable(state.states(stage)) == half_way.comparable(expected)


def test_the_command_gives_the_python_apis_cells_and_events(saved, half_way, capsys):
    def answer(query):
        assert cli.main(["state", str(saved["savepoint"]), query, "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out)

    states = half_way.driver.states
    view = outlook(states["context"]["world"], None)
    cells = [cell for shard in states["cells"].values() for cell in cell_baselines(shard, view)]
    assert answer("cells") == as_json_values(sorted(cells, key=lambda cell: cell.cell))
    events = fold_updates(open_events(states["track"]["world"], Privacy(PrivacySettings())))
    assert events
    assert {each["id"]: each for each in answer("events")} == {each["id"]: each for each in events}


def test_a_checkpoint_whose_files_are_overwritten_is_refused(saved, tmp_path):
    copy = shutil.copytree(saved["checkpoint"].parent, tmp_path / "job")
    for file in copy.glob("*/*"):
        if file.name != "_metadata":
            file.write_bytes(file.read_bytes()[:2000].ljust(file.stat().st_size, b"\0"))
    with pytest.raises(InputError, match="is damaged"):
        SavedState(copy / saved["checkpoint"].name).contents()
