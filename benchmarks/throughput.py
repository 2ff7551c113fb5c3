"""The speed of `quadwatch detect`, the Python API and their peers, as ratios from one run.

    python benchmarks/throughput.py [--stream POSTS.jsonl.gz --peer SCRIPT [ARGUMENT ...]]

The peer is another detector, run as `python SCRIPT STREAM ARGUMENT ...`. All else runs on a simulated city.
Start-up is the time that the same command takes on the first few posts, and is left out of each rate.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from measuring import MACHINE, QUADWATCH, Cost, count_lines, measure
from quadwatch.formats.lines import read_lines
from quadwatch.jobs.simulate import POSTS_FILE, write_city
from quadwatch.models.codec import decode, encode
from quadwatch.models.simulation import City

START_UP_POSTS = 20
SMALL_POSTS = 1000
REPEATS = 3
"""Of what takes seconds at most. The quickest counts."""
PLAIN_JOB = Path(__file__).with_name("plain_job.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--plain-posts", type=int, default=1000, help="for the plain job; 0 skips it")
    parser.add_argument("--config", type=Path, help="settings file")
    parser.add_argument("--stream", type=Path, help="posts on which to time the Python API, and the peer")
    parser.add_argument("--peer", nargs=argparse.REMAINDER, help="a script and its further arguments")
    options = parser.parse_args()
    if options.peer and not options.stream:
        parser.error("--peer needs --stream")

    print(f"{MACHINE}; {options.posts:,} posts in {options.hours:g} hours")
    subprocess.run([QUADWATCH, "setup"], check=True, capture_output=True)
    help_s = quickest(lambda: subprocess.run([QUADWATCH, "--help"], check=True, capture_output=True))
    print(f"quadwatch --help: {help_s:.2f} s", flush=True)
    with tempfile.TemporaryDirectory(prefix="quadwatch-") as name:
        write_city(City(posts=options.posts, hours=options.hours), Path(name))
        posts = Path(name, POSTS_FILE)
        against_plain_job(posts, options.plain_posts, options.config)
        run_api(first_lines(posts, 30 * SMALL_POSTS), options.config)  # loads the models
        if options.stream:
            against_peer(options.stream, options.peer, options.config)
        what_serialises(posts, options.config)


def against_plain_job(posts: Path, plain_posts: int, config: Path | None) -> None:
    detect = [QUADWATCH, "detect", "--out", posts.with_name("run"), "--overwrite"]
    detect += ["--config", config] if config else []
    small = measure([*detect, first_lines(posts, SMALL_POSTS)])
    print(f"quadwatch detect on {SMALL_POSTS:,} posts: {small.wall_s:.1f} s from the prompt", flush=True)
    few = first_lines(posts, START_UP_POSTS)
    rate = report("quadwatch detect", count_lines(posts), measure([*detect, few]), measure([*detect, posts]))
    if plain_posts:
        part = first_lines(posts, plain_posts)
        costs = (measure([sys.executable, PLAIN_JOB, file, posts.with_name("plain")]) for file in (few, part))
        plain_rate = report("The plain job", count_lines(part), *costs)
        print(f"quadwatch detect is {rate / plain_rate:,.0f} times as fast as the plain job", flush=True)


def against_peer(stream: Path, peer: list[str] | None, config: Path | None) -> None:
    """Both unpack the file and parse its JSON."""
    posts, api_s = sum(1 for _ in read_lines(stream)), quickest(lambda: run_api(stream, config), cpu_s)
    print(f"Python API on {stream.name}, models loaded: {api_s:.2f} CPU s, {posts / api_s:,.0f} posts/s")
    if peer:
        command = [sys.executable, peer[0], stream, *peer[1:]]
        peer_s = quickest(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), cpu_s)
        print(f"{Path(peer[0]).name}: {peer_s:.2f} CPU s. The API takes {api_s / peer_s:.2f} times that")


def what_serialises(posts: Path, config: Path | None) -> None:
    """One key is one thread's work, however large the cluster, so the busiest key sets a ceiling.

    A key is charged for its stage, and for coding its letters and its state as a worker does. The copying
    between a worker and the JVM is left out, so a real cluster stays below the ceiling.
    """
    from quadwatch.models.driver import Driver

    key_s, coding_s, call = Counter[tuple[str, str]](), 0.0, Driver._call

    def timed_call(driver: Driver, stage: Any, key: str, inbox: list[Any], now_ms: int) -> Any:
        nonlocal coding_s
        started = time.thread_time()
        output = call(driver, stage, key, inbox, now_ms)
        called = time.thread_time()
        decode(encode(inbox), list[stage.message_type])
        encode(driver.states[stage.name].get(key))
        coding_s += time.thread_time() - called
        key_s[stage.name, key] += time.thread_time() - started
        return output

    with patch.object(Driver, "_call", timed_call):
        started = cpu_s()
        read = run_api(posts, config)
        total_s = cpu_s() - started
    print(f"Python API on the city, models loaded: {read / (total_s - coding_s):,.0f} posts per CPU-second")

    # A key is `region`, `region/` for the root of the quadtree, or `region/shard`.
    by_region = {key: spent_s for key, spent_s in key_s.items() if not key[1].partition("/")[2]}
    by_tile = [spent_s for key, spent_s in key_s.items() if key not in by_region]
    shares = ", ".join(f"{stage} {spent_s / total_s:.0%}" for (stage, _), spent_s in by_region.items())
    print(f"One region's key serialises {sum(by_region.values()) / total_s:.0%} of the time ({shares})")
    print(f"  Its stages run side by side: at most {read / max(by_region.values()):,.0f} posts/s in a region")
    if by_tile:
        print(
            f"  The busiest tile's key takes {max(by_tile) / total_s:.0%}: "
            f"at most {read / max(by_tile):,.0f} posts/s in a city like this one"
        )


def run_api(path: Path, config: Path | None) -> int:
    """From lines of JSON to events. Returns the number of posts."""
    from quadwatch.api import run

    return run((json.loads(line) for _, line in read_lines(path)), config).summary["read"]


def cpu_s() -> float:
    """Of this process, and of its children that have ended."""
    return sum(os.times()[:4])


def quickest(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    def once() -> float:
        started = clock()
        work()
        return clock() - started

    return min(once() for _ in range(REPEATS))


def first_lines(path: Path, count: int) -> Path:
    part = path.with_name(f"first-{count}.jsonl")
    with path.open("rb") as lines:
        part.write_bytes(b"".join(islice(lines, count)))
    return part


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


if __name__ == "__main__":
    main()
