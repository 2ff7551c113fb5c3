"""The track stage, keyed by region: one id for each real event, which opens, grows, merges and closes."""

import msgspec

from ..candidates import Candidates
from ..event import Update
from ..privacy import Privacy
from ..settings import Settings
from ..stage import STEP_MS, Output
from ..units import DAY_MS, HOUR_MS
from .cluster import Cluster
from .clustering import Clustering
from .judge import Judge
from .members import Step, unpack
from .report import Report, Status, open_report, revise

MAX_EXTRA_QUIET_MS = 16 * HOUR_MS
"""A storm outlasts a night's silence, so a wide event waits longer to close, the longer it has run."""
MAX_EVENT_MS = 14 * DAY_MS
"""An event closes at this age however busy it is, so that its state is bounded."""


class TrackState(msgspec.Struct):
    region: str
    clusters: dict[int, Cluster] = {}
    reports: dict[int, Report] = {}


class Track:
    name = "track"
    state_type = TrackState
    message_type = Candidates

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._judge = Judge(settings)
        self._privacy = Privacy(settings.privacy)

    def start(self, key: str) -> TrackState:
        return TrackState(key)

    def process(self, state: TrackState, messages: list[Candidates], now_ms: int) -> Output[Update]:
        tracker = _Tracker(self._settings, self._judge, self._privacy, state)
        for step_ms, step in unpack(messages):
            tracker.close_until(step_ms - STEP_MS)
            tracker.step(step_ms, step)
        tracker.close_until(now_ms)
        return tracker.finish()


class _Tracker:
    """One call's work on a region's clusters."""

    def __init__(self, settings: Settings, judge: Judge, privacy: Privacy, state: TrackState) -> None:
        self._judge = judge
        self._privacy = privacy
        # The power-law paper merges only what shares posts. By spot or subject, its findings all chain.
        self._joins_lookalikes = "verify" not in settings.stage_names
        self._quiet_ms = round(settings.events.quiet_hours * HOUR_MS / STEP_MS) * STEP_MS
        self._state = state
        self._clustering = Clustering(state.clusters, judge)
        self._output = Output[Update]()
        self._none_due_before_ms = 0

    def step(self, now_ms: int, step: Step) -> None:
        clustering, reports = self._clustering, self._state.reports
        for finding, members in step.findings:
            if recent := [each for each in members if now_ms - each.post.time_ms <= self._quiet_ms]:
                clustering.take_finding(finding, recent)
        for candidate in step.candidates:
            # Older posts may belong to an event that has closed.
            links = [link for link in candidate.links if now_ms - link.earlier.post.time_ms <= self._quiet_ms]
            if links:
                clustering.take(candidate._replace(links=links))

        # The largest opens first, so that the others can turn out to be parts of it.
        for cluster in sorted(clustering.changed.values(), key=lambda each: (-len(each.authors), each.key)):
            if not cluster.reported and self._judge.is_event(cluster):
                if self._joins_lookalikes and (event := clustering.same_event(cluster)):
                    clustering.merge(event, cluster)
                else:
                    clustering.report(cluster)
                    reports[cluster.key] = open_report(
                        self._state.region, cluster, self._judge.verdict(cluster), now_ms
                    )
                    self._output.counts["opened"] += 1

        for loser, survivor in clustering.merges:
            self._revise(loser, now_ms, "merged", reports[survivor.key].id)
            self._output.counts["merged"] += 1
        for loser, _ in clustering.merges:
            del reports[loser.key]
        for key, cluster in sorted(clustering.changed.items()):
            self._none_due_before_ms = min(self._none_due_before_ms, self._due_ms(cluster))
            if cluster.reported and reports[key].cited < len(cluster.post_ids):
                self._revise(cluster, now_ms, "open")
        clustering.merges.clear()
        clustering.changed.clear()

    def close_until(self, now_ms: int) -> None:
        if now_ms < self._none_due_before_ms:
            return
        due = sorted((self._due_ms(cluster), key) for key, cluster in self._state.clusters.items())
        for due_ms, key in due:
            if due_ms > now_ms:
                self._none_due_before_ms = due_ms
                break
            cluster = self._state.clusters[key]
            self._clustering.remove(cluster)
            if cluster.reported:
                self._revise(cluster, due_ms, "closed")
                del self._state.reports[key]
                self._output.counts["closed"] += 1

    def finish(self) -> Output[Update]:
        output = self._output
        output.counts["clusters"] = self._clustering.founded
        output.counts["updates"] = len(output.messages)
        output.wake_ms = min(map(self._due_ms, self._state.clusters.values()), default=None)
        output.finished = output.wake_ms is None
        return output

    def _due_ms(self, cluster: Cluster) -> int:
        quiet_ms = self._quiet_ms
        if cluster.is_wide():
            quiet_ms += min(2 * (cluster.last_link_ms - cluster.founded_ms), MAX_EXTRA_QUIET_MS)
        return min(cluster.last_link_ms + quiet_ms, cluster.founded_ms + MAX_EVENT_MS)

    def _revise(self, cluster: Cluster, now_ms: int, status: Status, into: str | None = None) -> None:
        report = self._state.reports[cluster.key]
        report.verdict = self._judge.verdict(cluster, report.verdict)
        self._output.messages += [
            (update.id, update) for update in revise(report, cluster, self._privacy, now_ms, status, into)
        ]
