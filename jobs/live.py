"""Detection over a Kafka topic on an embedded Flink: up to an end, like a file, or until it is stopped."""

import sys
from pathlib import Path

from msgspec.structs import replace

from ..formats.folders import check_folder
from ..formats.notes import read_notes, read_sink
from ..formats.results import RESULT_FILES, Results, gather_results, topic_rejection_record, write_results
from ..formats.spool import split_origin
from ..models.event import Update
from ..models.photos.addresses import check_photo_folder
from ..models.units import as_moment
from .embedded import run_embedded
from .guard import check_savepoint
from .java import find_java
from .photo_source import photo_source
from .preflight import check_kafka
from .prepare import prepare_run
from .progress import Status
from .settings import RunSettings
from .state_folder import StateFolder
from .workspace import temporary_workspace


def detect_until_end(out: Path | None, settings: RunSettings, overwrite: bool) -> Results:
    """Nothing in `out` changes until the job has succeeded."""
    if out is not None:
        check_folder(out, RESULT_FILES, overwrite)
    with Status() as status, temporary_workspace() as workspace:
        java = _prepare(settings, status)
        status.begin(f"Detecting events in the topic {settings.kafka.topic} on Flink")
        output = replace(settings.live_output(), folder=str(workspace.root), retention_days=None)
        photo_failure = run_embedded(
            java, replace(settings, output=output), workspace, status, lambda stamp: _show(status, stamp)
        )
        counts, rejections = read_notes(workspace.notes)
        updates = list(read_sink(workspace.updates, Update))
    rejections.sort(key=lambda rejection: split_origin(rejection.origin))
    records = [topic_rejection_record(settings.kafka.require_topic(), rejection) for rejection in rejections]
    results = gather_results(
        counts.pop("clock", {}).get("read", 0), updates, records, counts, settings.stage_names
    )
    if out is not None:
        write_results(results, out, overwrite)
    if photo_failure:
        raise photo_failure
    return results


def detect_live(settings: RunSettings, state: Path | None, resume: Path | None) -> None:
    """Goes on from `resume`, or else from the newest state in the state folder, until a signal stops it."""
    output, kafka = settings.live_output(), settings.kafka
    if output.folder:
        check_folder(Path(output.folder), (), overwrite=False)
    state = state or (Path(output.folder, "state") if output.folder else Path("quadwatch-state", kafka.name))
    with Status() as status, temporary_workspace() as workspace:
        java = _prepare(settings, status)
        with StateFolder(state) as folder:
            if resume := resume or folder.newest(kafka):
                check_savepoint(resume, settings, kafka.require_topic())
            folder.bind(kafka)
            places = ", ".join(filter(None, (output.updates_topic, output.rejected_topic, output.folder)))
            status.say(f"Resuming from {resume}" if resume else f"Starting afresh, with state in {state}")
            status.begin(f"Reading {kafka.topic}, writing to {places}. Ctrl-C stops with a savepoint")
            continuous = folder.continuous(resume, photo_source(settings))
            run_embedded(java, settings, workspace, status, lambda stamp: _show(status, stamp), continuous)
            savepoint = workspace.finished.read_text()
    print("Stopped. The same command goes on from this savepoint:", file=sys.stderr)
    print(savepoint)


def _prepare(settings: RunSettings, status: Status) -> Path:
    java = find_java()
    check_photo_folder(settings.photos)
    status.begin("Checking Kafka, and its connector, which the first run downloads")
    check_kafka(settings)
    prepare_run(settings, status)
    return java


def _show(status: Status, stamp_ms: int) -> None:
    status.detail(as_moment(stamp_ms).strftime("%Y-%m-%d %H:%M UTC"))
