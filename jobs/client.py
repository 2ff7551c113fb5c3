"""The process that starts the JVM and submits the job. `embedded.py` runs it as a process group's leader."""

import os
import shutil
import signal
import sys
import threading
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from pyflink.common import Configuration, JobClient
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.java_gateway import get_gateway

from .graph import build_job, build_live_job
from .settings import RunSettings
from .workspace import Workspace

_POLL_S = 0.1


def main(workspace: Workspace) -> None:
    stop = threading.Event()
    threading.Thread(target=_obey_parent, args=[workspace, stop], daemon=True).start()
    try:
        settings = msgspec.json.decode(workspace.settings.read_bytes(), type=RunSettings)
        listen_on_loopback_only()
        env = environment(msgspec.json.decode(workspace.options.read_bytes()))
        if settings.kafka.brokers:
            build_live_job(env, settings)
        else:
            build_job(env, settings, workspace)
        workspace.finished.write_text(_await(env.execute_async("quadwatch"), stop))
    except Exception:
        traceback.print_exc()
    finally:
        _kill_group()


def environment(options: Mapping[str, str]) -> StreamExecutionEnvironment:
    configuration = Configuration()
    for name, value in options.items():
        configuration.set_string(name, value)
    return StreamExecutionEnvironment.get_execution_environment(configuration)


def listen_on_loopback_only() -> None:
    """Make loopback this JVM's "any address".

    Beam, which connects Flink to its Python workers, listens on every interface, with no authentication
    and no option to stop it. Flink's own JVM options open java.net to the reflection used here.
    """
    jvm: Any = get_gateway().jvm
    loopback = jvm.java.net.InetAddress.getLoopbackAddress()
    holder = loopback.getClass().getSuperclass().getDeclaredField("impl")
    holder.setAccessible(True)
    implementation = holder.get(None)
    any_address = implementation.getClass().getDeclaredField("anyLocalAddress")
    any_address.setAccessible(True)
    any_address.set(implementation, loopback)


def _await(job: JobClient, stop: threading.Event) -> str:
    """The path of the savepoint if the job was stopped, or nothing if it came to its end."""
    java_job: Any = job._j_job_client  # PyFlink's own `stop_with_savepoint` is broken
    result = java_job.getJobExecutionResult()
    while not result.isDone():
        if stop.wait(_POLL_S):
            jvm: Any = get_gateway().jvm
            canonical = jvm.org.apache.flink.core.execution.SavepointFormatType.CANONICAL
            return java_job.stopWithSavepoint(False, None, canonical).get().removeprefix("file:")
    result.get()
    return ""


def _obey_parent(workspace: Workspace, stop: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 1):
        stop.set()
    shutil.rmtree(workspace.root, ignore_errors=True)
    _kill_group()


def _kill_group() -> None:
    """End the JVM, the workers and this process. Left alone, the JVM lingers for up to ten seconds."""
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1])))
