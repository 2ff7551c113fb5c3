"""Compares what a run reported with what is known to have happened.

A detection stands for the known entry that supplied at least half of its posts, and two or more. The
first detection of an event finds it; each further one is a duplicate, since somebody had to read it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from .units import MINUTE_MS

MIN_SHARED_POSTS = 2
MIN_SHARED_SHARE = 0.5
# Nobody could fairly report an event before this many of its authors have posted.
AUTHORS_TO_NOTICE = 3
LARGE_EVENT_AUTHORS = 5
INCIDENT_CATEGORIES = frozenset({"incident", "fire", "accident", "police", "outage", "transport", "weather"})


@dataclass(frozen=True)
class Known:
    """An entry of the truth. One that is not an event, such as a bots' feed, counts neither way."""

    name: str
    is_event: bool
    category: str | None
    post_ids: Sequence[str]


class Revision(NamedTuple):
    """Posts that a detection was given at one stream time."""

    detection_id: str
    time_ms: int
    post_ids: Sequence[str]


class Sighting(NamedTuple):
    """All that scoring needs of a post."""

    time_ms: int
    user: str


@dataclass(frozen=True)
class Report:
    """Figures by name, and a line for each false, duplicate and missed event."""

    figures: dict[str, float | None]
    mistakes: list[str]


@dataclass
class _Detection:
    id: str
    post_ids: set[str] = field(default_factory=set)
    # The entries of the truth are named by their index.
    shared_posts: Counter[int] = field(default_factory=Counter)
    matched_since_ms: dict[int, int] = field(default_factory=dict)
    match: int | None = None

    def revise(self, revision: Revision, entry_of: Mapping[str, int]) -> None:
        added = set(revision.post_ids) - self.post_ids
        self.post_ids |= added
        self.shared_posts.update(entry_of[post_id] for post_id in added if post_id in entry_of)
        needed = max(MIN_SHARED_POSTS, MIN_SHARED_SHARE * len(self.post_ids))
        # Two entries with exactly half each both qualify, and the earlier in the truth takes it.
        self.match = min((entry for entry, n in self.shared_posts.items() if n >= needed), default=None)
        if self.match is not None:
            self.matched_since_ms.setdefault(self.match, revision.time_ms)


def score(truth: Sequence[Known], posts: Mapping[str, Sighting], revisions: Iterable[Revision]) -> Report:
    """`posts` must hold the truth's posts, but for any that the run rejected."""
    arrivals_ms = {i: _arrivals_ms(known, posts) for i, known in enumerate(truth) if known.is_event}
    by_match: defaultdict[int | None, list[_Detection]] = defaultdict(list)
    for detection in _replay(truth, revisions):
        by_match[detection.match].append(detection)
    false = by_match.pop(None, [])
    found = {event: by_match.pop(event) for event in arrivals_ms if event in by_match}
    duplicates = [(event, extra) for event, detections in found.items() for extra in detections[1:]]

    def recall_of(events: Iterable[int]) -> float:
        wanted = set(events)
        return _ratio(len(wanted & found.keys()), len(wanted))

    def median_delay_min(authors: int) -> float | None:
        delays_ms = [
            min(detection.matched_since_ms[event] for detection in detections)
            - max(arrivals_ms[event][:authors])
            for event, detections in found.items()
        ]
        return round(max(median(delays_ms) / MINUTE_MS, 0.0), 1) if delays_ms else None

    precision = _ratio(len(found), len(found) + len(false) + len(duplicates))
    recall = recall_of(arrivals_ms)
    covered = [
        max(detection.shared_posts[event] for detection in detections) / len(truth[event].post_ids)
        for event, detections in found.items()
    ]
    sizes = {event: len(times) for event, times in arrivals_ms.items()}
    figures = {
        "events": len(sizes),
        "found": len(found),
        "false": len(false),
        "duplicate": len(duplicates),
        "ignored": sum(map(len, by_match.values())),
        "precision": precision,
        "recall": recall,
        "f1": _ratio(2 * precision * recall, precision + recall),
        "recall_2_authors": recall_of(event for event in sizes if sizes[event] == 2),
        "recall_5plus_authors": recall_of(event for event in sizes if sizes[event] >= LARGE_EVENT_AUTHORS),
        "recall_incidents": recall_of(
            event for event in sizes if truth[event].category in INCIDENT_CATEGORIES
        ),
        "coverage": _ratio(sum(covered), len(covered)),
        "median_delay_min": median_delay_min(AUTHORS_TO_NOTICE),
        "median_delay_from_first_post_min": median_delay_min(1),
    }
    missed = sorted((event for event in sizes if event not in found), key=lambda event: -sizes[event])
    mistakes = [
        *(f"missed: {truth[event].name} ({sizes[event]} authors)" for event in missed),
        *(f"duplicate: {extra.id} repeats {truth[event].name}" for event, extra in duplicates),
        *(f"false: {detection.id} ({len(detection.post_ids)} posts)" for detection in false),
    ]
    return Report(figures, mistakes)


def _replay(truth: Sequence[Known], revisions: Iterable[Revision]) -> Iterable[_Detection]:
    """The detections in their final form, in the order that they were first reported."""
    entry_of = {post_id: index for index, known in enumerate(truth) for post_id in known.post_ids}
    detections: dict[str, _Detection] = {}
    for revision in sorted(revisions, key=lambda revision: revision.time_ms):
        if revision.detection_id not in detections:
            detections[revision.detection_id] = _Detection(revision.detection_id)
        detections[revision.detection_id].revise(revision, entry_of)
    return detections.values()


def _arrivals_ms(known: Known, posts: Mapping[str, Sighting]) -> list[int]:
    """When each author first posted about the event, earliest first."""
    first_ms: dict[str, int] = {}
    for time_ms, user in sorted(posts[post_id] for post_id in known.post_ids if post_id in posts):
        first_ms.setdefault(user, time_ms)
    return list(first_ms.values())


def _ratio(part: float, whole: float) -> float:
    return round(part / whole, 3) if whole else 0.0
