"""Running the job on an embedded Flink, in a process group of its own that cannot outlive the command."""

import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

import msgspec

from ..models.errors import JobError
from .flink_options import FLINK_CONF, job_options, read_options
from .java import QUICK_JVM_OPTIONS
from .processes import flink_environment, keep_log, kill_group, root_cause
from .settings import RunSettings
from .workspace import Workspace

_PROGRESS_LINE = re.compile(rb"progress(?::\d+)?> (\d+)")
_RESTART_LINE = re.compile(rb"switched from state RUNNING to RESTARTING")


def run_embedded(
    java: Path,
    settings: RunSettings,
    workspace: Workspace,
    on_batch: Callable[[int], object],
    state_options: Mapping[str, str] | None = None,
    say: Callable[[str], object] = lambda _: None,
) -> None:
    """Run the job, and report each stamp that it reaches.

    With `state_options` it is continuous: it restarts for ever, and a signal stops it with a savepoint.
    """
    workspace.settings.write_bytes(msgspec.json.encode(settings))
    workspace.options.write_bytes(msgspec.json.encode(embedded_options(settings, workspace, state_options)))
    workspace.scratch.mkdir()
    client = subprocess.Popen(
        [sys.executable, "-m", "quadwatch.jobs.client", workspace.root],
        cwd=workspace.root,
        env=_environment(java, settings, workspace),
        # A byte asks for a savepoint. The pipe closes when this process dies, however it dies.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert client.stdin is not None and client.stdout is not None

    def follow(lines: IO[bytes]) -> None:
        with workspace.log.open("ab", buffering=0) as log:
            for line in lines:
                if progress := _PROGRESS_LINE.match(line):
                    on_batch(int(progress[1]))
                    continue
                log.write(line)
                if _RESTART_LINE.search(line):
                    say(f"The job failed, and goes on from its last checkpoint (log: {workspace.log})")

    try:
        follow(client.stdout)
    except (KeyboardInterrupt, SystemExit):
        if state_options is None:
            raise
        say("Taking a savepoint. Another Ctrl-C ends the run at once, and it can resume from a checkpoint")
        client.stdin.write(b"\n")
        client.stdin.flush()
        follow(client.stdout)
        if not workspace.finished.exists():
            say("No savepoint could be taken. The same command goes on from the last checkpoint")
            raise
    finally:
        kill_group(client)
    if not workspace.finished.exists():
        raise _failure(workspace.log.read_text(errors="replace"))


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
    return flink_environment(java) | {
        # Without this, the workers of a local job are threads of the client.
        "_python_worker_execution_mode": "process",
        "TMPDIR": str(workspace.scratch),
        "JVM_ARGS": " ".join([*QUICK_JVM_OPTIONS, f"-Xmx{settings.job.heap_mb}m"]),
        "JDK_JAVA_OPTIONS": f'"-Djava.io.tmpdir={workspace.scratch}"',
        "LOG4J_PROPERTIES": str(FLINK_CONF / "log4j2.properties"),
    }


def _failure(log: str) -> JobError:
    if "java.lang.OutOfMemoryError" in log:
        cause = "the JVM ran out of memory: raise job.heap_mb, or lower job.batch_posts"
    else:
        cause = root_cause(log) or "one of its processes was killed"
    return JobError(f"the Flink job failed: {cause} (log: {keep_log(log)})")
