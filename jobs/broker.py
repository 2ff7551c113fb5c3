"""A real, throw-away Kafka broker on loopback."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..models.errors import JobError
from .jars import ensure_jars
from .java import QUICK_JVM_OPTIONS, find_java
from .processes import LOOPBACK, free_port, kill_group, start_group

_HEAP_MB = 512
_START_TIMEOUT_S = 180
_POLL_S = 0.1
_READY = "Kafka Server started"
_CLUSTER_ID = "cXVhZHdhdGNoLWJyb2tlcg"
# Only what one node needs. Limits, timeouts and retention stay Kafka's own, so that a test meets them.
_ONE_NODE = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "CLIENTS",
    "listener.security.protocol.map": "CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
}


class Broker:
    """One KRaft node with its data in `folder`. After `kill`, `start` brings it back as it was."""

    def __init__(self, folder: Path, port: int, properties: Mapping[str, str]) -> None:
        self.address = f"{LOOPBACK}:{free_port(port)}"
        self._log = folder / "broker.log"
        self._settings = folder / "server.properties"
        self._process: subprocess.Popen[bytes] | None = None
        self._java = [
            find_java(),
            *QUICK_JVM_OPTIONS,
            f"-Xmx{_HEAP_MB}m",
            f"-Djava.io.tmpdir={folder}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
            *("-cp", os.pathsep.join(map(str, ensure_jars("broker")))),
        ]
        controller = f"{LOOPBACK}:{free_port()}"
        placed = {
            "listeners": f"CLIENTS://{self.address},CONTROLLER://{controller}",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": "data",
        }
        self._settings.write_text(
            "".join(f"{k}={v}\n" for k, v in {**_ONE_NODE, **placed, **properties}.items())
        )
        self._launch("kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c").wait()
        self.kill()

    def start(self) -> None:
        """Returns once the broker serves clients."""
        process = self._launch("kafka.Kafka")
        deadline = time.monotonic() + _START_TIMEOUT_S
        while _READY not in self._log.read_text(errors="replace"):
            if process.poll() is not None or time.monotonic() > deadline:
                raise self._failure("did not start")
            time.sleep(_POLL_S)

    def serve(self) -> None:
        """Until a signal ends our process."""
        assert self._process is not None
        self._process.wait()
        raise self._failure("stopped")

    def kill(self) -> None:
        """As `kill -9` does."""
        if self._process is not None:
            kill_group(self._process)
            self._process = None

    def _launch(self, *arguments: str) -> subprocess.Popen[bytes]:
        self._log.unlink(missing_ok=True)
        self._process = start_group([*self._java, *arguments, self._settings], self._log)
        return self._process

    def _failure(self, what: str) -> JobError:
        lines = self._log.read_text(errors="replace").splitlines()
        causes = [line for line in lines if "Exception" in line]
        return JobError(f"the Kafka broker {what}" + (f": {causes[-1]}" if causes else ""))


@contextlib.contextmanager
def local_broker(port: int = 0, properties: Mapping[str, str] | None = None) -> Iterator[Broker]:
    """A running broker, on a free port by default. It and its data are gone afterwards."""
    with tempfile.TemporaryDirectory(prefix="quadwatch-", ignore_cleanup_errors=True) as folder:
        broker = Broker(Path(folder).absolute(), port, properties or {})
        try:
            broker.start()
            yield broker
        finally:
            broker.kill()
