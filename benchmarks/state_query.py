"""How long `quadwatch state` takes, start-up included, on a savepoint of the live job with many cells."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from quadwatch.api import read_state
from quadwatch.jobs.broker import local_broker
from quadwatch.jobs.simulate import POSTS_FILE, write_city
from quadwatch.models.simulation import City

QUADWATCH = Path(sys.executable).with_name("quadwatch")
POLL_S = 2
USED_SHARE = 0.99
"""The job holds back the last minute's posts."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cities", type=int, default=8, help="side by side, each with over 1,000 cells")
    options = parser.parse_args()
    cities = [City(posts=15_000, hours=30, seed=i, lon=City.lon + i) for i in range(options.cities)]
    city = cities[0]
    print(f"{platform.platform()}, {os.cpu_count()} cores; {len(cities)} cities of {city.posts:,} posts")

    with tempfile.TemporaryDirectory(prefix="quadwatch-") as name:
        folder = Path(name)
        savepoint = take_savepoint(cities, folder)
        place = ["--lat", str(city.lat), "--lon", str(city.lon)]
        for query in (
            ["contents"],
            ["baseline", *place],
            ["baseline", *place, "--time", city.start],
            ["cells", "--out", "cells.geojson"],
            ["cells", "--out", "cells.parquet"],
            ["events"],
        ):
            started = time.perf_counter()
            subprocess.run(
                [QUADWATCH, "state", savepoint, *query], cwd=folder, check=True, capture_output=True
            )
            print(f"{time.perf_counter() - started:5.1f} s  {' '.join(query)}", flush=True)
        cells = json.loads((folder / "cells.geojson").read_bytes())["features"]
        size_mb = sum(file.stat().st_size for file in savepoint.iterdir()) / 1e6
        print(f"The savepoint has {len(cells):,} cells, and takes {size_mb:.0f} MB")


def take_savepoint(cities: list[City], folder: Path) -> Path:
    files = [folder / str(city.seed) / POSTS_FILE for city in cities]
    for city, file in zip(cities, files, strict=True):
        write_city(city, file.parent)
    enough_posts = USED_SHARE * sum(city.posts for city in cities)
    with local_broker() as broker:
        topic = ["--kafka", broker.address, "--topic", "posts"]
        subprocess.run([QUADWATCH, "replay", *files, *topic], check=True, capture_output=True)
        detect = [QUADWATCH, "detect", *topic, "--state", folder / "state"]
        with subprocess.Popen(detect, stdout=subprocess.PIPE, text=True) as job:
            try:
                while job.poll() is None and checkpointed_posts(folder / "state") < enough_posts:
                    time.sleep(POLL_S)
            finally:
                job.terminate()
            savepoint = job.communicate()[0].strip()
    return Path(savepoint or sys.exit("the job left no savepoint"))


def checkpointed_posts(state: Path) -> int:
    newest = max(state.glob("checkpoints/*/*/_metadata"), key=lambda file: file.stat().st_mtime, default=None)
    return int(read_state(newest).regions().posts.sum()) if newest else 0


if __name__ == "__main__":
    main()
