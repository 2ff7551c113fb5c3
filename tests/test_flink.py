"""`quadwatch detect` on a real Flink. Each run starts a JVM, so the tests share them."""

import contextlib
import gzip
import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import psutil
import pytest
from commands import QUADWATCH
from quadwatch import api

PATIENCE_S = 300
IMPOSSIBLE_TIMES = [
    "2025-02-30T10:00:00Z",
    "2025-06-13T10:00:00",
    "2025-06-13T24:30:00Z",
    "2200-01-01T00:00:00Z",
]
UNREADABLE_LINES = [b'{"id": "cut', b"[]", b'{"time": "2025-06-13T10:00:00Z", "text": "caf\xe9"}']


class Run:
    """A running command, and what was seen of its processes, its sockets and its log."""

    def __init__(self, folder, *arguments, **job):
        self.out, self.scratch = folder / "out", folder / "scratch's space"
        self.scratch.mkdir()
        self.processes, self.addresses, self.log = set(), set(), ""
        if arguments[0] == "detect":
            (folder / "settings.yaml").write_text(json.dumps({"job": job}))
            arguments = [*arguments, "--config", "settings.yaml"]
        self.command = psutil.Popen(
            [QUADWATCH, *arguments, "--out", "out"],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(self.scratch), "SOME_PASSWORD": "not for the log"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background inherits an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def watch_until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert self.command.poll() is None or condition(), self.command.communicate()
            if time.monotonic() > deadline:
                self.command.terminate()
                pytest.fail(f"the run hangs:\n{self.log}")
            with contextlib.suppress(psutil.Error, OSError):
                for log in self.scratch.glob("*/flink.log"):
                    self.log = log.read_text()
                for process in self.command.children(recursive=True):
                    self.processes.add(process)
                    # Before the job, Flink finds a free port by opening and closing a wildcard socket.
                    sockets = process.net_connections() if "ExecutionGraph" in self.log else []
                    self.addresses |= {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"}
            time.sleep(0.1)

    def workers(self):
        found = []
        for process in self.processes:
            with contextlib.suppress(psutil.Error):
                found += [process] if "pyflink.fn_execution.beam.beam_boot" in process.cmdline() else []
        return found

    def finish(self):
        self.watch_until(lambda: self.command.poll() is not None)
        self.stdout, self.stderr = self.command.communicate()
        return self.command.returncode

    def survivors(self):
        deadline = time.monotonic() + 10
        while (alive := list(filter(is_alive, self.processes))) and time.monotonic() < deadline:
            time.sleep(0.1)
        return alive

    def lines(self, name):
        return [json.loads(line) for line in (self.out / name).read_bytes().splitlines()]

    def summary(self):
        return json.loads((self.out / "summary.json").read_bytes())


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def as_lines(posts):
    return b"".join(json.dumps(post).encode() + b"\n" for post in posts)


@pytest.fixture(scope="module")
def posts(city_posts):
    """The city with its times spelt in many ways, some bad posts, and a straggler from months later."""
    draw = random.Random(1)
    good = []
    for post in city_posts:
        moment = datetime.fromisoformat(post["time"]) + timedelta(microseconds=draw.randrange(10**6))
        text = moment.astimezone(timezone(timedelta(minutes=draw.choice([0, 60, 345, -570, 840])))).isoformat(
            draw.choice("T "), draw.choice(["seconds", "milliseconds", "microseconds"])
        )
        good.append(post | {"time": text.replace("+00:00", "Z")})
    sample = good[100]
    return [
        *good,
        sample | {"id": 2**63 + 1, "time": "2026-01-01T00:00:00Z", "text": "one\nmore \ud83d", "images": 5},
        sample | {"time": good[2000]["time"]},
        sample | {"id": "nowhere", "lat": 0, "lon": 0},
        sample | {"id": "long", "text": "x" * 10_001},
        *(sample | {"id": text, "time": text} for text in IMPOSSIBLE_TIMES),
    ]


@pytest.fixture(scope="module")
def expected(posts):
    results = api.run(posts)
    assert len(results.events) >= 3
    return results


@pytest.fixture(scope="module")
def plain_run(tmp_path_factory, posts):
    """One file with unreadable lines at its end, in one batch, over earlier results."""
    folder = tmp_path_factory.mktemp("plain")
    (folder / "posts.jsonl").write_bytes(as_lines(posts) + b"\n".join(UNREADABLE_LINES))
    (folder / "out").mkdir()
    (folder / "out/events.jsonl").write_text("earlier")
    (folder / "out/notes.txt").write_text("mine")
    run = Run(folder, "detect", "posts.jsonl", "--overwrite")
    assert run.finish() == 0, run.stderr
    return run


@pytest.fixture(scope="module")
def rough_run(tmp_path_factory, posts):
    """Shuffled over three files, in short batches, on two workers, one of which dies after a checkpoint."""
    folder = tmp_path_factory.mktemp("rough")
    # Input that fits in Flink's buffers is all read before the first checkpoint, and leaves nothing to redo.
    shuffled = [post | {"padding": "x" * 12_000} for post in random.Random(2).sample(posts, len(posts))]
    (folder / "a.jsonl").write_bytes(as_lines(shuffled[0::3]))
    (folder / "b.jsonl.gz").write_bytes(gzip.compress(as_lines(shuffled[1::3])))
    (folder / "c.jsonl").write_bytes(as_lines(shuffled[2::3]).replace(b"\n", b"\r\n"))
    files = ["c.jsonl", "a.jsonl", "b.jsonl.gz"]
    run = Run(folder, "detect", *files, "--parallelism", "2", batch_posts=40, checkpoint_interval_s=0.2)
    run.watch_until(lambda: "Completed checkpoint" in run.log and len(run.workers()) == 2)
    run.workers()[0].kill()
    assert run.finish() == 0, run.stderr
    return run


@pytest.fixture(params=["plain_run", "rough_run"])
def run(request):
    return request.getfixturevalue(request.param)


def test_flink_gives_the_updates_and_events_of_the_api(run, expected):
    assert run.lines("updates.jsonl") == expected.updates
    assert run.lines("events.jsonl") == expected.events


def test_flink_rejects_what_the_api_rejects(run, expected):
    def verdicts(rejections):
        return sorted((each["id"], each["reason"], each["detail"]) for each in rejections if each["id"])

    assert verdicts(run.lines("rejected.jsonl")) == verdicts(expected.rejections)
    impossible = [each["id"] for each in expected.rejections if each["reason"] == "impossible_time"]
    assert impossible == IMPOSSIBLE_TIMES


def test_each_rejection_has_its_line_and_every_post_is_counted(plain_run, posts):
    rejected = plain_run.lines("rejected.jsonl")
    assert [each["reason"] for each in rejected] == [
        *["repeated_id", "impossible_position", "oversized"],
        *["impossible_time"] * len(IMPOSSIBLE_TIMES),
        *["broken_json", "not_an_object", "invalid_utf8"],
    ]
    read = len(posts) + len(UNREADABLE_LINES)
    assert [(each["file"], each["line"]) for each in rejected] == [
        ("posts.jsonl", line) for line in range(read - len(rejected) + 1, read + 1)
    ]
    summary = plain_run.summary()
    assert (summary["read"], summary["used"], summary["rejected"]) == (read, read - 10, 10)


def test_the_job_resumes_from_a_checkpoint_and_counts_nothing_twice(rough_run, expected):
    assert re.search(r"Restoring job \w+ from Checkpoint", rough_run.log)
    assert rough_run.summary() == expected.summary


def test_overwriting_spares_other_files(plain_run):
    assert (plain_run.out / "notes.txt").read_text() == "mine"
    assert len(list(plain_run.out.iterdir())) == 6


def test_the_terminal_shows_events_and_no_java(run, expected):
    assert f"{expected.summary['used']:,} used" in run.stdout
    assert "Conf." in run.stdout
    assert "100%" in run.stderr
    assert not re.search("WARN|INFO|java", run.stdout + run.stderr)


def test_everything_listens_on_loopback(run):
    assert run.addresses == {"127.0.0.1"}


def test_a_finished_run_leaves_nothing_behind(run):
    assert run.survivors() == []
    assert list(run.scratch.iterdir()) == []


@pytest.fixture
def started_run(tmp_path, city_posts):
    """A run over earlier results, whose worker has just started."""
    (tmp_path / "posts.jsonl").write_bytes(as_lines(city_posts))
    (tmp_path / "out").mkdir()
    (tmp_path / "out/events.jsonl").write_text("earlier")
    run = Run(tmp_path, "detect", "posts.jsonl", "--overwrite", restarts=0)
    run.watch_until(run.workers)
    yield run
    assert run.survivors() == []
    assert {file.name: file.read_text() for file in run.out.iterdir()} == {"events.jsonl": "earlier"}


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)], ids=str
)
def test_a_signal_leaves_no_process_and_no_half_results(started_run, number, status):
    started_run.command.send_signal(number)
    assert started_run.finish() == status
    assert "Traceback" not in started_run.stderr
    assert started_run.survivors() == []
    assert list(started_run.scratch.glob("*/spool")) == []


