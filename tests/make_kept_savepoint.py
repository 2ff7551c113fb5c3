"""Makes tests/kept_savepoint anew: `python tests/make_kept_savepoint.py`.

It stands for the savepoints that users have: make it anew only when a release is meant to refuse them.
"""

import shutil
import tempfile
from pathlib import Path

from quadwatch.formats.times import parse_time_ms
from quadwatch.jobs.broker import local_broker
from quadwatch.models.simulation import City, simulate
from quadwatch.models.stage import STEP_MS
from saving import live_job, publish

KEPT = Path(__file__).with_name("kept_savepoint")
TOPIC = "kept-city"
RECORDS = 560
"""In the topic's one partition, when the savepoint was taken."""
CITY = City(posts=RECORDS, hours=30, events=28, seed=10)
FLINK_OPTIONS = {
    # State that is small enough to go inside `_metadata` is stored there with a path of this machine.
    "execution.checkpointing.data-inline-threshold": "0",
}


def main():
    posts = list(simulate(CITY).posts())
    assert len(posts) == RECORDS
    steps = [parse_time_ms(post["time"]) // STEP_MS for post in posts]
    with local_broker() as broker, tempfile.TemporaryDirectory(prefix="quadwatch-") as name:
        folder = Path(name)
        publish(broker, TOPIC, posts, folder)
        with live_job(broker, TOPIC, folder, flink_options=FLINK_OPTIONS) as job:
            # By a later checkpoint every transaction is committed: no other broker would know of one.
            first = job.checkpoint_with(steps.index(steps[-1]))
            job.wait_for(lambda: job.checkpoint_with(steps.index(steps[-1])) != first)
            savepoint = job.stop()
        shutil.rmtree(KEPT, ignore_errors=True)
        shutil.copytree(savepoint, KEPT)


if __name__ == "__main__":
    main()
