"""Running the job on an embedded Flink, in a process group of its own that cannot outlive the command."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import msgspec

from ..formats.errors import JobError
from .java import QUICK_JVM_OPTIONS
from .settings import RunSettings
from .workspace import Workspace

FLINK_CONF = files("quadwatch.flink_conf")

_WORKER_ENVIRONMENT = {
    # Without this, the workers of a local job are threads of the client.
    "_python_worker_execution_mode": "process",
    # Parallelism is Flink's job. Library thread pools only fight it, and can change the order of sums.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    # glibc keeps freed memory in an arena for each thread, and both runtimes have dozens.
    "MALLOC_ARENA_MAX": "2",
}
_PROGRESS_LINE = re.compile(rb"progress(?::\d+)?> (\d+)")
_PYTHON_ERROR = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+(\S.*)", re.MULTILINE)
_JAVA_ERROR = re.compile(r"^(?:Caused by)?: (.*)", re.MULTILINE)


def run_embedded(
    java: Path, settings: RunSettings, workspace: Workspace, on_batch: Callable[[int], object]
) -> None:
    """Run the job over the workspace's spool to its end, and report each stamp that it reaches."""
    workspace.settings.write_bytes(msgspec.json.encode(settings))
    workspace.scratch.mkdir()
    with (
        workspace.log.open("wb", buffering=0) as log,
        subprocess.Popen(
            [sys.executable, "-m", "quadwatch.jobs.client", workspace.root],
            cwd=workspace.root,
            env=_environment(java, settings, workspace),
            stdin=subprocess.PIPE,  # never written to: it closes when this process dies, however it dies
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as client,
    ):
        assert client.stdout is not None
        try:
            for line in client.stdout:
                if progress := _PROGRESS_LINE.match(line):
                    on_batch(int(progress[1]))
                else:
                    log.write(line)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS: only a zombie is left
                os.killpg(client.pid, signal.SIGKILL)
    if not workspace.finished.exists():
        raise _failure(workspace.log)


def _environment(java: Path, settings: RunSettings, workspace: Workspace) -> dict[str, str]:
    # Another Flink installation's variables would mix its jars and settings with ours.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("FLINK_", "PYFLINK_")) and name not in ("JAVA_HOME", "SUBMIT_ARGS")
    }
    folders = [Path(sys.executable).parent, java.parent, os.environ.get("PATH", os.defpath)]
    return (
        inherited
        | _WORKER_ENVIRONMENT
        | {
            # Flink's scripts break on a space in a program's path, so both programs are found by name.
            "PATH": os.pathsep.join(map(str, folders)),
            "TMPDIR": str(workspace.scratch),
            "JVM_ARGS": " ".join([*QUICK_JVM_OPTIONS, f"-Xmx{settings.job.heap_mb}m"]),
            "JDK_JAVA_OPTIONS": f'"-Djava.io.tmpdir={workspace.scratch}"',
            "LOG4J_PROPERTIES": str(FLINK_CONF / "log4j2.properties"),
        }
    )


def _failure(log: Path) -> JobError:
    text = log.read_text(errors="replace")
    if "java.lang.OutOfMemoryError" in text:
        cause = "the JVM ran out of memory: raise job.heap_mb, or lower job.batch_posts"
    else:
        # The first Python error is the worker's own; the last Java one is the root of the client's.
        in_worker = [error for error in _PYTHON_ERROR.findall(text) if not error.startswith("py4j")]
        causes = in_worker[:1] or _JAVA_ERROR.findall(text)[-1:]
        cause = causes[0] if causes else "one of its processes was killed"
    with tempfile.NamedTemporaryFile(prefix="quadwatch-", suffix=".log", delete=False) as kept:
        shutil.copyfile(log, kept.name)
    return JobError(f"the Flink job failed: {cause} (log: {kept.name})")
