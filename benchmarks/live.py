"""Quadwatch on a real broker with stock limits, with RocksDB and the default settings."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from kafka import KafkaConsumer
from measuring import MACHINE, QUADWATCH, count_lines, measure
from quadwatch.formats.kafka_client import ensure_topic
from quadwatch.formats.kafka_settings import KafkaSettings
from quadwatch.jobs.broker import local_broker
from quadwatch.jobs.jars import ensure_jars
from quadwatch.jobs.settings import RunSettings
from quadwatch.jobs.simulate import POSTS_FILE, write_city
from quadwatch.models.simulation import City
from throughput import START_UP_POSTS, first_lines, report

PARTITIONS = 4
CITIES = 80
"""The live load is this many cities side by side, each about as busy as one with a million posts a day."""
CITY_HOURS = 6
LEVELS = ("read_committed", "read_uncommitted")
"""All steps of a run end at one phase of the checkpoints. The second figure plus an interval is the worst."""
BIG_EVENT_S = 3600
BIG_EVENT_DEGREES = 0.03
BIG_EVENT_WORDS = ["fire", "smoke", "flames", "explosion", "evacuated", "sirens", "firefighters", "burning"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    figures = parser.add_subparsers(required=True)
    for name, run, defaults in (
        ("throughput", throughput, {"posts": 1_000_000}),
        ("latency", latency, {"rate": 1000, "seconds": 200}),
        ("big-event", big_event, {"posts": 110_000}),
    ):
        figure = figures.add_parser(name, help=run.__doc__)
        figure.set_defaults(run=run)
        for flag, default in defaults.items():
            figure.add_argument(f"--{flag}", type=int, default=default)
    options = vars(parser.parse_args())
    print(f"{MACHINE}, shared with the broker", flush=True)
    subprocess.run([QUADWATCH, "setup"], check=True, capture_output=True)
    ensure_jars("connector")
    with tempfile.TemporaryDirectory(prefix="quadwatch-") as folder, local_broker() as broker:
        options.pop("run")(Path(folder), broker.address, **options)


def throughput(folder: Path, address: str, posts: int) -> None:
    """A backlog in a topic, beside the same posts in a file."""
    write_city(City(posts=posts, hours=24), folder)
    whole = folder / POSTS_FILE
    files = [first_lines(whole, START_UP_POSTS), whole]
    for file in files:
        subprocess.run(replay(file, address, file.stem), check=True, capture_output=True)
    detect = [QUADWATCH, "detect", "--overwrite", "--out"]
    from_files = (measure([*detect, folder / "file", file]) for file in files)
    file_rate = report("File", count_lines(whole), *from_files)
    from_topics = (
        measure([*detect, folder / "kafka", "--kafka", address, "--topic", file.stem, "--until-end"])
        for file in files
    )
    kafka_rate = report("Kafka", count_lines(whole), *from_topics)
    same = len({(folder / run / "updates.jsonl").read_bytes() for run in ("file", "kafka")}) == 1
    verdict = "the same" if same else "OTHER"
    print(f"Kafka has {kafka_rate / file_rate:.0%} of the file's rate, and {verdict} updates")


def latency(folder: Path, address: str, rate: int, seconds: int) -> None:
    """From the moment a step and its lateness have passed to a read_committed consumer."""
    load = write_posts(folder, side_by_side(simulate(folder, rate * seconds, CITY_HOURS), rate))
    settings = RunSettings(kafka=KafkaSettings(address, "posts"))
    ensure_topic(settings.kafka, "posts", PARTITIONS)
    detect = [QUADWATCH, "detect", "--kafka", address, "--topic", "posts", "--state", folder / "state"]
    with subprocess.Popen(detect, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:
        try:
            while not any(folder.glob("state/checkpoints/*/chk-*/_metadata")):
                if job.poll() is not None:
                    sys.exit(job.communicate()[1])
                time.sleep(0.5)
            paced = [*replay(load, address, "posts"), "--speed", "1", "--shift"]
            with subprocess.Popen(paced) as producer, ThreadPoolExecutor() as pool:
                arrivals = dict(zip(LEVELS, pool.map(partial(watch, address, producer), LEVELS), strict=True))
        finally:
            job.terminate()
            job.communicate()
    print(f"{rate:,} posts/s, checkpoints every {settings.checkpoint_interval_s:g} s")
    lateness_s = settings.kafka.lateness_s
    for level, seen in arrivals.items():
        if not seen:
            sys.exit("no update came: give more --seconds")
        delays_s = [seen_s - step_s - lateness_s for step_s, seen_s in seen]
        median, p99 = np.percentile(delays_s, [50, 99])
        last_s = [f"{seen_s - step_s - lateness_s:.1f}" for step_s, seen_s in dict(seen).items()]
        print(f"{level}: {len(seen):,} updates, median {median:.1f} s, p99 {p99:.1f} s")
        print(f"  the last update of each step: {', '.join(last_s)} s")
    written_s = max(seen_s - step_s - lateness_s for step_s, seen_s in arrivals["read_uncommitted"])
    print(f"If a checkpoint is just missed: {written_s + settings.checkpoint_interval_s:.1f} s")


def watch(address: str, producer: subprocess.Popen[bytes], level: str) -> list[tuple[float, float]]:
    """For each update, the end of its step and the time at which it came."""
    seen = []
    with closing(updates_consumer(address, level)) as consumer:
        while producer.poll() is None:
            for record in chain(*consumer.poll(timeout_ms=200).values()):
                step_end = datetime.fromisoformat(json.loads(record.value)["updated_at"])
                seen.append((step_end.timestamp(), time.time()))
    return seen


def big_event(folder: Path, address: str, posts: int) -> None:
    """One fire that very many people post about, in an ordinary day. Its event cites most of their posts."""
    background = simulate(folder, 20_000, 24)
    witness = background[len(background) // 2]
    start, draw = datetime.fromisoformat(witness["time"]), random.Random(0)
    # Posts that read alike would be set aside as copies.
    words = sorted({word for post in background for word in post["text"].split() if word.isalpha()})
    crowd = (
        {
            "id": f"fire-{n}",
            "user": f"witness-{n}",
            "time": (start + timedelta(seconds=n * BIG_EVENT_S / posts)).isoformat(),
            "lat": draw.gauss(witness["lat"], BIG_EVENT_DEGREES),
            "lon": draw.gauss(witness["lon"], BIG_EVENT_DEGREES),
            "text": " ".join(["#refineryfire", *draw.sample(BIG_EVENT_WORDS, 2), *draw.sample(words, 4)]),
        }
        for n in range(posts)
    )
    file = write_posts(folder, [*background, *crowd])
    subprocess.run([*replay(file, address, "posts"), "--sort"], check=True, capture_output=True)
    cost = measure([QUADWATCH, "detect", "--kafka", address, "--topic", "posts", "--until-end"])
    with closing(updates_consumer(address)) as consumer:
        records = [record.value for record in consumer]
    cited: Counter[str] = Counter()
    for update in map(json.loads, records):
        cited[update["id"]] += sum(name.startswith("fire-") for name in update["added_post_ids"])
    print(
        f"The largest event cites {max(cited.values()):,} of the {posts:,} posts. The topic has "
        f"{len(records):,} updates of at most {max(map(len, records)) / 1000:.0f} kB; "
        f"{cost.wall_s:.0f} s, peak memory {cost.peak_mb:,.0f} MB"
    )


def simulate(folder: Path, posts: int, hours: float) -> list[dict[str, Any]]:
    write_city(City(posts=posts, hours=hours), folder)
    return [json.loads(line) for line in (folder / POSTS_FILE).read_bytes().splitlines()]


def side_by_side(posts: list[dict[str, Any]], rate: int) -> Iterable[dict[str, Any]]:
    """Each stretch of one city's stream becomes a city of its own, a degree further east."""
    length, start = len(posts) // CITIES, datetime.now(UTC)
    for number in range(length * CITIES):
        rank, city = divmod(number, CITIES)
        post = posts[city * length + rank]
        moment = start + timedelta(seconds=number / rate)
        yield post | {"time": moment.isoformat(), "lon": post["lon"] + city, "user": f"{city}-{post['user']}"}


def write_posts(folder: Path, posts: Iterable[dict[str, Any]]) -> Path:
    with (folder / "load.jsonl").open("w") as file:
        file.writelines(f"{json.dumps(post)}\n" for post in posts)
    return folder / "load.jsonl"


def replay(file: Path, address: str, topic: str) -> list[str | Path]:
    return [QUADWATCH, "replay", file, "--kafka", address, "--topic", topic, "--partitions", str(PARTITIONS)]


def updates_consumer(address: str, level: str = "read_committed") -> KafkaConsumer:
    return KafkaConsumer(
        "posts-updates",
        bootstrap_servers=address,
        isolation_level=level,
        auto_offset_reset="earliest",
        consumer_timeout_ms=5000,
    )


if __name__ == "__main__":
    main()
