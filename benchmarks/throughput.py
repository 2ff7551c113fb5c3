"""Throughput on a simulated city: `quadwatch detect`, the Python API and the plain way, in one run.

Start-up is the time that the same command takes on the first few posts, and is left out of each rate.
"""

import argparse
import contextlib
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import psutil
from quadwatch.jobs.simulate import POSTS_FILE, write_city
from quadwatch.models.simulation import City

START_UP_POSTS = 20
SAMPLE_EVERY_S = 0.25
QUADWATCH = Path(sys.executable).with_name("quadwatch")
PLAIN_JOB = Path(__file__).with_name("plain_job.py")


@dataclass
class Cost:
    """Of a command and all its descendants together."""

    wall_s: float
    cpu_s: float
    peak_mb: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument(
        "--plain-posts", type=int, default=1500, help="the slice for the plain way; 0 skips it"
    )
    parser.add_argument("--config", type=Path, help="settings file")
    options = parser.parse_args()
    config = ["--config", options.config] if options.config else []

    print(
        f"{platform.platform()}, {os.cpu_count()} cores; {options.posts:,} posts in {options.hours:g} hours"
    )
    subprocess.run([QUADWATCH, "setup"], check=True, capture_output=True)
    with tempfile.TemporaryDirectory(prefix="quadwatch-") as name:
        folder = Path(name)
        write_city(City(posts=options.posts, hours=options.hours), folder)
        posts = folder / POSTS_FILE
        few = first_lines(posts, START_UP_POSTS)

        detect = [QUADWATCH, "detect", "--out", folder / "run", "--overwrite", *config]
        start_up, whole = measure([*detect, few]), measure([*detect, posts])
        rate = report("quadwatch detect", count_lines(posts), start_up, whole)

        if options.plain_posts:
            part = first_lines(posts, options.plain_posts)
            start_up, whole = (
                measure([sys.executable, PLAIN_JOB, file, folder / "plain"]) for file in (few, part)
            )
            plain_rate = report("plain way", count_lines(part), start_up, whole)
            print(f"quadwatch detect is {rate / plain_rate:,.0f} times as fast as the plain way")

        print(f"Python API: {api_rate(posts, options.config):,.0f} posts per CPU-second, models loaded")


def first_lines(path: Path, count: int) -> Path:
    part = path.with_name(f"first-{count}.jsonl")
    with path.open("rb") as lines:
        part.write_bytes(b"".join(islice(lines, count)))
    return part


def count_lines(path: Path) -> int:
    with path.open("rb") as lines:
        return sum(1 for _ in lines)


def measure(command: list[str | Path]) -> Cost:
    """By sampling, since the JVM and the workers end without anyone collecting their usage."""
    cpu_s: dict[psutil.Process, float] = {}
    peak_bytes = 0
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        root = psutil.Popen(command, stdout=log, stderr=log)
        while root.poll() is None:
            resident_bytes = 0
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [root, *root.children(recursive=True)]:
                    cpu_s[process] = sum(process.cpu_times()[:2])
                    resident_bytes += process.memory_info().rss
            peak_bytes = max(peak_bytes, resident_bytes)
            time.sleep(SAMPLE_EVERY_S)
        wall_s = time.perf_counter() - started
        # The plain job's JVM outlives it by some seconds, and would slow whatever is measured next.
        psutil.wait_procs(cpu_s, timeout=30)
        if root.returncode:
            log.seek(0)
            sys.exit(log.read().decode(errors="replace"))
    return Cost(wall_s, sum(cpu_s.values()), peak_bytes / 1e6)


def report(name: str, posts: int, start_up: Cost, whole: Cost) -> float:
    if whole.wall_s <= start_up.wall_s:
        sys.exit(f"{name}: {posts:,} posts are too few to tell from start-up")
    rate = (posts - START_UP_POSTS) / (whole.wall_s - start_up.wall_s)
    print(
        f"{name}: {rate:,.0f} posts/s on {posts:,} posts; "
        f"{whole.wall_s:.1f} s (start-up {start_up.wall_s:.1f}), "
        f"{whole.cpu_s:.1f} CPU s (start-up {start_up.cpu_s:.1f}), peak memory {whole.peak_mb:,.0f} MB",
        flush=True,
    )
    return rate


def api_rate(path: Path, config: Path | None) -> float:
    """From lines of JSON to events."""
    from quadwatch.api import run

    with path.open("rb") as lines:
        run(map(json.loads, islice(lines, 1000)), config)  # loads the models
        lines.seek(0)
        started = time.process_time()
        results = run(map(json.loads, lines), config)
    return results.summary["read"] / (time.process_time() - started)


if __name__ == "__main__":
    main()
