"""What the benchmarks of quality share: labelled streams, their held-out part, and a run over them."""

import os
import sys
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from quadwatch.formats.posts import parse_post
from quadwatch.formats.readers.reader import Reader
from quadwatch.formats.readers.settings import InputSettings
from quadwatch.jobs.evaluate import read_truth
from quadwatch.models.driver import Driver
from quadwatch.models.event import Update
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.post import Post
from quadwatch.models.scoring import Known, Report, Revision, Sighting, score
from quadwatch.models.settings import Settings
from quadwatch.models.simulation import City, simulate
from quadwatch.models.stage import STEP_MS

SLICES = 9
BATCH_POSTS = 30_000


class Stream(NamedTuple):
    posts: list[Post]
    truth: list[Known]


def read_stream(posts: Path, truth: Path) -> Stream:
    chunks = Reader([posts], InputSettings(), sys.maxsize).sorted_chunks()
    return Stream([post for chunk in chunks for post in chunk], [known for _, known in read_truth(truth)])


def simulate_stream(city: City) -> Stream:
    simulation = simulate(city)
    posts = [parse_post(fields, "", sys.maxsize) for fields in simulation.posts()]
    return Stream(
        posts, [Known(each["name"], True, each["category"], each["post_ids"]) for each in simulation.events]
    )


def is_held_out(number, posts: int):
    """Every third of a stream's equal slices, so that both parts have days and nights, early and late."""
    return number * SLICES // posts % 3 == 2


def detect(posts: list[Post], settings: Settings) -> tuple[list[Update], float]:
    """The updates, and the CPU time of this process and of those that it started."""
    driver, updates, batch = Driver(Pipeline(settings)), [], []
    started = sum(os.times()[:4])
    for _, step in groupby(posts, lambda post: post.time_ms // STEP_MS):
        batch += step
        if len(batch) >= BATCH_POSTS:
            updates += driver.feed(batch)
            batch = []
    updates += driver.feed(batch) + driver.finish()
    return updates, sum(os.times()[:4]) - started


def score_updates(stream: Stream, updates: list[Update]) -> Report:
    wanted = {post_id for known in stream.truth for post_id in known.post_ids}
    sightings = {post.id: Sighting(post.time_ms, post.user) for post in stream.posts if post.id in wanted}
    revisions = [
        Revision(
            each.id, round(1000 * datetime.fromisoformat(each.updated_at).timestamp()), each.added_post_ids
        )
        for each in updates
    ]
    return score(stream.truth, sightings, revisions)
