"""Compares the methods, and the default with each part switched off, and prints a Markdown table.

    python benchmarks/methods.py [--only ROW ...] NAME POSTS TRUTH MODEL [NAME POSTS TRUTH MODEL ...]

MODEL is a folder that `fit` wrote from other posts, or - for none. Signs of the pair model are switched off
by fitting the weights again without them, on all the streams given. The row `refitted` does that with none
left out, and is the one to compare them with. Speed is that of the Python API, with the posts parsed.
"""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
from fit_weights import examples, fit
from quadwatch.formats.readers.reader import Reader
from quadwatch.formats.readers.settings import InputSettings
from quadwatch.jobs.evaluate import evaluate
from quadwatch.models.candidates import LINK
from quadwatch.models.cells import stage as cells
from quadwatch.models.cells.weights import Signs
from quadwatch.models.driver import Driver
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.rhythm import HOUR_MS
from quadwatch.models.settings import Settings
from quadwatch.models.tracking.clustering import Clustering
from quadwatch.models.tracking.judge import Judge

BATCH_POSTS = 30_000
METHODS = ("default", "convtree", "semconvtree", "power-law")
WITHOUT_SIGNS = {
    "refitted": (),
    "no semantic threshold": ("semantic_weight",),
    "no zero-shot meaning": ("event_meaning", "everyday_meaning"),
    "no baselines": ("spot_excess", "area_excess", "spot_crowd", "district_crowd"),
    "no term rarity": ("rarity", "tag_rarity", "distance_without_term"),
    "no author history": ("newcomers", "residents", "activity"),
}
WITHOUT_PART = {
    "no power-law check": lambda: patch.object(Judge, "_test_timing", lambda *_: None),
    "no bursts": lambda: patch.object(cells, "find_bursts", lambda _: np.empty(0, LINK)),
    "no merging of clusters": lambda: patch.object(Clustering, "same_event", lambda *_: None),
}
COLUMNS = ("precision", "recall", "f1", "recall_2_authors", "median_delay_min")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", nargs="+")
    parser.add_argument("--only", action="append", default=[], metavar="ROW")
    options = parser.parse_args()
    streams = list(zip(*[iter(options.streams)] * 4, strict=True))

    def wanted(rows):
        return [row for row in rows if row in options.only or not options.only]

    weights = refitted_weights(streams, wanted(WITHOUT_SIGNS))
    print("| Stream | Method | Precision | Recall | F1 | Recall, 2 authors | Delay, min | Posts per CPU-s |")
    print("|---" * 8 + "|")
    for name, posts_file, truth, model in streams:
        posts = [
            post
            for chunk in Reader([Path(posts_file)], InputSettings(), sys.maxsize).sorted_chunks()
            for post in chunk
        ]
        rows = {method: Settings(method=method) for method in METHODS}
        if model != "-":
            rows |= {f"{method}, fitted": Settings(method=method, model=model) for method in METHODS[2:]}
        rows |= dict.fromkeys([*WITHOUT_PART, *WITHOUT_SIGNS], Settings())
        for row in wanted(rows):
            with ExitStack() as switches:
                if row in WITHOUT_PART:
                    switches.enter_context(WITHOUT_PART[row]())
                if row in weights:
                    switches.enter_context(patch.object(cells, "WEIGHTS", weights[row]))
                updates, seconds = detect(posts, rows[row])
            with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
                Path(file.name).write_bytes(msgspec.json.Encoder().encode_lines(updates))
                figures = evaluate(Path(truth), [Path(posts_file)], Path(file.name)).figures
            shown = [
                "" if figures[each] is None else f"{figures[each]:.{0 if 'delay' in each else 2}f}"
                for each in COLUMNS
            ]
            print(
                "|",
                " | ".join([name, row, *shown, f"{float(f'{len(posts) / seconds:.2g}'):,.0f}"]),
                "|",
                flush=True,
            )


def refitted_weights(streams, rows):
    if not rows:
        return {}
    found = [examples(Path(posts), Path(truth), 1)[:3] for _, posts, truth, _ in streams]
    signs, positive, weight = (np.concatenate(column) for column in zip(*found, strict=True))
    return {row: fit(signs * ~np.isin(Signs._fields, WITHOUT_SIGNS[row]), positive, weight) for row in rows}


def detect(posts, settings):
    """The updates, and the CPU time of this process and of those that it started."""
    driver, updates, batch = Driver(Pipeline(settings)), [], []
    started = sum(os.times()[:4])
    for _, hour in groupby(posts, lambda post: post.time_ms // HOUR_MS):
        batch += hour
        if len(batch) >= BATCH_POSTS:
            updates, batch = updates + driver.feed(batch), []
    updates += driver.feed(batch) + driver.finish()
    return updates, sum(os.times()[:4]) - started


if __name__ == "__main__":
    main()
