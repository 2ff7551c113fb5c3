"""Fits the weights of pairs (models/cells/weights.py) and of clusters (models/tracking/confidence.py).

    python benchmarks/fit_weights.py POSTS TRUTH [POSTS TRUTH ...]

Six simulated cities are added, with less weight, since no public stream is dense. The part of each stream
that benchmarks/quality.py holds out is not used.

The pairs are those that the detector compares, and one is positive when the truth has both posts in one
event. The clusters are those that the tracker judges, at each size, and one is positive when it would count
as a find.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

import numba
import numpy as np
from labelled import Stream, detect, is_held_out, read_stream, simulate_stream
from quadwatch.models.batch import Batch
from quadwatch.models.candidates import LINK
from quadwatch.models.cells import stage as cells_stage
from quadwatch.models.cells.pairs import compare_terms, measure, view_scene
from quadwatch.models.cells.partners import find_partners, make_scratch
from quadwatch.models.cells.weights import WEIGHTS, Signs
from quadwatch.models.cells.window import index_window
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.scoring import INCIDENT_CATEGORIES, MIN_SHARED_POSTS, MIN_SHARED_SHARE
from quadwatch.models.settings import EventSettings, Settings
from quadwatch.models.simulation import City
from quadwatch.models.tracking import confidence, judge
from quadwatch.models.units import HOUR_MS
from sklearn.linear_model import LogisticRegression

CITIES = {
    City(posts=24_000, hours=240, events=90, seed=11): 0.1,
    City(posts=72_000, hours=72, events=80, seed=12): 0.1,
    City(posts=200_000, hours=20, events=80, seed=13): 0.05,
    City(posts=500_000, hours=2.5, seed=14, start="2025-06-13T14:00:00+01:00"): 0.05,
    City(posts=40_000, hours=400, events=0, seed=16): 0.1,
    City(posts=96_000, hours=96, events=0, seed=17): 0.1,
}
WIDE_EVENT_KM = 0.8
WIDE_EVENT_POSTS = 40
"""An event with more posts, half of them further than that from its middle, is left to the bursts."""
FULL_WEIGHT_PAIRS = 3
"""An event with more pairs than this gives each less weight: it needs only one to be found."""
INCIDENT_WEIGHT = 2.0
FALSE_COST = 1.3
"""One false pair or cluster is a whole false alarm, while a missed one often gets another chance."""
STRAY_COST = 0.4
"""Of that, for a false pair with one post in an event: it raises no further alarm."""
EASY_LOG_ODDS = -5.0
EASY_PAIRS_PER_POST = 1000
"""Most pairs are easy, by the present weights. Each is kept with a chance of this over the stream's posts."""
WATCHED_UNTIL = 0.95
"""Clusters are examples until they reach this confidence."""
PENALTY = 5.0
"""On the squared weights of the signs, each scaled to a standard deviation of 1."""
SIGNS = len(Signs._fields)


def main() -> None:
    given = zip(*[iter(sys.argv[1:])] * 2, strict=True)
    streams = with_cities([read_stream(Path(posts), Path(truth)) for posts, truth in given])
    weights = Signs(*fit(*pooled(pair_examples, streams)))
    print("WEIGHTS =", weights, flush=True)
    with patch.object(cells_stage, "WEIGHTS", weights):
        print("CLUSTER_WEIGHTS =", confidence.ClusterSigns(*fit(*pooled(cluster_examples, streams))))


def with_cities(streams: list[Stream]) -> list[tuple[Stream, float]]:
    """Each with its weight in the fit."""
    cities = [(simulate_stream(city), weight) for city, weight in CITIES.items()]
    return [(stream, 1.0) for stream in streams] + cities


def pooled(examples, streams):
    """The signs, labels and weights of all the streams' examples."""
    found = [(*each[:2], each[2] * weight) for stream, weight in streams for each in [examples(stream)]]
    return [np.concatenate(column) for column in zip(*found, strict=True)]


