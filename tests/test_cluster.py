"""One job's life on a real standalone cluster with a real broker. The tests look at what it went through."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import time
import urllib.request
from collections import Counter
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from commands import QUADWATCH
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.errors import RetriableError
from quadwatch import api
from quadwatch.formats.kafka_settings import KafkaSettings
from quadwatch.jobs.progress import Status
from quadwatch.jobs.replay import replay
from quadwatch.models.compiled import MACHINE_CODE_FOLDER
from quadwatch.models.text.table import table_path
from updates import as_finished

PATIENCE_S = 400
TOPIC = "cluster-posts"
JOB = f"quadwatch-{TOPIC}"
PARTITIONS = 2
PORTIONS = 6
NORTH = {"name": "north", "south": 0, "west": -180, "north": 90, "east": 180}


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition.__name__} never held"
        time.sleep(0.1)
    return result


class Site:
    """A running `quadwatch cluster`, a topic, and the commands of their operator."""

    def __init__(self, folder, cluster, broker):
        self.folder, self.cluster, self.broker, self.sent = folder, cluster, broker, 0
        self.url = re.search(r"http://[\d.:]+\d", cluster.stdout.readline())[0]
        # The test decides when time moves on.
        kafka = {"brokers": broker.address, "topic": TOPIC, "quiet_s": 3600}
        self.settings = {"kafka": kafka, "job": {"checkpoint_interval_s": 3}, "photos": {"enabled": False}}

    def run(self, command, *arguments, status=0, **sections):
        if command in ("submit", "upgrade", "doctor"):
            (self.folder / "settings.yaml").write_text(json.dumps(self.settings | sections))
            arguments = [*arguments, "--config", self.folder / "settings.yaml"]
        done = subprocess.run(
            [QUADWATCH, command, "--cluster", self.url, *arguments],
            env=os.environ | {"TMPDIR": str(self.folder)},
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr.splitlines()[-1] if status else done.stdout

    def jobs(self):
        return [json.loads(line) for line in self.run("jobs", "--json").splitlines()]

    def send(self, posts):
        file = self.folder / "portion.jsonl"
        file.write_text("".join(json.dumps(post) + "\n" for post in posts))
        self.sent += replay(
            [file], KafkaSettings(self.broker.address, TOPIC), Status(), partitions=PARTITIONS
        )

    def send_until_in_flight(self, posts):
        """Returns as soon as an update is written, which is before a checkpoint commits it."""
        with self.consumer("read_uncommitted") as consumer:
            updates = TopicPartition(f"{TOPIC}-updates", 0)
            consumer.assign([updates])
            consumer.seek(updates, consumer.end_offsets([updates])[updates])
            self.send(posts)
            wait_for(lambda: consumer.poll(100))

    def has_caught_up(self):
        """Flink commits the group's offsets at each checkpoint."""
        try:
            with KafkaAdminClient(bootstrap_servers=self.broker.address) as admin:
                offsets = admin.list_group_offsets(JOB)[JOB]
        except RetriableError:  # a broker takes a moment to set up its groups
            return False
        return sum(each.offset for each in offsets.values()) == self.sent

    def committed(self, topic):
        with self.consumer("read_committed") as consumer:
            partition, records = TopicPartition(topic, 0), []
            consumer.assign([partition])
            consumer.seek_to_beginning()
            end = consumer.end_offsets([partition])[partition]
            while consumer.position(partition) < end:
                records += consumer.poll(200).get(partition, [])
        return [json.loads(record.value) for record in records]

    def consumer(self, isolation):
        return contextlib.closing(
            KafkaConsumer(bootstrap_servers=self.broker.address, isolation_level=isolation)
        )

    def workers(self):
        found = []
        for process in self.cluster.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                found += [process] if "pyflink.fn_execution.beam.beam_boot" in process.cmdline() else []
        return found

    def listeners(self):
        processes = self.cluster.children(recursive=True)
        return [
            each.laddr
            for process in processes
            for each in process.net_connections()
            if each.status == "LISTEN"
        ]

    def metrics(self):
        logs = "".join(log.read_text() for log in self.folder.glob("cluster/*.log"))
        ports = set(map(int, re.findall(r"Started PrometheusReporter HTTP server on port (\d+)", logs)))
        ports &= {address.port for address in self.listeners()}
        return "".join(urllib.request.urlopen(f"http://127.0.0.1:{port}").read().decode() for port in ports)

    def restores(self):
        return len(
            re.findall(
                r"Restoring job \w+ from Checkpoint", (self.folder / "cluster/jobmanager.log").read_text()
            )
        )


