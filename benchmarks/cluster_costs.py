"""What a national stream costs on a standalone cluster, in CPU time and bytes: the figures for sizing one.

Simulated cities go through a real broker to one TaskManager with the production settings. They are sent flat
out, but in batches of about a minute, as on a live stream: each rewrites the state of its keys.
"""

import argparse
import contextlib
import re
import tempfile
import time
import urllib.request
from dataclasses import replace
from pathlib import Path

import msgspec
import psutil
from measuring import MACHINE
from quadwatch.formats.kafka_client import ensure_topic
from quadwatch.formats.kafka_settings import KafkaSettings
from quadwatch.jobs.broker import local_broker
from quadwatch.jobs.cluster import Cluster
from quadwatch.jobs.local_cluster import local_cluster
from quadwatch.jobs.progress import Status
from quadwatch.jobs.replay import replay
from quadwatch.jobs.settings import JobSettings, RunSettings
from quadwatch.jobs.submit import Submission
from quadwatch.models.photos.settings import PhotoSettings
from quadwatch.models.simulation import City, simulate

CITIES = 20
CITIES_APART_DEGREES = 1.5
PARTITIONS = 4
WARM_UP_SHARE = 0.5
IDLE_S = 20
SETTLED_S = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts-per-day", type=int, default=10_000_000)
    parser.add_argument("--hours", type=float, default=1)
    options = parser.parse_args()
    print(MACHINE)
    with (
        tempfile.TemporaryDirectory(prefix="quadwatch-") as name,
        local_broker() as broker,
        local_cluster(Path(name), port=0, slots=1) as local,
    ):
        folder, cluster, status = Path(name), Cluster(local.url), Status()
        posts_per_s = options.posts_per_day / 86_400
        city = City(posts=round(posts_per_s * options.hours * 3600 / CITIES), hours=options.hours)
        warm_up, rest = write_country(city, folder)
        kafka = KafkaSettings(broker.address, "posts", quiet_s=3600)
        ensure_topic(kafka, "posts", PARTITIONS)
        text_only = RunSettings(
            kafka=kafka, job=JobSettings(batch_posts=1), photos=PhotoSettings(enabled=False)
        )
        Submission(cluster, text_only, {}, status).start(None)
        metrics_url = find_metrics(folder / "taskmanager-1.log")

        sent = replay([warm_up], kafka, status)
        wait_until_settled(metrics_url, sent)
        start = cpu_s(metrics_url)
        time.sleep(IDLE_S)
        idle, start_s = cpu_s(metrics_url), time.monotonic()
        posts = replay([rest], kafka, status)
        wait_until_settled(metrics_url, sent + posts)
        busy, busy_s = cpu_s(metrics_url), time.monotonic() - start_s

        print(f"{posts:,} posts of {rest.stat().st_size / posts:.0f} bytes")
        print(f"{'':16}{'idle cores':>12}{'CPU µs a post':>16}{'cores when live':>18}")
        for part in busy:
            idle_cores = (idle[part] - start[part]) / IDLE_S
            per_post_us = (busy[part] - idle[part] - idle_cores * busy_s) / posts * 1e6
            live_cores = idle_cores + per_post_us / 1e6 * posts_per_s
            print(f"{part:16}{idle_cores:12.3f}{per_post_us:16.1f}{live_cores:18.3f}")
        for part, process in processes().items():
            print(f"{part}: {process.memory_info().rss / 1e6:,.0f} MB resident")
        savepoint = Path(cluster.stop(cluster.find(None), None).removeprefix("file:"))
        print(f"Savepoint: {sum(file.stat().st_size for file in savepoint.iterdir()) / 1e6:,.0f} MB")


def write_country(city: City, folder: Path) -> tuple[Path, Path]:
    """The start of the stream, and the rest."""
    posts = []
    for number in range(CITIES):
        placed = replace(city, seed=number, lon=city.lon + number * CITIES_APART_DEGREES)
        for post in map(msgspec.to_builtins, simulate(placed).posts()):
            posts.append(post | {"id": f"{number}-{post['id']}", "user": f"{number}-{post['user']}"})
    posts.sort(key=lambda post: post["time"])
    cut = round(len(posts) * WARM_UP_SHARE)
    files = folder / "start.jsonl", folder / "rest.jsonl"
    for file, part in zip(files, (posts[:cut], posts[cut:]), strict=True):
        file.write_bytes(msgspec.json.Encoder().encode_lines(part))
    return files


def find_metrics(log: Path) -> str:
    return (
        "http://127.0.0.1:" + re.findall(r"PrometheusReporter HTTP server on port (\d+)", log.read_text())[0]
    )


def stage_totals(url: str, metric: str) -> dict[str, float]:
    with urllib.request.urlopen(url) as page:
        found = re.findall(rf'_stage_{metric}\{{.*stage="(\w+)".*\}} (.*)', page.read().decode())
    return {stage: float(value) for stage, value in found}


def wait_until_settled(url: str, posts: int) -> None:
    """Until every post is read, and the stages after the clock have stopped working."""
    before = None
    while (now := stage_totals(url, "cpu_microseconds") | {"clock": 0}) != before or (
        stage_totals(url, "read").get("clock") != posts
    ):
        before = now
        time.sleep(SETTLED_S)


def processes() -> dict[str, psutil.Process]:
    """The worker, and the JVM that started it."""
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "pyflink.fn_execution.beam.beam_boot" in process.cmdline():
                jvm = next(parent for parent in process.parents() if parent.name() == "java")
                return {"Python worker": process, "TaskManager JVM": jvm}
    raise RuntimeError("the job has no worker")


def cpu_s(url: str) -> dict[str, float]:
    """The stages' time is part of the worker's."""
    stages = {
        f"  {stage}": total / 1e6 for stage, total in sorted(stage_totals(url, "cpu_microseconds").items())
    }
    worker, jvm = ({part: sum(process.cpu_times()[:2])} for part, process in processes().items())
    return worker | stages | jvm


if __name__ == "__main__":
    main()