def test_a_dead_worker_gives_one_line_and_a_log(started_run):
    started_run.workers()[0].kill()
    assert started_run.finish() == 1
    message = re.fullmatch(
        r"quadwatch: the Flink job failed: .+ \(log: (.+)\)", started_run.stderr.splitlines()[-1]
    )
    log = Path(message[1]).read_text()
    assert "Exception" in log
    assert log.count("SOME_PASSWORD") == 0
    assert "memory" not in message[0]


def test_the_demo_shows_events_and_their_score(tmp_path):
    run = Run(tmp_path, "demo")
    assert run.finish() == 0, run.stderr
    assert re.search(r"Found \d+ events.*Precision .*F1", run.stdout, re.DOTALL)
    assert run.lines("events.jsonl")
    assert run.lines("truth.jsonl")


def test_the_operators_that_hold_state_keep_their_uids(tmp_path):
    """A savepoint finds state by these. Flink itself refuses a job in which an operator has none."""
    code = """
import pathlib
from quadwatch.jobs import client, embedded, graph, settings, workspace

chosen, folder = settings.RunSettings(), workspace.Workspace(pathlib.Path.cwd())
env = client.environment(embedded.embedded_options(chosen, folder))
graph.build_job(env, chosen, folder)
nodes = env._generate_stream_graph().getStreamNodes().toArray()
pathlib.Path("uids").write_text("\\n".join(node.getTransformationUID() for node in nodes))
"""
    script = subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, start_new_session=True)
    status = script.wait()
    with contextlib.suppress(ProcessLookupError):
        os.killpg(script.pid, signal.SIGKILL)  # its JVM would linger
    assert status == 0
    uids = set((tmp_path / "uids").read_text().splitlines())
    assert uids >= {
        "batch-spool-1",
        "context",
        "cells",
        "track",
        "updates",
        "notes",
    }
