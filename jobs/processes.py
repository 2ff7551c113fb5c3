"""Starting Flink's and Kafka's processes so that none outlives the command, and explaining their failures."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path

from ..models.errors import InputError, JobError

LOOPBACK = "127.0.0.1"
FLINK_HOME = Path(str(distribution("apache-flink").locate_file("pyflink")))

WORKER_ENVIRONMENT = {
    # Parallelism is Flink's job. Library thread pools only fight it, and can change the order of sums.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    # glibc keeps freed memory in an arena for each thread, and both runtimes have dozens.
    "MALLOC_ARENA_MAX": "1",
    # Each batch is copied through several large buffers. Mapped afresh, they cost more than the copying.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(512 << 20),
}
# Nothing is written to the standard input. It closes when our process dies, however it dies.
_DIE_WITH_PARENT = ["sh", "-c", 'exec 3<&0; (read _ <&3; kill -9 0) & exec "$@"', "sh"]
_PYTHON_ERROR = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+(\S.*)", re.MULTILINE)
# A bare error number is passed over for the cause before it, which names the program that could not be run.
_JAVA_ERROR = re.compile(r"^(?:Caused by)?: (?!\S+ error=\d)(.*)", re.MULTILINE)


def start_group(
    command: Sequence[str | Path], log: Path, environment: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Start a process group in the log's folder, and append its output to the log."""
    with log.open("ab") as output:
        return subprocess.Popen(
            [*_DIE_WITH_PARENT, *command],
            cwd=log.parent,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def kill_group(leader: subprocess.Popen[bytes]) -> None:
    with leader, contextlib.suppress(ProcessLookupError, PermissionError):  # macOS: only a zombie is left
        os.killpg(leader.pid, signal.SIGKILL)


def free_port(port: int = 0) -> int:
    """That port of loopback if it is free, or any free one for 0."""
    try:
        with socket.create_server((LOOPBACK, port)) as listener:
            return listener.getsockname()[1]
    except (OSError, OverflowError):
        raise InputError(f"port {port} is in use or not allowed: choose another with --port") from None


def flink_environment(java: Path) -> dict[str, str]:
    """For a process that runs the Flink of the pip package, with this Python."""
    # Another Flink installation's variables would mix its jars and settings with ours.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("FLINK_", "PYFLINK_")) and name not in ("JAVA_HOME", "SUBMIT_ARGS")
    }
    # Flink's scripts break on a space in a program's path, so both programs are found by name.
    folders = [Path(sys.executable).parent, java.parent, os.environ.get("PATH", os.defpath)]
    return inherited | WORKER_ENVIRONMENT | {"PATH": os.pathsep.join(map(str, folders))}


def root_cause(log: str) -> str | None:
    """The first Python error is a worker's own, and the last Java one is the root of the others."""
    in_worker = [error for error in _PYTHON_ERROR.findall(log) if not error.startswith("py4j")]
    return next(iter(in_worker[:1] or _JAVA_ERROR.findall(log)[-1:]), None)


def failure(what: str, log: str) -> JobError:
    cause = root_cause(log) or log.strip().partition("\n")[0]
    return JobError(f"{what}: {cause} (log: {keep_log(log)})")


def keep_log(log: str) -> str:
    """The path of a file that holds this text, and outlasts the command."""
    with tempfile.NamedTemporaryFile(prefix="quadwatch-", suffix=".log", delete=False) as kept:
        kept.write(log.encode())
    return kept.name