def kill_task_manager(site):
    next(parent for parent in site.workers()[0].parents() if parent.name() == "java").kill()


def kill_worker(site):
    site.workers()[0].kill()


def kill_broker(site):
    site.broker.kill()
    site.broker.start()


@pytest.fixture(scope="module")
def posts(city_posts):
    """A bad post among the first, and at the end one much later for each partition, to close every event."""
    sample = city_posts[10]
    closers = [sample | {"id": f"end{n}", "time": "2026-01-01T00:00:00Z"} for n in range(PARTITIONS)]
    return [*city_posts[:10], sample | {"id": "nowhere", "lat": 0, "lon": 0}, *city_posts[10:], *closers]


@pytest.fixture(scope="module")
def expected(posts):
    return api.run(posts)


@pytest.fixture(scope="module")
def portions(posts, expected):
    """The stream, cut so that each portion brings updates."""
    times = sorted(each["updated_at"] for each in expected.updates if each["status"] != "closed")
    cuts = [datetime.fromisoformat(times[len(times) * n // PORTIONS]) for n in range(1, PORTIONS)]
    parts = [[] for _ in range(PORTIONS)]
    for post in posts:
        parts[sum(datetime.fromisoformat(post["time"]) >= cut for cut in cuts)].append(post)
    return parts


@pytest.fixture(scope="module")
def life(tmp_path_factory, broker, portions, expected):
    folder = tmp_path_factory.mktemp("site")
    # The workers have no token table and cannot fetch one. They share our machine code, to save time.
    (folder / "cache").mkdir()
    (folder / "cache/compiled").symlink_to(MACHINE_CODE_FOLDER.parent)
    variables = {"QUADWATCH_CACHE": str(folder / "cache"), "HF_HOME": str(folder), "HF_HUB_OFFLINE": "1"}
    with psutil.Popen(
        [QUADWATCH, "cluster", folder / "cluster", "--port", "0", "--slots", "2"],
        env=os.environ | variables | {"SOME_PASSWORD": "not for the log"},
        stdout=subprocess.PIPE,
        text=True,
    ) as cluster:
        try:
            seen = live_through(Site(folder, cluster, broker), iter(portions), len(expected.updates))
            seen.processes = cluster.children(recursive=True)
        finally:
            cluster.terminate()
    return seen


def live_through(site, portions, update_count):
    seen = SimpleNamespace(folder=site.folder, restores=[])
    site.send(next(portions))
    seen.doctor = site.run("doctor")
    site.run("submit")
    wait_for(site.has_caught_up)
    wait_for(lambda: "stage_opened" in site.metrics())
    seen.metrics, seen.listeners, seen.first_posts = site.metrics(), site.listeners(), site.sent

    for kill in (kill_task_manager, kill_worker, kill_broker):
        site.send_until_in_flight(next(portions))
        kill(site)
        wait_for(site.has_caught_up)
        seen.restores.append(site.restores())

    seen.second_submit = site.run("submit", status=2)
    seen.other_tiles = site.run("upgrade", status=2, cells={"tile_level": 8})
    seen.too_wide = site.run("upgrade", "--parallelism", "3", status=2)
    seen.jobs_after_refusals = site.jobs()

    site.send_until_in_flight(next(portions))
    site.run("upgrade", "--parallelism", "2", job={"checkpoint_interval_s": 2, "batch_posts": 200})
    seen.failed_upgrade = site.run("upgrade", "--flink", "python.executable=no-such-python", status=1)
    advice = shlex.split(re.search("`quadwatch (.*)`", seen.failed_upgrade)[1])
    seen.other_regions = site.run(*advice, status=2, regions=[NORTH])
    site.send(next(portions))
    site.run(*advice)
    wait_for(lambda: len(site.committed(f"{TOPIC}-updates")) >= update_count)
    seen.savepoint = site.run("stop").strip()
    seen.jobs = site.jobs()
    seen.updates, seen.rejected = site.committed(f"{TOPIC}-updates"), site.committed(f"{TOPIC}-rejected")
    return seen


def test_after_kills_and_upgrades_no_update_is_lost_and_none_comes_twice(life, expected):
    def by_event(updates):
        return sorted(updates, key=lambda update: update["id"])  # stable, so each event's order counts too

    assert by_event(as_finished(life.updates)) == by_event(expected.updates)
    assert [each["id"] for each in life.rejected] == ["nowhere"]


def test_a_killed_task_manager_or_worker_sends_the_job_back_to_a_checkpoint(life):
    assert 0 < life.restores[0] < life.restores[1]


def test_what_cannot_work_is_refused_while_the_job_still_runs(life):
    assert f"{JOB} is already running" in life.second_submit
    assert re.search("goes on unchanged: .*cells.tile_level was 9 and is now 8", life.other_tiles)
    assert re.search("goes on unchanged: a parallelism of 3 .* has 2", life.too_wide)
    assert [job["state"] for job in life.jobs_after_refusals] == ["RUNNING"]


def test_a_failed_upgrade_gives_its_cause_and_the_way_back(life):
    assert re.search("no-such-python.*quadwatch submit .* --resume", life.failed_upgrade)


def test_a_savepoint_refuses_other_regions(life):
    assert re.search('regions was .*"world".* and is now .*"north"', life.other_regions)


def test_the_list_shows_each_job_and_where_it_was_saved(life):
    assert [(job["name"], job["state"], job["parallelism"]) for job in life.jobs] == [
        (JOB, "FINISHED", 1),
        (JOB, "FINISHED", 2),
        (JOB, "CANCELED", 1),
        (JOB, "FINISHED", 1),
    ]
    assert life.jobs[-1]["last_saved"] == life.savepoint
    assert Path(life.savepoint.removeprefix("file:"), "_metadata").exists()


def test_prometheus_sees_posts_rejections_and_each_stage(life):
    totals = Counter()
    for name, labels, value in re.findall(
        r"^\w+_operator_stage_(\w+)\{(.*)\} (.*)", life.metrics, re.MULTILINE
    ):
        label = dict(re.findall(r'(\w+)="(.*?)"', labels))
        totals[name, label.get("reason", label["stage"])] += float(value)
    assert totals["read", "clock"] == life.first_posts
    assert totals["reason_rejected", "impossible_position"] == 1
    assert all(totals[each] for each in [("used", "context"), ("candidates", "cells"), ("opened", "track")])
    assert all(totals["cpu_microseconds", stage] for stage in ("clock", "parse", "context", "cells", "track"))


def test_the_alert_rules_use_metrics_that_exist(life):
    used = set(re.findall(r"\bflink_\w+", (files("quadwatch.flink_conf") / "alerts.yaml").read_text()))
    assert used and used <= set(re.findall(r"^flink_\w+", life.metrics, re.MULTILINE))


def test_the_job_brings_the_workers_their_model(life):
    assert (life.folder / "cache" / table_path().name).read_bytes() == table_path().read_bytes()


def test_the_cluster_listens_on_loopback_and_logs_no_environment(life):
    assert {address.ip for address in life.listeners} == {"127.0.0.1"}
    assert [log.name for log in life.folder.rglob("*.log") if b"SOME_PASSWORD" in log.read_bytes()] == []


def test_nothing_outlives_the_cluster(life):
    def is_gone(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(is_gone, life.processes)))


def test_the_doctor_finds_the_broker_and_the_cluster(life):
    assert re.search(f"ok +Kafka .*{TOPIC}\nok +Cluster .*free slots: 2", life.doctor)
