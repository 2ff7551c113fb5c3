"""Running the job on an embedded Flink, in a process group of its own that cannot outlive the command."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..models.errors import JobError
from ..models.privacy_key import with_key
from .flink_options import FLINK_CONF, job_options, photo_job_options, read_options
from .java import QUICK_JVM_OPTIONS
from .processes import flink_environment, keep_log, kill_group, root_cause
from .progress import Status
from .settings import RunSettings
from .workspace import Workspace

JOB_NAME = "quadwatch"
START, STOP, START_PHOTOS = b"g", b"s", b"p"
"""What the client can be told on its standard input."""
ADDING_PHOTOS_LINE = "Scoring the events' photos"
NO_PHOTO_JOB_LINE = "The photo job could not start. Detection goes on, and the next photo brings another try"

_FIRST_HEAP_MB = 1024
"""A heap that has to grow does so by full collections."""
_PROGRESS_LINE = re.compile(rb"progress(?::\d+)?> (\d+)")
_PHOTO_SEEN_LINE = re.compile(rb"photos(?::\d+)?> \d+")
_RESTART_LINE = re.compile(rb"Job (\S+) \(\w+\) switched from state RUNNING to RESTARTING")


class Continuous(NamedTuple):
    """The state of a run with no end. It restarts for ever, and a signal stops it with a savepoint."""

    options: Mapping[str, str]
    photo_options: Mapping[str, str]
    photo_mark: Path
    """Made when the first photo is seen. Until then there is no photo job."""


def run_embedded(
    java: Path,
    settings: RunSettings,
    workspace: Workspace,
    status: Status,
    on_batch: Callable[[int], object],
    continuous: Continuous | None = None,
    get_ready: Callable[[], bool] = lambda: True,
) -> JobError | None:
    """Run the job, and report each stamp that it reaches. Then, or beside it, run the photo job.

    `get_ready` runs while the JVM starts, and says whether there is anything to do.
    If only the photo job fails, its error is returned, to be raised once the events are safe.
    """
    options = embedded_options(settings, workspace, continuous and continuous.options)
    photo_options = embedded_options(settings, workspace, continuous and continuous.photo_options)
    workspace.settings.write_bytes(msgspec.json.encode(with_key(settings)))
    workspace.options.write_bytes(msgspec.json.encode(options))
    workspace.photo_options.write_bytes(msgspec.json.encode(photo_options | photo_job_options(settings)))
    workspace.scratch.mkdir()
    client = subprocess.Popen(
        [sys.executable, "-m", "quadwatch.jobs.client", workspace.root],
        cwd=workspace.root,
        env=_environment(java, settings, workspace),
        # The pipe closes when this process dies, however it dies.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    orders, lines = client.stdin, client.stdout
    assert orders is not None and lines is not None

    def start_photos() -> None:
        if continuous and settings.photos.enabled:
            continuous.photo_mark.touch()
            os.write(orders.fileno(), START_PHOTOS)

    def follow() -> None:
        with workspace.log.open("ab", buffering=0) as log:
            for line in lines:
                if progress := _PROGRESS_LINE.match(line):
                    on_batch(int(progress[1]))
                elif _PHOTO_SEEN_LINE.match(line):
                    start_photos()
                else:
                    log.write(line)
                    _tell(status, line, workspace.log, continuous is not None)

    try:
        if not get_ready():
            return None
        with contextlib.suppress(BrokenPipeError):  # its log says why it has died
            os.write(orders.fileno(), START)
        if continuous and continuous.photo_mark.exists():
            start_photos()
        follow()
    except (KeyboardInterrupt, SystemExit):
        if continuous is None:
            raise
        status.say(
            "Taking a savepoint. Another Ctrl-C ends the run at once, and it can resume from a checkpoint"
        )
        os.write(orders.fileno(), STOP)
        follow()
        if not workspace.finished.exists():
            status.say("No savepoint could be taken. The same command goes on from the last checkpoint")
            raise
    finally:
        kill_group(client)
    if not workspace.finished.exists():
        raise _failure("the Flink job failed", workspace.log.read_text(errors="replace"))
    if workspace.photos_pending.exists():
        log = workspace.log.read_text(errors="replace").rpartition(ADDING_PHOTOS_LINE)[2]
        return _failure("the events are complete, but the photo job failed", log)
    return None


def _tell(status: Status, line: bytes, log: Path, is_continuous: bool) -> None:
    if line.startswith(ADDING_PHOTOS_LINE.encode()):
        status.begin(f"{ADDING_PHOTOS_LINE}, with models that the first run downloads")
    elif line.startswith(NO_PHOTO_JOB_LINE.encode()):
        status.say(f"{NO_PHOTO_JOB_LINE} (log: {log})")
    elif is_continuous and (restart := _RESTART_LINE.search(line)):
        job = "job" if restart[1] == JOB_NAME.encode() else "photo job"
        status.say(f"The {job} failed, and goes on from its last checkpoint (log: {log})")


def embedded_options(
    settings: RunSettings, workspace: Workspace, state_options: Mapping[str, str] | None = None
) -> dict[str, str]:
    until_end = {
        "execution.checkpointing.dir": f"file://{workspace.checkpoints}",
        "restart-strategy.type": "fixed-delay",
        "restart-strategy.fixed-delay.attempts": str(settings.job.restarts),
    }
    return {
        **job_options(settings),
        **read_options("embedded.yaml"),
        **(state_options or until_end),
        "python.executable": Path(sys.executable).name,
    }


def _environment(java: Path, settings: RunSettings, workspace: Workspace) -> dict[str, str]:
    most_mb = settings.job.heap_mb
    heap = [f"-Xms{min(most_mb, _FIRST_HEAP_MB)}m", f"-Xmx{most_mb}m"]
    return flink_environment(java) | {
        # Without this, the workers of a local job are threads of the client.
        "_python_worker_execution_mode": "process",
        "TMPDIR": str(workspace.scratch),
        "JVM_ARGS": " ".join([*QUICK_JVM_OPTIONS, *heap]),
        "JDK_JAVA_OPTIONS": f'"-Djava.io.tmpdir={workspace.scratch}"',
        "LOG4J_PROPERTIES": str(FLINK_CONF / "log4j2.properties"),
    }


def _failure(what: str, log: str) -> JobError:
    if "java.lang.OutOfMemoryError" in log:
        cause = "the JVM ran out of memory: raise job.heap_mb, or lower job.batch_posts"
    else:
        cause = root_cause(log) or "one of its processes was killed"
    return JobError(f"{what}: {cause} (log: {keep_log(log)})")
