"""Detection over files: sort them, run the Flink job, and gather what it wrote."""

from collections.abc import Sequence
from pathlib import Path

from ..formats.folders import check_folder
from ..formats.notes import read_notes, read_sink
from ..formats.results import RESULT_FILES, Results, gather_results, rejection_record, write_results
from ..formats.spool import split_origin, write_spool
from ..models.event import Update
from .embedded import run_embedded
from .java import find_java
from .prepare import prepare_models
from .progress import Status
from .settings import RunSettings
from .workspace import temporary_workspace


def detect_into(files: Sequence[Path], out: Path, settings: RunSettings, overwrite: bool) -> Results:
    """Nothing in `out` changes until the job has succeeded."""
    check_folder(out, RESULT_FILES, overwrite)
    with Status() as status:
        results = _detect(files, settings, status)
    write_results(results, out, overwrite)
    return results


def _detect(files: Sequence[Path], settings: RunSettings, status: Status) -> Results:
    java = find_java()
    job = settings.job
    with temporary_workspace() as workspace:
        status.begin("Reading and sorting posts")
        spool = write_spool(
            files,
            workspace.spool,
            batch_posts=job.batch_posts,
            batch_bytes=job.batch_mb << 20,
            max_text_chars=job.max_text_chars,
            on_read=status.count,
        )
        if spool.share_through:
            prepare_models(status)
            status.begin(f"Detecting events in {spool.read:,} posts on Flink")
            run_embedded(
                java, settings, workspace, lambda stamp: status.advance_to(spool.share_through[stamp])
            )
        counts, rejections = read_notes(workspace.notes)
        updates = list(read_sink(workspace.updates, Update))

    placed = {split_origin(rejection.origin): rejection for rejection in spool.rejections + rejections}
    names = [str(file).encode(errors="replace").decode() for file in files]
    records = [
        rejection_record(placed[index, line], file=names[index], line=line) for index, line in sorted(placed)
    ]
    return gather_results(spool.read, updates, records, counts)
