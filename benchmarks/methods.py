"""Compares the methods, and the default with each part switched off, and prints a Markdown table.

    python benchmarks/methods.py [--only ROW ...] NAME POSTS TRUTH MODEL [NAME POSTS TRUTH MODEL ...]

MODEL is a folder that `fit` wrote from other posts, or - for none. Signs of the pair model are switched off
by fitting the weights again without them, as benchmarks/fit_weights.py does, on the streams given. Speed is
that of the stages in a plain loop, with the posts parsed.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from fit_weights import fit, pair_examples, pooled, with_cities
from labelled import detect, read_stream, score_updates
from quadwatch.models.candidates import LINK
from quadwatch.models.cells import stage as cells
from quadwatch.models.cells.weights import Signs
from quadwatch.models.pipeline import warm_up
from quadwatch.models.settings import Settings
from quadwatch.models.tracking.clustering import Clustering
from quadwatch.models.tracking.judge import Judge
from quality import print_head, print_row

METHODS = ("default", "convtree", "semconvtree", "power-law")
WITHOUT_SIGNS = {
    "refitted": (),
    "no semantic threshold": ("semantic_weight",),
    "no zero-shot meaning": ("event_meaning", "everyday_meaning", "same_category"),
    "no baselines": ("spot_excess", "district_crowd"),
    "no term rarity": ("rarity", "arrival", "tag_rarity", "stem_rarity", "distance_without_term"),
    "no learnt wording": ("wording",),
    "no author history": ("newcomers", "residents", "activity"),
}
WITHOUT_PART = {
    "no power-law check": lambda: patch.object(Judge, "_test_timing", lambda *_: None),
    "no bursts": lambda: patch.object(cells, "find_bursts", lambda _: np.empty(0, LINK)),
    "no merging of clusters": lambda: patch.object(Clustering, "same_event", lambda *_: None),
}
COLUMNS = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "recall_2_authors": "Recall, 2 authors",
    "median_delay_min": "Delay, min",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", nargs="+")
    parser.add_argument("--only", action="append", default=[], metavar="ROW")
    options = parser.parse_args()
    given = [
        (name, read_stream(Path(posts), Path(truth)), model)
        for name, posts, truth, model in zip(*[iter(options.streams)] * 4, strict=True)
    ]

    def wanted(rows):
        return [row for row in rows if row in options.only or not options.only]

    weights = refitted_weights([stream for _, stream, _ in given], wanted(WITHOUT_SIGNS))
    warm_up()
    print_head("Stream", "Method", *COLUMNS.values(), "Posts per CPU-second")
    for name, stream, model in given:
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
                updates, seconds = detect(stream.posts, rows[row])
            figures = score_updates(stream, updates).figures
            rate = float(f"{len(stream.posts) / seconds:.2g}")
            print_row(name, row, *(figures[each] for each in COLUMNS), f"{rate:,.0f}")


def refitted_weights(streams, rows):
    if not rows:
        return {}
    signs, positive, weight = pooled(pair_examples, with_cities(streams))
    return {
        row: Signs(*fit(signs * ~np.isin(Signs._fields, WITHOUT_SIGNS[row]), positive, weight))
        for row in rows
    }


if __name__ == "__main__":
    main()
