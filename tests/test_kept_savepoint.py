"""A savepoint that an earlier build wrote must still resume, however detection has been tuned since."""

import json
from contextlib import closing
from datetime import timedelta

from kafka import KafkaConsumer, TopicPartition
from make_kept_savepoint import KEPT, RECORDS, TOPIC
from quadwatch.api import read_state
from saving import live_job, publish

MAX_FILE_BYTES = 300_000


def test_it_is_small_and_names_no_folder():
    for file in KEPT.iterdir():
        assert file.stat().st_size < MAX_FILE_BYTES
        assert b"file:" not in file.read_bytes()


def test_its_open_events_go_on_and_close_under_the_same_ids(broker, tmp_path):
    state = read_state(KEPT)
    events, [last_post] = state.events().to_dict("records"), state.regions().last_post

    def post(name, after, event, text):
        time, place = (last_post + after).isoformat(), {"lat": event["lat"], "lon": event["lon"]}
        return {"id": name, "time": time, **place, "user": name, "text": text}

    # The savepoint goes on from an offset, so whatever comes before that is never read.
    posts = [{}] * RECORDS
    samples = [(event, sample["text"]) for event in events for sample in event["samples"]]
    for i, (event, text) in enumerate(samples):
        posts.append(post(f"more{i}", timedelta(minutes=30 + i), event, f"{text} still here"))
    posts += [post(f"later{days}", timedelta(days=days), events[0], "good morning") for days in (20, 21)]
    publish(broker, TOPIC, posts, tmp_path)

    with live_job(broker, TOPIC, tmp_path, "--resume", KEPT, "--parallelism", "2") as job:
        job.checkpoint_with(len(posts) - 1)
        assert read_state(job.stop()).events().empty

    updates, new_posts = committed_updates(broker), []
    for event in events:
        own = [update for update in updates if update["id"] == event["id"]]
        assert [update["revision"] - event["revision"] for update in own] == list(range(1, len(own) + 1))
        assert own[-1]["status"] in ("closed", "merged")
        assert own[-1]["detected_at"] == event["detected_at"]
        added = [post_id for update in own for post_id in update["added_post_ids"]]
        assert own[-1]["posts"] == len({*event["post_ids"], *added}) == event["posts"] + len(added)
        new_posts += added
    assert any(post_id.startswith("more") for post_id in new_posts)


def committed_updates(broker):
    partition = TopicPartition(f"{TOPIC}-updates", 0)
    with closing(
        KafkaConsumer(bootstrap_servers=broker.address, isolation_level="read_committed")
    ) as consumer:
        consumer.assign([partition])
        consumer.seek_to_beginning()
        end, updates = consumer.end_offsets([partition])[partition], []
        while consumer.position(partition) < end:
            updates += [json.loads(record.value) for record in consumer.poll(1000).get(partition, [])]
    return updates
