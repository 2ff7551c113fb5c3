"""Runs the real live job up to a known point, and has it save its state there.

As a program, this is the command line with further Flink options, given as JSON in the first argument.
"""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from unittest.mock import patch

from quadwatch.formats.kafka_settings import KafkaSettings
from quadwatch.jobs import cli
from quadwatch.jobs.progress import Status
from quadwatch.jobs.replay import replay
from quadwatch.jobs.saved_state import SavedState
from quadwatch.jobs.state_folder import StateFolder
from quadwatch.models.errors import InputError

PATIENCE_S = 600
POLL_S = 0.25
KEEP_EVERY_CHECKPOINT = {"execution.checkpointing.num-retained": "100000"}


def publish(broker, topic, posts, folder, partitions=1):
    """Post i gets the partition i % partitions."""
    file = folder / f"{topic}.jsonl"
    file.write_text("".join(json.dumps(post) + "\n" for post in posts))
    with Status() as status:
        replay([file], KafkaSettings(broker.address, topic), status, partitions=partitions)


class LiveJob:
    def __init__(self, process, folder):
        self._process = process
        self._folder = folder

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (found := condition()):
            assert self._process.poll() is None and time.monotonic() < deadline, self._log()
            time.sleep(POLL_S)
        return found

    def checkpoint_with(self, posts):
        """Waits for a checkpoint by which this many posts have been through every stage."""

        def newest_if_there():
            found = self._folder.glob("state/checkpoints/*/chk-*/_metadata")
            if newest := max(
                found, key=lambda file: int(file.parent.name.removeprefix("chk-")), default=None
            ):
                try:
                    saved = SavedState(newest)
                except InputError:  # Flink is still writing it
                    return None
                waiting = sum(row["count"] for row in saved.contents().rows if row["item"] == "inbox")
                if sum(row["posts"] for row in saved.regions().rows) == posts and not waiting:
                    return newest.parent
            return None

        return self.wait_for(newest_if_there)

    def stop(self):
        """Returns the savepoint."""
        self._process.terminate()
        assert self._process.wait(PATIENCE_S) == 0, self._log()
        [savepoint] = self._folder.glob("state/savepoints/*")
        return savepoint

    def _log(self):
        return (self._folder / "job.log").read_text()


@contextmanager
def live_job(broker, topic, folder, *flags, flink_options=None):
    """Its stream time moves only with the posts."""
    settings = folder / "settings.yaml"
    settings.write_text("{job: {checkpoint_interval_s: 2}, kafka: {quiet_s: 86400, lateness_s: 0}}")
    options = json.dumps(KEEP_EVERY_CHECKPOINT | (flink_options or {}))
    source = ["--kafka", broker.address, "--topic", topic]
    detect = ["detect", *source, "--config", settings, "--state", folder / "state", *flags]
    with (
        (folder / "job.log").open("w") as log,
        subprocess.Popen([sys.executable, __file__, options, *detect], stdout=log, stderr=log) as process,
    ):
        try:
            yield LiveJob(process, folder)
        finally:
            process.kill()


if __name__ == "__main__":
    usual, further = StateFolder.flink_options, json.loads(sys.argv[1])
    with patch.object(StateFolder, "flink_options", lambda *given: usual(*given) | further):
        sys.exit(cli.main(sys.argv[2:]))
