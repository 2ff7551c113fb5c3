"""Where a continuous run on the embedded Flink keeps its checkpoints and savepoints."""

from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from ..formats.kafka_client import describe_topic
from ..formats.kafka_settings import KafkaSettings
from ..models.errors import InputError
from .embedded import Continuous


class StateFolder:
    """Locked while it is entered, since two runs from one state would write everything twice."""

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self._checkpoints = self._root / "checkpoints"
        self._savepoints = self._root / "savepoints"
        self._topic_id = self._root / "topic-id"
        self._lock = FileLock(self._root / "lock", blocking=False)

    def __enter__(self) -> Self:
        try:
            self._root.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise InputError(f"another run is using {self._root}") from None
        except OSError as error:
            raise InputError(f"cannot keep state in {self._root}: {error.strerror}") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def newest(self, kafka: KafkaSettings) -> Path | None:
        """The last complete checkpoint or savepoint."""
        if (saved := self._last_saved()) is None:
            return None
        if self._topic_id.exists() and self._topic_id.read_text() != _topic_id(kafka):
            raise InputError(
                f"the state in {self._root} is of another topic, or of one that was deleted and made again: "
                "delete that folder, or choose another with --state"
            )
        return saved

    def continuous(self, resume: Path | None, photo_source: str) -> Continuous:
        """The photo job has a folder for each source that it has read, and always goes on from its newest."""
        photos = StateFolder(self._root / "photos" / photo_source)
        return Continuous(
            self.flink_options(resume),
            photos.flink_options(photos._last_saved()),
            self._root / "has-photos",
        )

    def bind(self, kafka: KafkaSettings) -> None:
        """Offsets mean nothing in a new topic of the same name, such as after a throw-away broker."""
        self._topic_id.write_text(_topic_id(kafka))

    def _last_saved(self) -> Path | None:
        """Flink writes `_metadata` last."""
        complete = [*self._checkpoints.glob("*/chk-*/_metadata"), *self._savepoints.glob("*/_metadata")]
        return max(complete, key=lambda file: file.stat().st_mtime_ns).parent if complete else None

    def flink_options(self, resume: Path | None) -> dict[str, str]:
        options = {
            "execution.checkpointing.dir": f"file://{self._checkpoints}",
            "execution.checkpointing.savepoint-dir": f"file://{self._savepoints}",
        }
        if resume is not None:
            options["execution.state-recovery.path"] = f"file://{resume.absolute()}"
            if resume.absolute().is_relative_to(self._checkpoints):
                # Flink then deletes it once there are newer ones. Savepoints are the user's to delete.
                options["execution.state-recovery.claim-mode"] = "CLAIM"
        return options


def _topic_id(kafka: KafkaSettings) -> str:
    return str(describe_topic(kafka, kafka.require_topic()).get("topic_id"))
