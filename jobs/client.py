"""The process that starts the JVM and submits the job. `embedded.py` runs it as a process group's leader."""

import os
import shutil
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

import msgspec
import yaml
from pyflink.common import Configuration
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.java_gateway import get_gateway

from .embedded import FLINK_CONF
from .graph import build_job
from .settings import JobSettings, RunSettings
from .workspace import Workspace


def main(workspace: Workspace) -> None:
    threading.Thread(target=_die_with_parent, args=[workspace], daemon=True).start()
    try:
        settings = msgspec.json.decode(workspace.settings.read_bytes(), type=RunSettings)
        listen_on_loopback_only()
        env = StreamExecutionEnvironment.get_execution_environment(
            flink_configuration(settings.job, workspace)
        )
        build_job(env, settings, workspace)
        env.execute("quadwatch")
        workspace.finished.touch()
    except Exception:
        traceback.print_exc()
    finally:
        _kill_group()


def flink_configuration(job: JobSettings, workspace: Workspace) -> Configuration:
    options = yaml.safe_load((FLINK_CONF / "embedded.yaml").read_bytes()) | {
        "parallelism.default": job.parallelism,
        "execution.checkpointing.interval": f"{round(job.checkpoint_interval_s * 1000)} ms",
        "execution.checkpointing.dir": f"file://{workspace.checkpoints}",
        "restart-strategy.fixed-delay.attempts": job.restarts,
        "python.executable": Path(sys.executable).name,
    }
    configuration = Configuration()
    for name, value in options.items():
        configuration.set_string(name, str(value))
    return configuration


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


def _die_with_parent(workspace: Workspace) -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(workspace.root, ignore_errors=True)
    _kill_group()


def _kill_group() -> None:
    """End the JVM, the workers and this process. Left alone, the JVM lingers for up to ten seconds."""
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1])))
