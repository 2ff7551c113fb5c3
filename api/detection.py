"""`detect` and `run`."""

import os
import warnings
from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from ..formats.batches import cut_batches
from ..formats.events import Event, in_order
from ..formats.objects import Posts, as_json_fields
from ..formats.posts import parse_post
from ..formats.results import Results, gather_results, rejection_record
from ..formats.settings_file import convert_settings, read_settings
from ..jobs.settings import RunSettings
from ..models.driver import Driver
from ..models.photos.addresses import check_photo_folder
from ..models.photos.album import STAGE_NAME, concerning_photos
from ..models.pipeline import Pipeline
from ..models.post import Post
from ..models.settings import Settings

AnySettings = Settings | Mapping[str, Any] | str | os.PathLike[str] | None


class RejectedPostsWarning(UserWarning):
    """`detect` set some posts aside."""


def detect(posts: Posts, settings: AnySettings = None) -> list[Event]:
    """The events in some posts, each as a line of events.jsonl would give it.

    `posts` is an iterable of dicts, or a DataFrame, in any order. `settings` is the path of a YAML file,
    the same sections as a dict, or a `Settings`. If any post is rejected, a warning gives the counts.
    """
    results = run(posts, settings)
    if results.rejections:
        summary, first = results.summary, results.rejections[0]
        reasons = ", ".join(f"{count} {reason}" for reason, count in summary["rejected_by_reason"].items())
        warnings.warn(
            f"{summary['rejected']} of {summary['read']} posts were rejected ({reasons}). The first, at "
            f"index {first['index']}: {first['detail']}. `quadwatch.api.run` returns them all.",
            RejectedPostsWarning,
            stacklevel=2,
        )
    return results.events


def run(posts: Posts, settings: AnySettings = None) -> Results:
    """Like `detect`, but with the updates, the rejections and the summary too.

    A rejection has the post's `index`, counted from 0, where a file run has `file` and `line`.
    """
    chosen = _run_settings(settings)
    check_photo_folder(chosen.photos)
    valid, rejections = [], []
    for index, fields in enumerate(as_json_fields(posts)):
        post = parse_post(fields, str(index), chosen.job.max_text_chars)
        (valid if isinstance(post, Post) else rejections).append(post)
    read = len(valid) + len(rejections)
    valid.sort(key=attrgetter("time_ms"))

    driver = Driver(Pipeline(chosen))
    updates = []
    times_ms = np.array([post.time_ms for post in valid], np.int64)
    # The products are small, and further threads would spend a quarter of the CPU time waiting for them.
    with threadpool_limits(1, "blas"):
        for _, first, end in cut_batches(times_ms, np.full(len(valid), 1 / chosen.job.batch_posts)):
            updates += driver.feed(valid[first:end])
        updates += driver.finish()
    if chosen.photos.enabled and (with_photos := concerning_photos(updates)):
        from ..models.photos.review import review_run

        reviewed = review_run(in_order(with_photos), chosen)
        updates += [update for _, update in reviewed.messages]
        driver.counts[STAGE_NAME] = reviewed.counts

    placed = {int(rejection.origin): rejection for rejection in [*rejections, *driver.rejections]}
    records = [rejection_record(placed[index], index=index) for index in sorted(placed)]
    return gather_results(read, updates, records, driver.counts, chosen.stage_names)


def _run_settings(settings: AnySettings) -> RunSettings:
    if isinstance(settings, str | os.PathLike):
        return read_settings(Path(settings), RunSettings)
    # Settings that were built in Python have not been through validation yet.
    values = msgspec.to_builtins(settings) if isinstance(settings, Settings) else dict(settings or {})
    return convert_settings(values, RunSettings, "settings")
