"""Whether ten times the posts cost at most eleven times the time, on streams that are hard in different ways.

    python benchmarks/cliffs.py [CASE ...] [--method M ...] [--flink] [--posts 100000]

Each stream is a simulated city, changed as its case says, and runs with a tenth of the posts and with all of
them over the same span of time. Start-up is left out: the API has its models loaded, and `quadwatch detect`
has the CPU time of a run on 100 posts taken off. The API holds every post in memory, so what has to stay
bounded there is the state: the most bytes that the Flink job would store after any batch. With --flink it is
the peak memory of all processes.
"""

import argparse
import json
import multiprocessing
import random
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import msgspec
from measuring import MACHINE, QUADWATCH, count_lines, measure
from quadwatch.api import run
from quadwatch.formats.results import EVENTS_FILE
from quadwatch.models.codec import encode
from quadwatch.models.driver import Driver
from quadwatch.models.gazetteer import towns
from quadwatch.models.methods import METHOD_STAGES
from quadwatch.models.simulation import City, simulate

START_UP_POSTS = 100
LOADING_POSTS = 3000
"""Enough for every method to find something, and so to load all that it uses."""
WANTED_RATIO = 11


class Cost(NamedTuple):
    cpu_s: float
    mb: float
    events: int


@cache
def _city(posts: int, hours: float, start: str) -> bytes:
    return msgspec.json.encode(list(simulate(City(posts=posts, hours=hours, start=start)).posts()))


def city(posts: int, hours: float = 24, start: str = City.start) -> list[dict]:
    """An ordinary day"""
    return msgspec.json.decode(_city(posts, hours, start))


def point(posts: int) -> list[dict]:
    """One point, in ten minutes

    Each post is by another author, and a quiet morning comes first.
    """
    morning = city(posts // 100 + START_UP_POSTS, 8, "2025-06-13T04:00:00Z")
    crowd = city(posts)
    for index, post in enumerate(crowd):
        minute, second = divmod(600 * index // posts, 60)
        post.update(
            time=f"2025-06-13T12:{minute:02}:{second:02}Z", lat=City.lat, lon=City.lon, user=f"u{index}"
        )
        post["text"] += " #final" * (index % 2)
    return morning + crowd


def hashtag(posts: int) -> list[dict]:
    """One viral hashtag

    In the later half of the stream, four posts in five have it.
    """
    stream = city(posts)
    for index in range(posts // 2, posts):
        stream[index]["text"] += " #viral" * (index % 5 > 0)
    return stream


def author(posts: int) -> list[dict]:
    """One author floods

    They write nine posts in ten, from one street, and vary them too much to pass for a bot.
    """
    stream, draw = city(posts), random.Random(0)
    for index, post in enumerate(stream):
        if index % 10:
            post.update(user="flood", lat=City.lat + draw.gauss(0, 1e-3), lon=City.lon + draw.gauss(0, 1e-3))
    return stream


def world(posts: int) -> list[dict]:
    """Towns all over the world"""
    stream = city(posts)
    for post, town in zip(stream, random.Random(0).choices(towns()[0], k=posts), strict=True):
        post.update(lat=town.latitude, lon=town.longitude)
    return stream


def year(posts: int) -> list[dict]:
    """A sparse year"""
    return city(posts, 365 * 24)


CASES = {case.__name__: case for case in (city, point, hashtag, author, world, year)}
"""The first line of each docstring names its row."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--posts", type=int, default=100_000, help="in the larger run")
    parser.add_argument("--method", nargs="+", choices=METHOD_STAGES, default=["default"])
    parser.add_argument("--flink", action="store_true", help="run `quadwatch detect`, not the Python API")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")

    sizes = options.posts // 10, options.posts
    print(f"{MACHINE}; {sizes[0]:,} → {sizes[1]:,} posts")
    for method in options.method:
        with tempfile.TemporaryDirectory(prefix="quadwatch-") as name:
            file = Path(name, "posts.jsonl")
            cost_of = (through_flink if options.flink else through_api)(file, method)
            memory = "Peak memory" if options.flink else "State"
            print(f"\n| `{method}` | CPU s | Ratio | {memory}, MB | Events |\n" + "|---" * 5 + "|")
            for case in map(CASES.get, options.cases or CASES):
                costs = []
                for size in sizes:
                    write(case(size), file)
                    costs.append(cost_of())
                print(row(case.__doc__.splitlines()[0], *costs), flush=True)


def write(posts: list[dict], file: Path) -> None:
    file.write_bytes(msgspec.json.Encoder().encode_lines(posts))


def row(name: str, small: Cost, large: Cost) -> str:
    cpu, memory, events = (
        f"{one:,.{digits}f} → {other:,.{digits}f}"
        for one, other, digits in zip(small, large, (1, 1, 0), strict=True)
    )
    ratio = large.cpu_s / small.cpu_s if small.cpu_s > 0 else float("nan")
    return f"| {name} | {cpu} | {ratio:.1f}{' (over)' * (ratio > WANTED_RATIO)} | {memory} | {events} |"


def through_api(file: Path, method: str) -> Callable[[], Cost]:
    """Each run has a process of its own, which inherits the loaded models and no other run's caches."""
    run(hashtag(LOADING_POSTS), {"method": method})

    def cost() -> Cost:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            return process.submit(api_cost, file, method).result()

    return cost


def api_cost(file: Path, method: str) -> Cost:
    state_bytes, weighing_s, feed = 0, 0.0, Driver.feed

    def feed_and_weigh(driver: Driver, posts: list) -> list:
        nonlocal state_bytes, weighing_s
        updates, started = feed(driver, posts), time.thread_time()
        stored = sum(len(encode(state)) for states in driver.states.values() for state in states.values())
        state_bytes, weighing_s = max(state_bytes, stored), weighing_s + time.thread_time() - started
        return updates

    with file.open("rb") as lines, patch.object(Driver, "feed", feed_and_weigh):
        started = time.process_time()
        events = run(map(json.loads, lines), {"method": method}).events
        return Cost(time.process_time() - started - weighing_s, state_bytes / 1e6, len(events))


def through_flink(file: Path, method: str) -> Callable[[], Cost]:
    out = file.with_name("run")
    detect = partial(measure, [QUADWATCH, "detect", file, "--out", out, "--overwrite", "--method", method])
    write(city(START_UP_POSTS), file)
    start_up = detect()

    def cost() -> Cost:
        whole = detect()
        return Cost(whole.cpu_s - start_up.cpu_s, whole.peak_mb, count_lines(out / EVENTS_FILE))

    return cost


if __name__ == "__main__":
    main()