def fit(signs: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> list[float]:
    """The first sign is the bias."""
    mean = np.average(signs, 0, weight)
    scale = np.sqrt(np.average((signs - mean) ** 2, 0, weight))[1:].clip(0.05)
    model = LogisticRegression(C=1 / PENALTY, solver="newton-cholesky")
    model.fit(signs[:, 1:] / scale, positive, weight * np.where(positive, 1, FALSE_COST))
    return np.append(model.intercept_, model.coef_[0] / scale).round(2).tolist()


def cluster_examples(stream: Stream) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    entry_of = {post_id: index for index, known in enumerate(stream.truth) for post_id in known.post_ids}
    seen = defaultdict(list)

    def watch(cluster):
        held = Counter(entry_of[post_id] for post_id in cluster.post_ids if post_id in entry_of)
        needed = max(MIN_SHARED_POSTS, MIN_SHARED_SHARE * len(cluster.post_ids))
        matches = [stream.truth[entry] for entry, posts in held.items() if posts >= needed]
        counts = all(known.is_event for known in matches) and not is_held_out(
            cluster.key // 2, len(stream.posts)
        )
        if counts and not cluster.reported:
            seen[cluster.key].append((*confidence.measure(cluster), bool(matches)))
        return confidence.confidence(cluster)

    with patch.object(judge, "confidence", watch):
        detect(stream.posts, Settings(events=EventSettings(min_confidence=WATCHED_UNTIL)))
    rows = np.array([(*row, 1 / len(rows)) for rows in seen.values() for row in rows])
    return rows[:, :-2], rows[:, -2] > 0, rows[:, -1]


def pair_examples(stream: Stream) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    settings = Settings()
    pipeline = Pipeline(settings)
    context, cells, _ = pipeline.stages
    [(region, batch)] = pipeline.terms(stream.posts).messages
    (_, everything), *shards = context.process(context.start(region), [batch], 0).messages
    event, ignored, incident = label(everything, stream)

    batch = Batch.join([part for _, part in shards])
    batch = batch.take(np.argsort(batch.posts["number"], kind="stable"))
    window = index_window(batch, 0, round(settings.cells.window_hours * HOUR_MS), settings.cells.window_posts)
    surroundings = cells.learn(cells.start(f"{region}/0"), batch, 0)
    rows = np.array(all_pairs(window, *surroundings, event, np.array(WEIGHTS)))
    signs, (later, earlier), chance = rows[:, :SIGNS], rows[:, SIGNS:-1].astype(int).T, rows[:, -1]

    positive = (event[later] == event[earlier]) & (event[later] >= 0)
    touched = np.maximum(event[later], event[earlier])
    pairs_in_event = np.bincount(touched[positive], minlength=len(stream.truth) + 1)[touched]
    share = np.minimum(FULL_WEIGHT_PAIRS / pairs_in_event.clip(1), 1) ** 0.85
    weight = np.select(
        [positive & incident[later], positive, touched >= 0], [INCIDENT_WEIGHT, 1, STRAY_COST], 1
    )
    kept = ~ignored[later] & ~ignored[earlier] & ~is_held_out(later, len(event))
    return signs[kept], positive[kept], (weight * share / chance)[kept]


def label(batch: Batch, stream: Stream) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each post: the index of its event or -1, whether it counts neither way, and is of an incident."""
    number_of = {post.id: number for number, post in enumerate(batch.originals())}
    event, (ignored, incident) = np.full(len(batch), -1), np.zeros((2, len(batch)), bool)
    for index, known in enumerate(stream.truth):
        numbers = [number_of[post_id] for post_id in known.post_ids]
        points = batch.posts["point"][numbers]
        spread_km = np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1))
        event[numbers], incident[numbers] = index, known.category in INCIDENT_CATEGORIES
        ignored[numbers] = not known.is_event or (
            spread_km > WIDE_EVENT_KM and len(numbers) > WIDE_EVENT_POSTS
        )
    return event, ignored, incident


@numba.njit
def all_pairs(window, neighbours, visits, event, weights):
    """A row for each pair in a sample: its signs, the numbers of its posts, and its chance of being in it."""
    np.random.seed(0)
    posts, scratch, link = window.posts, make_scratch(), np.zeros(1, LINK)[0]
    rows = []
    for i in range(len(posts)):
        post = posts[i]
        if post["guest"] or post["bot"]:
            continue
        partners = scratch.partners[: find_partners(window, neighbours, i, scratch)]
        scene, own = view_scene(post, visits[i]), event[post["number"]]
        for j in partners:
            if post["author"] == posts[j]["author"]:
                continue
            link["post"], link["earlier"] = i, j
            signs = measure(post, posts[j], scene, compare_terms(window, scratch, link))
            log_odds = 0.0
            for sign in range(SIGNS):
                log_odds += signs[sign] * weights[sign]
            chance = max(np.exp(log_odds - EASY_LOG_ODDS), EASY_PAIRS_PER_POST / len(posts))
            chance = 1.0 if own == event[posts[j]["number"]] >= 0 else min(chance, 1.0)
            if np.random.random() < chance:
                rows.append(
                    np.append(np.array(signs), (1.0 * post["number"], 1.0 * posts[j]["number"], chance))
                )
    return rows


if __name__ == "__main__":
    main()
