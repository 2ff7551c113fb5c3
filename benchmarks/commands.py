"""Times the commands, the methods and the API from the prompt, on a small and a large input.

    python benchmarks/commands.py [--size small] [CASE ...]

With no CASE it runs all the quick cases. The slow ones run only by name. Run `quadwatch setup` first, or
downloads are timed too. A server's time is that until it gives its address. CPU time and memory are those
of a command's processes together, without any server's that it talks to.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
from command_inputs import Inputs
from measuring import MACHINE, QUADWATCH, Cost, measure
from outputs import write_rules
from quadwatch.formats.results import EVENTS_FILE
from quadwatch.jobs.broker import local_broker
from quadwatch.jobs.prepare import prepare_models
from quadwatch.jobs.progress import Status
from quadwatch.jobs.simulate import TRUTH_FILE
from quadwatch.models.methods import METHOD_STAGES
from quadwatch.models.simulation import City

SIZES = {
    "small": {"posts": 1000, "rows": 1000, "events": 20, "groups": 30, "photos": 24, "cities": 1},
    "large": {"posts": 100_000, "rows": 10**6, "events": 20_000, "groups": 3000, "photos": 120, "cities": 8},
}
API = """
import json, sys
from quadwatch.api import detect
detect(map(json.loads, open(sys.argv[1], "rb")), {"method": sys.argv[2]})
"""
PANDAS_CONVERT = """
import sys, pandas as pd
table = pd.read_csv(sys.argv[1], dtype={"id": str})
table["created_at"] = pd.to_datetime(table["created_at"], utc=True, format="ISO8601")
table = table.sort_values("created_at", kind="stable")
table.to_json(sys.stdout, orient="records", lines=True, date_format="iso")
"""
PANDAS_EXPORT = "import sys, pandas as pd; pd.read_json(sys.argv[1], lines=True).to_csv(sys.stdout)"

Rows = Iterator[tuple[str, Cost]]


def quadwatch(words: str, *arguments: object) -> tuple[str, Cost]:
    """The words name the row."""
    return f"`{words}`", measure([QUADWATCH, *words.split(), *map(str, arguments)])


def python(name: str, program: str, *arguments: str | Path) -> tuple[str, Cost]:
    return name, measure([sys.executable, "-c", program, *arguments])


@contextmanager
def server(word: str, *arguments: str | Path) -> Iterator[tuple[str, tuple[str, Cost]]]:
    """Its first line, and the row for getting that far."""
    started, command = time.perf_counter(), [QUADWATCH, word, *arguments, "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as root:
        try:
            line = root.stdout.readline().strip() or sys.exit(f"{word} did not start")
            wall_s, family = time.perf_counter() - started, [root, *root.children(recursive=True)]
            cpu_s = sum(sum(each.cpu_times()[:4]) for each in family)
            yield line, (f"`{word}`", Cost(wall_s, cpu_s, sum(p.memory_info().rss for p in family) / 1e6))
        finally:
            root.terminate()


def basics(_: Inputs) -> Rows:
    yield from map(quadwatch, ("--help", "setup", "doctor"))


def demo(_: Inputs) -> Rows:
    yield quadwatch("demo")


def simulate(given: Inputs) -> Rows:
    yield quadwatch("simulate", "--posts", given.posts, "--out", given.new("simulated"))


def convert(given: Inputs) -> Rows:
    yield quadwatch("convert", given.table)
    yield python("The same in pandas, with no checks", PANDAS_CONVERT, given.table)


def api(given: Inputs) -> Rows:
    # Without photos, `power-law-images` does just what `power-law` does.
    for method in METHOD_STAGES:
        if method != "power-law-images":
            yield python(f"The API, `{method}`", API, given.posts_file, method)


def detect(given: Inputs, method: str = "default") -> Rows:
    yield quadwatch(f"detect --method {method}", given.posts_file, "--out", given.new(method))


def evaluate(given: Inputs) -> Rows:
    yield quadwatch("evaluate", given.city / TRUTH_FILE, given.posts_file, given.city_updates)


def export(given: Inputs) -> Rows:
    for form in ("geojson", "csv", "parquet", "html", "counts"):
        yield quadwatch(f"export --format {form}", given.run, "--out", given.folder / form)
    yield python("pandas, from events.jsonl to CSV", PANDAS_EXPORT, given.run / EVENTS_FILE)


def serve(given: Inputs) -> Rows:
    with server("serve", given.run) as (_, row):
        yield row


def alerts(given: Inputs) -> Rows:
    rules = write_rules(given.new("alerts"), "http://receiver.invalid", watches=5)
    yield quadwatch("alerts --dry-run", given.run, "--rules", rules)


def fit(given: Inputs) -> Rows:
    yield quadwatch("fit --skip topics", "--out", given.new("model"), given.posts_file)


def topics(given: Inputs) -> Rows:
    yield quadwatch("fit", given.posts_file, "--out", given.new("topics"))


def groups(given: Inputs) -> Rows:
    yield quadwatch("train", given.groups_file, "--out", model := given.new("groups"))
    yield quadwatch("classify", given.groups_file, "--model", model)


def photos(given: Inputs) -> Rows:
    yield quadwatch("photos coherence", *given.albums)
    yield quadwatch("photos witness train", *given.albums, "--out", model := given.new("witness"))
    yield quadwatch("photos witness apply", *given.albums, "--model", model)


def kafka(given: Inputs) -> Rows:
    with server("broker") as (address, row):
        yield row
        topic = "--kafka", address, "--topic", "posts"
        yield quadwatch("replay", given.posts_file, *topic)
        yield quadwatch("detect --until-end", *topic, "--out", given.new("from-kafka"))


def state(given: Inputs) -> Rows:
    for query, *flags in (
        ["contents"],
        ["baseline", "--lat", City.lat, "--lon", City.lon],
        ["cells", "--out", given.folder / "cells.geojson"],
        ["events"],
    ):
        yield f"`state {query}`", quadwatch("state", given.savepoint, query, *flags)[1]


def cluster(given: Inputs) -> Rows:
    with local_broker() as broker, server("cluster", given.new("cluster"), "--slots", "1") as (line, row):
        yield row
        url = "--cluster", next(word.rstrip(".") for word in line.split() if "://" in word)
        topic = "--kafka", broker.address, "--topic", "posts"
        quadwatch("replay", given.posts_file, *topic)
        yield quadwatch("submit", *topic, *url, "--no-photos")
        yield quadwatch("jobs", *url)
        yield quadwatch("upgrade", *topic, *url, "--no-photos")
        yield quadwatch("stop", *url)


def _named(*cases):
    return {case.__name__: case for case in cases}


QUICK = _named(basics, demo, simulate, convert, api, detect, evaluate, export, serve, alerts, fit, groups)
SLOW = _named(photos, kafka, state, cluster, topics) | {
    method: partial(detect, method=method) for method in METHOD_STAGES if method != "default"
}
ONE_SIZE = ("basics", "demo")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"quick: {', '.join(QUICK)}\nslow: {', '.join(SLOW)}"
    )
    parser.add_argument("--size", choices=SIZES, help="only this one")
    options, cases = parser.parse_args(), QUICK | SLOW
    if unknown := set(options.cases) - set(cases):
        parser.error(f"there is no case {min(unknown)}")
    sizes = [options.size] if options.size else list(SIZES)

    print(MACHINE)
    for size in sizes:
        print(f"{size.title()}:", ", ".join(f"{count:,} {unit}" for unit, count in SIZES[size].items()))
    print("| Command |", *(f"{size.title()}, s | CPU s | MB |" for size in sizes))
    print("|---" * (1 + 3 * len(sizes)) + "|")
    with Status() as status:
        prepare_models(status)
    with tempfile.TemporaryDirectory(prefix="quadwatch-") as folder:
        inputs = [Inputs(Path(folder, size), **SIZES[size]) for size in sizes]
        for name in options.cases or QUICK:
            runs = [dict(cases[name](given)) for given in inputs[: 1 if name in ONE_SIZE else None]]
            for row in runs[0]:
                costs = [each[row] for each in runs]
                cells = [f"{cost.wall_s:.1f} | {cost.cpu_s:.1f} | {cost.peak_mb:,.0f} |" for cost in costs]
                print(f"| {row} |", *cells, *["| | |"] * (len(sizes) - len(runs)), flush=True)


if __name__ == "__main__":
    main()
