"""The process that starts the JVM and submits the jobs. `embedded.py` runs it as a process group's leader."""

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

from ..formats.events import in_order
from ..formats.notes import read_sink, sink_contains
from ..models.event import Update
from ..models.photos.album import concerning_photos
from .embedded import ADDING_PHOTOS_LINE, JOB_NAME, NO_PHOTO_JOB_LINE, START, START_PHOTOS, STOP
from .graph import build_job, build_live_job
from .photo_graph import build_live_photo_job, build_photo_job
from .photo_source import photo_job_name
from .settings import RunSettings
from .workspace import Workspace

_POLL_S = 0.1


def main(workspace: Workspace) -> None:
    asked = {order: threading.Event() for order in (START, STOP, START_PHOTOS)}
    threading.Thread(target=_obey_parent, args=[workspace, asked], daemon=True).start()
    try:
        settings = msgspec.json.decode(workspace.settings.read_bytes(), type=RunSettings)
        listen_on_loopback_only()
        env = environment(msgspec.json.decode(workspace.options.read_bytes()))
        if settings.kafka.brokers:
            build_live_job(env, settings, is_embedded=True)
        else:
            build_job(env, settings, workspace)
        asked[START].wait()
        job = env.execute_async(JOB_NAME)
        if settings.kafka.brokers and not settings.kafka.until_end:
            _run_until_stopped(job, settings, workspace, asked)
        else:
            job.get_job_execution_result().result()
            workspace.photos_pending.touch()
            workspace.finished.touch()
            _add_photos(settings, workspace)
            workspace.photos_pending.unlink()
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


def _add_photos(settings: RunSettings, workspace: Workspace) -> None:
    """Run the photo job over the updates of a job that has ended, if they have any photo."""
    if not (settings.photos.enabled and sink_contains(workspace.updates, b'"images":')):
        return
    updates = concerning_photos(in_order(read_sink(workspace.updates, Update)))
    workspace.photo_input.write_bytes(msgspec.json.Encoder().encode_lines(updates))
    print(ADDING_PHOTOS_LINE, flush=True)
    env = environment(msgspec.json.decode(workspace.photo_options.read_bytes()))
    build_photo_job(env, settings, workspace)
    env.execute(photo_job_name(JOB_NAME))


def _run_until_stopped(
    job: JobClient, settings: RunSettings, workspace: Workspace, asked: Mapping[bytes, threading.Event]
) -> None:
    """The photo job starts when it is first asked for. Nothing that befalls it ends the other."""
    java_job: Any = job._j_job_client
    result, photo_job = java_job.getJobExecutionResult(), None
    while not asked[STOP].wait(_POLL_S):
        if result.isDone():
            result.get()  # a job with no end can only have failed
        if photo_job is None and asked[START_PHOTOS].is_set():
            asked[START_PHOTOS].clear()
            photo_job = _start_photo_job(settings, workspace)
    workspace.finished.write_text(_stop(job))
    if photo_job is not None:
        _stop(photo_job)  # if it cannot, it has its checkpoints


def _start_photo_job(settings: RunSettings, workspace: Workspace) -> JobClient | None:
    try:
        env = environment(msgspec.json.decode(workspace.photo_options.read_bytes()))
        build_live_photo_job(env, settings)
        return env.execute_async(photo_job_name(JOB_NAME))
    except Exception:
        traceback.print_exc()
        print(NO_PHOTO_JOB_LINE, flush=True)
        return None


def _stop(job: JobClient) -> str:
    """The path of its savepoint."""
    java_job: Any = job._j_job_client  # PyFlink's own `stop_with_savepoint` is broken
    jvm: Any = get_gateway().jvm
    canonical = jvm.org.apache.flink.core.execution.SavepointFormatType.CANONICAL
    return java_job.stopWithSavepoint(False, None, canonical).get().removeprefix("file:")


def _obey_parent(workspace: Workspace, asked: Mapping[bytes, threading.Event]) -> None:
    while order := os.read(sys.stdin.fileno(), 1):
        asked[order].set()
    shutil.rmtree(workspace.root, ignore_errors=True)
    _kill_group()


def _kill_group() -> None:
    """End the JVM, the workers and this process. Left alone, the JVM lingers for up to ten seconds."""
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1])))
