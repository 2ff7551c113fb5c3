"""A standalone Flink cluster on this machine, with the production settings, listening on loopback only."""

import contextlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import yaml

from ..models.errors import InputError, JobError
from .cluster import POLL_S, Cluster
from .flink_options import FLINK_CONF
from .java import QUICK_JVM_OPTIONS, find_java
from .processes import FLINK_HOME, LOOPBACK, flink_environment, free_port, kill_group, start_group

# The command by which Flink's scripts work out a process's memory, and the class that they then run.
_JOB_MANAGER = (
    "GET_JM_RESOURCE_PARAMS",
    "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint",
)
_TASK_MANAGER = ("GET_TM_RESOURCE_PARAMS", "org.apache.flink.runtime.taskexecutor.TaskManagerRunner")
_MEMORY_RESULT = re.compile(r"^BASH_JAVA_UTILS_EXEC_RESULT:(.*)", re.MULTILINE)


class _Node:
    """A JobManager or TaskManager. Flink's scripts cannot start one that listens on loopback only."""

    def __init__(self, kind: tuple[str, str], conf: Path, log: Path) -> None:
        java, (memory_command, main_class) = find_java(), kind
        class_path = os.pathsep.join(str(FLINK_HOME / each) for each in ("bin/bash-java-utils.jar", "lib/*"))
        tool = [
            java,
            *QUICK_JVM_OPTIONS,
            "-cp",
            class_path,
            "org.apache.flink.runtime.util.bash.BashJavaUtils",
        ]
        memory = subprocess.check_output(
            [*tool, memory_command, "--configDir", conf], stderr=subprocess.STDOUT, text=True
        )
        jvm_options, flink_options = _MEMORY_RESULT.findall(memory)
        arguments = [main_class, "--configDir", conf, *flink_options.split()]
        self._command = [sys.executable, "-m", "quadwatch.jobs.cluster_node", *arguments]
        self._environment = flink_environment(java) | {
            "FLINK_CONF_DIR": str(conf),
            "JVM_ARGS": " ".join([*QUICK_JVM_OPTIONS, jvm_options]),
            "LOG4J_PROPERTIES": str(FLINK_CONF / "log4j-console.properties"),
        }
        self.log = log
        self.start()

    def start(self) -> None:
        self._process = start_group(self._command, self.log, self._environment)

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def kill(self) -> None:
        kill_group(self._process)


class LocalCluster:
    def __init__(self, url: str, job_manager: _Node, task_managers: list[_Node]) -> None:
        self.url = url
        self._job_manager, self._task_managers = job_manager, task_managers

    def wait_until_ready(self) -> None:
        while True:
            for node in (self._job_manager, *self._task_managers):
                if node.has_ended():
                    raise JobError(f"the cluster did not start (log: {node.log})")
            with contextlib.suppress(InputError):
                if Cluster(self.url).free_slots() >= len(self._task_managers):
                    return
            time.sleep(POLL_S)

    def serve(self) -> None:
        """Until a signal ends our process. A TaskManager that dies is replaced."""
        while not self._job_manager.has_ended():
            for node in filter(_Node.has_ended, self._task_managers):
                node.kill()  # what is left of its workers
                node.start()
            time.sleep(POLL_S)
        raise JobError(f"the JobManager stopped (log: {self._job_manager.log})")


@contextlib.contextmanager
def local_cluster(folder: Path, port: int, slots: int) -> Iterator[LocalCluster]:
    """A running cluster. Its checkpoints, savepoints and logs stay in `folder`."""
    if slots < 1:
        raise InputError("--slots must be at least 1")
    folder, port = folder.absolute(), free_port(port)
    conf = _write_conf(folder, port)
    with contextlib.ExitStack() as running:

        def start(kind: tuple[str, str], name: str) -> _Node:
            node = _Node(kind, conf, folder / f"{name}.log")
            running.callback(node.kill)
            return node

        cluster = LocalCluster(
            f"http://{LOOPBACK}:{port}",
            start(_JOB_MANAGER, "jobmanager"),
            [start(_TASK_MANAGER, f"taskmanager-{number + 1}") for number in range(slots)],
        )
        cluster.wait_until_ready()
        yield cluster


def _write_conf(folder: Path, port: int) -> Path:
    placed = {
        "rest.bind-address": LOOPBACK,
        "rest.port": port,
        "jobmanager.rpc.port": free_port(),
        "execution.checkpointing.dir": f"file://{folder}/checkpoints",
        "execution.checkpointing.savepoint-dir": f"file://{folder}/savepoints",
        "io.tmp.dirs": str(folder / "tmp"),
    }
    parts = [(FLINK_HOME / "conf/config.yaml").read_text(), (FLINK_CONF / "cluster.yaml").read_text()]
    for name in ("conf", "tmp"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "conf/config.yaml").write_text("\n".join([*parts, yaml.safe_dump(placed)]))
    return folder / "conf"
