"""Fits the weights in models/cells/weights.py on labelled streams, and prints them.

    python benchmarks/fit_weights.py POSTS TRUTH WEIGHT [POSTS TRUTH WEIGHT ...]

The examples are the pairs of posts that the detector compares. A pair is positive when the truth has
both posts in one event. WEIGHT is how much that stream counts.
"""

import json
import sys
from pathlib import Path

import numba
import numpy as np
from quadwatch.formats.lines import read_lines
from quadwatch.formats.posts import parse_line
from quadwatch.models.candidates import LINK
from quadwatch.models.cells import pairs
from quadwatch.models.cells.weights import Signs
from quadwatch.models.cells.window import index_window
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.rhythm import HOUR_MS
from quadwatch.models.settings import Settings
from sklearn.linear_model import LogisticRegression

WIDE_EVENT_KM = 5.0
"""Events that spread further than this are found as bursts, and are left out."""
FULL_WEIGHT_PAIRS = 3
"""An event with more pairs than this gives each less weight: it needs only one to be found."""
FALSE_PAIR_COST = 1.8
"""One false pair is a whole false alarm, while a missed pair often has another to stand in for it."""
MAX_NEGATIVES = 200_000
SIGNS = len(Signs._fields)


def main() -> None:
    given = sys.argv[1:]
    streams = [
        examples(Path(given[i]), Path(given[i + 1]), float(given[i + 2])) for i in range(0, len(given), 3)
    ]
    signs, positive, weight = (np.concatenate(column) for column in list(zip(*streams, strict=True))[:3])
    print("WEIGHTS =", fit(signs, positive, weight))


def fit(signs: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> Signs:
    model = LogisticRegression(C=3, fit_intercept=False, solver="newton-cholesky")
    weight = weight * np.where(positive, 1, FALSE_PAIR_COST)
    return Signs(*model.fit(signs, positive, weight).coef_[0].round(2).tolist())


def examples(posts_file: Path, truth_file: Path, stream_weight: float) -> tuple[np.ndarray, ...]:
    """Each pair's signs, label and weight, and the time of its later post."""
    settings = Settings()
    pipeline = Pipeline(settings)
    context, cells, _ = pipeline.stages
    [(region, batch)] = pipeline.terms(
        [parse_line(line, "", sys.maxsize) for _, line in read_lines(posts_file)]
    ).messages
    (_, everything), *tiles = context.process(context.start(region), [batch], 0).messages

    found = []
    for key, batch in tiles:
        window = index_window(
            batch, 0, round(settings.cells.window_hours * HOUR_MS), settings.cells.window_posts
        )
        found.append(all_pairs(window, *cells.learn(cells.start(key), batch, 0)))
    signs, numbers = (np.concatenate(column) for column in zip(*found, strict=True))

    event, ignored = label(everything, truth_file)
    later, earlier = numbers.T
    positive = (event[later] == event[earlier]) & (event[later] >= 0)
    pairs_in_event = np.bincount(event[later][positive])[np.where(positive, event[later], 0)]
    weight = np.where(
        positive,
        np.minimum(FULL_WEIGHT_PAIRS / pairs_in_event.clip(1), 1) ** 0.7,
        np.bincount(later)[later] ** -0.5,
    )
    # Pairs that share nothing rare are the great majority in a dense city, and a sample of them is enough.
    plain = ~positive & (signs[:, Signs._fields.index("rarity")] < 2)
    chance = np.where(plain, min(MAX_NEGATIVES / plain.sum(), 1), 1)
    kept = ~ignored[later] & ~ignored[earlier] & (np.random.default_rng(0).random(len(chance)) < chance)
    return (
        signs[kept].astype(float),
        positive[kept],
        (stream_weight * weight / chance)[kept],
        everything.posts["time_ms"][later[kept]],
    )


def label(batch, truth_file: Path) -> tuple[np.ndarray, np.ndarray]:
    """For each post, the index of its event or -1, and whether it counts neither way."""
    number_of = {post.id: number for number, post in enumerate(batch.originals())}
    event, ignored = np.full(len(batch), -1), np.zeros(len(batch), bool)
    for index, entry in enumerate(map(json.loads, truth_file.read_text().splitlines())):
        numbers = [number_of[post_id] for post_id in entry["post_ids"]]
        event[numbers] = index
        ignored[numbers] = (
            entry["kind"] != "event"
            or np.linalg.norm(batch.posts["point"][numbers].std(axis=0, dtype=float)) > WIDE_EVENT_KM
        )
    return event, ignored


@numba.njit
def all_pairs(window, neighbours, visits):
    posts, scratch, link = window.posts, pairs.make_scratch(), np.zeros(1, LINK)[0]
    signs = np.empty((len(posts) * pairs.MAX_PARTNERS, SIGNS), np.float32)
    numbers = np.empty((len(signs), 2), np.int64)
    count = 0
    for i in range(len(posts)):
        if posts[i]["guest"] or posts[i]["bot"]:
            continue
        for j in scratch.partners[: pairs.find_partners(window, neighbours, i, scratch)]:
            if posts[i]["author"] != posts[j]["author"]:
                link["post"], link["earlier"] = i, j
                for sign, value in enumerate(pairs.measure(window, visits[i], scratch, link)):
                    signs[count, sign] = value
                numbers[count] = posts[i]["number"], posts[j]["number"]
                count += 1
    return signs[:count].copy(), numbers[:count].copy()


if __name__ == "__main__":
    main()
