"""The inputs of `commands.py`, each made when a case first asks for it."""

import csv
import random
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cached_property
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
from measuring import QUADWATCH
from outputs import made_up_updates
from quadwatch.api import read_state, run
from quadwatch.formats.events import fold_updates
from quadwatch.formats.results import EVENTS_FILE, UPDATES_FILE
from quadwatch.formats.totals import TOTALS_FILE, total_records
from quadwatch.jobs.broker import local_broker
from quadwatch.jobs.simulate import POSTS_FILE, write_city
from quadwatch.models.simulation import City
from quadwatch.models.simulation.scenes import View
from quadwatch.models.space import to_grid
from quadwatch.models.totals import total_counts
from quadwatch.models.units import DAY_S

WORDS = ["power", "is", "out", "on", "the", "whole", "street,", "café", '"fire"', "near", "#station", "again"]
TABLE_SPAN_S = 30 * DAY_S
GROUP_POSTS = 10
LABELS = ("no_event", "incident", "sport")
POLL_S = 2
SAVED_SHARE = 0.95
"""A live job holds back its last minutes' posts."""


@dataclass
class Inputs:
    folder: Path
    posts: int
    rows: int
    events: int
    groups: int
    photos: int
    cities: int

    def new(self, name: str) -> Path:
        (self.folder / name).mkdir(parents=True)
        return self.folder / name

    @cached_property
    def city(self) -> Path:
        write_city(City(posts=self.posts), folder := self.new("city"))
        return folder

    @property
    def posts_file(self) -> Path:
        return self.city / POSTS_FILE

    def read_posts(self, count: int | None = None) -> list[dict]:
        with self.posts_file.open("rb") as lines:
            return list(map(msgspec.json.decode, islice(lines, count)))

    @cached_property
    def city_updates(self) -> Path:
        return _write(self.folder / UPDATES_FILE, run(self.read_posts()).updates)

    @cached_property
    def table(self) -> Path:
        """A CSV in random order of time."""
        draw, path = random.Random(1), self.new("table") / "posts.csv"
        texts = [" ".join(draw.choices(WORDS, k=draw.randint(5, 25))) for _ in range(10_000)]
        start = datetime(2025, 6, 1, tzinfo=timezone(timedelta(hours=2)))
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "created_at", "Latitude", "Longitude", "username", "caption"])
            writer.writerows(
                (
                    1_900_000_000_000_000_001 + 7 * row,
                    (start + timedelta(seconds=int(draw.random() * TABLE_SPAN_S))).isoformat(),
                    f"{52.3 + draw.random() / 10:.5f}",
                    f"{4.8 + draw.random() / 5:.5f}",
                    f"user_{row % 50_021}",
                    texts[row % len(texts)],
                )
                for row in range(self.rows)
            )
        return path

    @cached_property
    def run(self) -> Path:
        """The folder of a finished run, with made-up events."""
        folder, updates = self.new("run"), list(made_up_updates(self.events))
        _write(folder / UPDATES_FILE, updates)
        _write(folder / EVENTS_FILE, fold_updates(updates))
        places = [
            (int(1000 * datetime.fromisoformat(each.start).timestamp()), *to_grid(each.lat, each.lon))
            for each in updates
        ]
        _write(folder / TOTALS_FILE, total_records(total_counts(*np.array(places).T)))
        return folder

    @cached_property
    def groups_file(self) -> Path:
        """The labels mean nothing. The groups lie on ten dates, so that `train` cross-validates."""
        posts, groups = self.read_posts(self.groups * GROUP_POSTS), []
        for n in range(self.groups):
            held = [post | {"time": f"2025-06-1{n % 10}T12:00:00Z"} for post in posts[n :: self.groups]]
            groups.append({"id": str(n), "label": LABELS[n % len(LABELS)], "posts": held})
        return _write(self.folder / "groups.jsonl", groups)

    @cached_property
    def albums(self) -> tuple[Path, Path]:
        """Two folders of generated photos."""
        folders = self.new("photos/one"), self.new("photos/other")
        for n in range(self.photos):
            (folders[n % 2] / f"{n}.jpg").write_bytes(View(0, n, 0).jpeg())
        return folders

    @cached_property
    def savepoint(self) -> Path:
        """Of the live job, on cities that lie side by side and have over 1,000 cells each."""
        cities = [City(posts=15_000, hours=30, seed=i, lon=City.lon + i) for i in range(self.cities)]
        files = [self.new(f"city-{city.seed}") / POSTS_FILE for city in cities]
        for city, file in zip(cities, files, strict=True):
            write_city(city, file.parent)
        enough_posts, state = SAVED_SHARE * sum(city.posts for city in cities), self.folder / "state"
        with local_broker() as broker:
            topic = ["--kafka", broker.address, "--topic", "posts"]
            subprocess.run([QUADWATCH, "replay", *files, *topic], check=True, capture_output=True)
            detect = [QUADWATCH, "detect", *topic, "--state", state, "--no-photos"]
            with subprocess.Popen(
                detect, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            ) as job:
                try:
                    while job.poll() is None and _checkpointed_posts(state) < enough_posts:
                        time.sleep(POLL_S)
                finally:
                    job.terminate()
                savepoint = job.communicate()[0].strip()
        return Path(savepoint or sys.exit("the job left no savepoint"))


def _checkpointed_posts(state: Path) -> int:
    newest = max(state.glob("checkpoints/*/*/_metadata"), key=lambda file: file.stat().st_mtime, default=None)
    return int(read_state(newest).regions().posts.sum()) if newest else 0


def _write(path: Path, records: object) -> Path:
    path.write_bytes(msgspec.json.Encoder().encode_lines(records))
    return path
