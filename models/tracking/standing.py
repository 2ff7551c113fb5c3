"""The open events of a region, as they stand in its state."""

import copy
from collections.abc import Iterator

from ..event import Update
from ..privacy import Privacy
from .report import revise
from .stage import TrackState


def open_events(state: TrackState, privacy: Privacy) -> Iterator[Update]:
    """Updates that list all of each event's posts, under the number of its last revision."""
    for key, report in state.reports.items():
        cluster, unpublished = copy.copy(state.clusters[key]), copy.copy(report)
        unpublished.cited = 0
        for update in revise(unpublished, cluster, privacy, cluster.last_link_ms, "open"):
            update.revision = report.revision
            yield update
