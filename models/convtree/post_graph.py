"""From anomalies to events: inside a cell, posts are linked by an author, a hashtag or a mention."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..batch import Batch
from ..candidates import Finding
from ..cells.window import latest_before
from ..checks import judged
from ..event import Check
from ..hashing import hash_strings
from ..stage import step_end_ms
from ..text.terms import WORD, fold
from .grid import Grid, in_cell

LOW_SCALE_AUTHORS = 2
"""This many authors make an event in a quiet cell too, if their own posts stand out."""


class Hour(NamedTuple):
    """An hour's posts so far, and for each its cell, its weight, and what the ranking made of it."""

    batch: Batch
    cells: np.ndarray
    weights: np.ndarray
    is_event: np.ndarray
    stands_out: np.ndarray


def find_events(hour: Hour, grid: Grid, first_new: int, min_authors: int) -> Iterator[Finding]:
    """The linked groups that are events, at each step with new posts in which one appears or grows."""
    thresholds = grid.thresholds()
    suspect = np.bincount(hour.cells, hour.weights, len(thresholds)) > thresholds
    suspect[hour.cells[hour.stands_out]] = True
    considered = np.flatnonzero(suspect[hour.cells])
    if not len(considered) or considered[-1] < first_new:
        return
    earlier = _links(hour, grid, considered)
    cells, weights, authors = hour.cells.tolist(), hour.weights.tolist(), hour.batch.posts["author"].tolist()
    steps = [step_end_ms(time_ms) for time_ms in hour.batch.posts["time_ms"].tolist()]

    groups, observed, unjudged = DisjointSet(), defaultdict(float), defaultdict(list)
    for step_ms, arrivals in groupby(considered.tolist(), steps.__getitem__):
        posts, changed = list(arrivals), []
        for post in posts:
            observed[cells[post]] += weights[post]
            if post in earlier:
                groups.add(post)
                for other in earlier[post]:
                    groups.merge(post, other)
                changed.append(post)
                unjudged[cells[post]].append(post)
        for cell in {cells[post] for post in posts}:
            if observed[cell] > thresholds[cell]:
                changed += unjudged.pop(cell, [])
        if posts[0] < first_new:
            continue
        for group in (sorted(groups.subset(root)) for root in {groups[post] for post in changed}):
            cell, people = cells[group[0]], len({authors[post] for post in group})
            outstanding = len({authors[post] for post in group if hour.stands_out[post]})
            if (
                observed[cell] > thresholds[cell] and people >= min_authors
            ) or outstanding >= LOW_SCALE_AUTHORS:
                evidence = _evidence(hour, grid, group, observed[cell], outstanding)
                evidence["post_graph"] = judged(people >= min_authors, linked_authors=people)
                yield Finding(step_ms, group, 1 - 1 / people, evidence)


def linked_hours(batch: Batch, seen: np.ndarray) -> set[int]:
    """The hours in which two authors share a name. No other holds an event, whatever its grid would be."""
    posts = np.flatnonzero(seen["is_event"])
    holders, names = _names(batch.take(posts))
    hours, authors = seen["hour"][posts[holders]], batch.posts["author"][posts[holders]]
    order = np.lexsort((names, hours))
    hours, names, authors = hours[order], names[order], authors[order]
    shared = (hours[1:] == hours[:-1]) & (names[1:] == names[:-1]) & (authors[1:] != authors[:-1])
    return set(hours[1:][shared].tolist())


def _names(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """For each author, hashtag and mention: the post that has it, and its hash."""
    posts, is_name = np.arange(len(batch)), batch.terms["kind"] != WORD
    # Hashed like a term, an author links to the posts that mention them.
    users = hash_strings([fold(post.user) for post in batch.originals()])
    holders = np.concatenate([posts, np.repeat(posts, batch.posts["term_count"])[is_name]])
    return holders, np.concatenate([users, batch.terms["hash"][is_name]])


def _links(hour: Hour, grid: Grid, considered: np.ndarray) -> dict[int, list[int]]:
    """For each post that is not noise, the latest earlier one in its cell with each of its names."""
    posts = considered[hour.is_event[considered]]
    holders, names = _names(hour.batch.take(posts))
    owners = posts[holders]
    keys = in_cell(hour.cells[owners], names)
    unusual = np.flatnonzero(~np.isin(keys, grid.usual_tags))
    order = unusual[np.argsort(owners[unusual], kind="stable")]
    owners, previous = owners[order], latest_before(keys[order, None], np.zeros(len(order), np.int8))[:, 0]
    earlier: dict[int, list[int]] = {post: [] for post in posts.tolist()}
    for post, other in zip(
        owners[previous >= 0].tolist(), owners[previous[previous >= 0]].tolist(), strict=True
    ):
        earlier[post].append(other)
    return earlier


def _evidence(
    hour: Hour, grid: Grid, group: list[int], observed: float, outstanding: int
) -> dict[str, Check]:
    cell = hour.cells[group[0]]
    threshold = grid.thresholds()[cell]
    evidence = {
        "baseline": judged(
            observed > threshold,
            observed_posts=observed,
            expected_posts=grid.baselines["mean"][cell],
            threshold=threshold,
            history_hours=grid.hours,
        )
    }
    if grid.topics.size:
        evidence["semantic_threshold"] = judged(
            outstanding >= LOW_SCALE_AUTHORS, weight=hour.weights[group].mean(), threshold=grid.outstanding
        )
    return evidence
