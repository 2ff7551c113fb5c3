"""Detection over files: sort them, run the Flink job, and gather what it wrote."""

from collections.abc import Sequence
from pathlib import Path

from ..formats.folders import check_folder
from ..formats.notes import read_notes, read_sink
from ..formats.readers.reader import Reader
from ..formats.results import RESULT_FILES, Results, gather_results, rejection_record, write_results
from ..formats.spool import Spool
from ..models.errors import JobError
from ..models.event import Update
from ..models.photos.addresses import check_photo_folder
from .embedded import run_embedded
from .java import find_java
from .prepare import prepare_run
from .progress import Status
from .settings import RunSettings
from .workspace import temporary_workspace


def detect_into(files: Sequence[Path], out: Path, settings: RunSettings, overwrite: bool) -> Results:
    """Nothing in `out` changes until the job has succeeded."""
    check_folder(out, RESULT_FILES, overwrite)
    with Status() as status:
        results, photo_failure = _detect(files, settings, status)
    write_results(results, out, overwrite)
    if photo_failure:
        raise photo_failure
    return results


def _detect(files: Sequence[Path], settings: RunSettings, status: Status) -> tuple[Results, JobError | None]:
    java = find_java()
    check_photo_folder(settings.photos)
    job = settings.job
    spool = Spool(Reader(files, settings.input, job.max_text_chars))

    def get_ready() -> bool:
        status.begin("Reading and sorting posts")
        spool.write(workspace.spool, job.batch_posts, job.batch_mb << 20, on_read=status.count)
        for line in spool.reader.remarks():
            status.say(line)
        if spool.share_through:
            prepare_run(settings, status)
            status.begin(f"Detecting events in {spool.read:,} posts on Flink")
        return bool(spool.share_through)

    def on_batch(stamp_ms: int) -> None:
        status.advance_to(spool.share_through[stamp_ms])

    with temporary_workspace() as workspace:
        photo_failure = run_embedded(java, settings, workspace, status, on_batch, get_ready=get_ready)
        counts, rejections = read_notes(workspace.notes)
        updates = list(read_sink(workspace.updates, Update))

    records = [rejection_record(rejection, **place) for rejection, place in spool.placed(rejections)]
    return gather_results(spool.read, updates, records, counts, settings.stage_names), photo_failure
