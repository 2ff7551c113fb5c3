import os
import time
from contextlib import closing

import msgspec
import pytest
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from map_server import eventually, served
from quadwatch.dashboard.health import Signs, judge
from quadwatch.formats.kafka_client import client_options, ensure_topic
from quadwatch.jobs.serve_signs import RunWatch
from topics import new_topic, send
from updates import commit, update


@pytest.mark.parametrize(
    ("signs", "update_s", "expected"),
    [
        (Signs(broker_s=999, posts_s=990, job_s=999), 0, ("live", None)),
        (Signs(broker_s=999, posts_s=800, job_s=999), 990, ("no_posts", 800)),
        (Signs(broker_s=999, posts_s=990, job_s=700), 0, ("job_stalled", 700)),
        (Signs(broker_s=500, posts_s=500, job_s=500), 0, ("broker_down", 500)),
        (Signs(job_s=700), 990, ("live", None)),
        (Signs(job_s=999), 10, ("no_updates", 10)),
        (Signs(), 950, ("live", None)),
    ],
)
def test_a_lack_of_events_is_silence_only_where_nothing_else_is_known(signs, update_s, expected):
    assert judge(signs, update_s, now_s=1000, silence_s=100) == expected


def test_a_live_folder_shows_a_job_that_has_stopped_and_a_file_that_is_damaged(tmp_path):
    hour_ago_s = time.time() - 3600
    commit(tmp_path, [update()], written_s=hour_ago_s)
    job = tmp_path / "state/checkpoints/job"
    job.mkdir(parents=True)
    os.utime(job, (hour_ago_s, hour_ago_s))
    with served(tmp_path) as client:
        assert eventually(lambda: client.state() == "job_stalled")
        commit(tmp_path, [update("next")])
        assert eventually(lambda: client.state() == "live")
        damaged = commit(tmp_path, [{"not": "an update"}])
        assert eventually(lambda: client.state() == "unreadable")
        assert damaged.name in client.get("status")["feed"]["error"]
        assert client.ids() == ["next", "e1"]


def test_a_topic_of_updates_is_followed_and_its_posts_are_missed(broker):
    posts = new_topic(broker, 1)
    updates = msgspec.structs.replace(posts, topic=f"{posts.topic}-updates")
    ensure_topic(updates, updates.topic, 1)
    send(updates, [(0, msgspec.json.encode(update("first")))])
    with served("--kafka", broker.address, "--topic", posts.topic) as client:
        assert client.ids() == ["first"]
        send(updates, [(0, msgspec.json.encode(update("second")))])
        assert eventually(lambda: client.ids() == ["second", "first"])
        assert eventually(lambda: client.state() == "no_posts")


def test_offsets_tell_a_job_that_keeps_up_from_one_that_is_stuck(broker):
    kafka = new_topic(broker, 1)

    def job_reads_to(offset):
        with closing(KafkaConsumer(group_id=kafka.name, **client_options(kafka))) as job:
            job.commit({TopicPartition(kafka.topic, 0): OffsetAndMetadata(offset, "", -1)})

    def looks():
        """Whether posts came, and whether the job worked, between two looks."""
        watch.look()
        between_s = time.time()
        send(kafka, [(0, b"a post")])
        signs = watch.look()
        return signs.posts_s > between_s, signs.job_s and signs.job_s > between_s

    with closing(RunWatch("updates", kafka, silence_s=60)) as watch:
        assert looks() == (True, None)
        job_reads_to(1)
        assert looks() == (True, True)
        assert looks() == (True, False)
        job_reads_to(3)
        assert looks() == (True, True)
        assert watch.look().posts_s == watch.look().posts_s
