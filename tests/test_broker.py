"""Replay, start positions, the watch for quiet and users' mistakes: a real broker, but no Flink."""

import gzip
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from commands import QUADWATCH
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from msgspec.structs import replace
from quadwatch.formats.kafka_client import describe_topic, find_span
from quadwatch.formats.kafka_watch import TopicWatch
from quadwatch.jobs.processes import free_port
from quadwatch.operators.retention import delete_older
from topics import new_topic, read, send


@pytest.fixture
def quadwatch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line, **how: subprocess.run(
        [QUADWATCH, *line.split()], capture_output=True, text=True, **how
    )


def lines(*seconds):
    rest = '"lat": 1, "lon": 2, "user": "u", "text": ""'
    return "".join(
        f'{{"id": {2**63 + n}, "time": "2015-03-27T09:00:{n:02}+01:00", {rest}}}\n' for n in seconds
    )


def flags(kafka):
    return f"--kafka {kafka.brokers} --topic {kafka.topic}"


def test_replay_merges_files_and_stdin_keeps_their_order_and_stamps_records_with_now(broker, quadwatch):
    kafka = new_topic(broker, 0)
    Path("a.gz").write_bytes(gzip.compress(lines(1, 5, 3).encode()))
    started_ms = time.time() * 1000
    result = quadwatch(
        f"replay a.gz - {flags(kafka)} --partitions 2", input=lines(2, 6) + "bad\n" + "x" * 2**21
    )
    assert result.stdout == f"Sent 6 posts to {kafka.topic}\n"
    assert "too long for Kafka" in result.stderr
    records = read(kafka, kafka.topic)
    assert [record.value.decode() for record in records] == [*lines(1, 5, 6, 2, 3).splitlines(), "bad"]
    assert min(record.timestamp for record in records) >= started_ms


@pytest.mark.parametrize(("speed", "span_s"), [("--speed 1", 2), ("--speed 20", 40), ("", 40)])
def test_a_shifted_replay_ends_now_keeps_its_gaps_and_sends_nothing_early(broker, quadwatch, speed, span_s):
    kafka = new_topic(broker, 1)
    started_s = time.time()
    quadwatch(f"replay - {flags(kafka)} --shift --sort {speed}", input=lines(span_s, 0), check=True)
    records = read(kafka, kafka.topic)
    posts = [json.loads(record.value) for record in records]
    first, last = (datetime.fromisoformat(post["time"]).timestamp() for post in posts)
    assert (round(last - first), posts[0]["id"], posts[0]["time"][-6:]) == (span_s, 2**63, "+01:00")
    assert started_s <= last <= records[1].timestamp / 1000 + 0.01


def test_a_run_starts_and_ends_where_it_is_told(broker):
    kafka = new_topic(broker, 2)
    now_s = int(time.time())
    for age_s in (300, 200, 100):
        send(kafka, [(0, b"")], timestamp_ms=(now_s - age_s) * 1000)
    with closing(KafkaConsumer(bootstrap_servers=broker.address, group_id=kafka.name)) as consumer:
        consumer.commit({TopicPartition(kafka.topic, 0): OffsetAndMetadata(2, "", -1)})
    moment = datetime.fromtimestamp(now_s - 250, UTC)
    for start, offset in [
        ("earliest", 0),
        (moment, 1),
        (moment.isoformat(), 1),
        ("committed", 2),
        ("latest", 3),
    ]:
        assert find_span(replace(kafka, start=start)).starts == {0: offset, 1: 0}
    ends = [find_span(replace(kafka, end=end)).ends for end in (None, moment, "latest")]
    assert ends == [None, {0: 1, 1: 0}, {0: 3, 1: 0}]


def test_the_watch_sees_unread_posts_and_sees_through_transaction_markers(broker):
    kafka = new_topic(broker, 3)
    send(kafka, [(0, b"read"), (1, b"read")], transaction="commit")
    send(kafka, [(0, b"never to be read")], transaction="abort")
    send(kafka, [(1, b"unread")])
    with closing(TopicWatch(kafka)) as watch:
        answers = [watch.drained({0: 1, 1: 1}) for _ in range(10)]
    assert answers[-1] == {0: True, 1: False, 2: True}
    assert not any(answer[1] for answer in answers)


def test_the_watch_has_no_answer_while_the_broker_is_down(broker):
    with closing(TopicWatch(new_topic(broker, 1))) as watch:
        assert watch.drained({0: 0}) == {0: True}
        threads = threading.active_count()
        broker.kill()
        try:
            assert [watch.drained({0: 0}), watch.drained({0: 0})] == [None, None]
            assert threading.active_count() == threads - 2  # its two clients are closed, and none has leaked
        finally:
            broker.start()
        assert any(watch.drained({0: 0}) == {0: True} for _ in range(20))


@pytest.mark.parametrize(
    ("line", "settings", "cause"),
    [
        ("detect --kafka {nobody} --topic t", "", "cannot connect to Kafka at 127.0.0.1"),
        ("detect --kafka {broker} --topic missing", "", "has no topic missing"),
        ("detect --kafka nowhere --topic t", "", "HOST:PORT"),
        ("detect --topic t", "", "give both --kafka"),
        ("detect posts.jsonl --out run {flags}", "", "--kafka is for Kafka"),
        ("detect {flags} --start yesterday", "", "--start: kafka: start must be earliest"),
        ("detect {flags} --updates-topic {topic}", "", "a topic of their own"),
        ("detect {flags} --until-end --resume .", "", "for a continuous run"),
        ("detect {flags} --resume nothing", "", "nothing"),
        ("detect {flags}", "properties: {ssl.key.password: hunter2}", "${env:VARIABLE}"),
        (
            "detect {flags}",
            "security: {protocol: SASL_SSL, username: u, password_env: UNSET}",
            "variable UNSET",
        ),
        ("detect {flags}", "security: {protocol: SSL, ca_file: no.pem}", "there is no file"),
        ("replay nothing.jsonl --kafka {broker} --topic missing", "", "No such file"),
        ("replay /dev/null {flags} --partitions 3", "", "exists already"),
        ("replay /dev/null {flags} --speed 0", "", "at least 1"),
    ],
)
def test_a_mistake_gives_one_line(broker, quadwatch, line, settings, cause):
    kafka = new_topic(broker, 1)
    Path("settings.yaml").write_text(f"kafka: {{{settings}}}")
    line = line.format(
        broker=broker.address, nobody=f"127.0.0.1:{free_port()}", flags=flags(kafka), topic=kafka.topic
    )
    result = quadwatch(f"{line} --config settings.yaml")
    assert result.returncode == 2
    assert cause in result.stderr.splitlines()[-1]
    assert all(line.startswith(("Checking", "Compiling")) for line in result.stderr.splitlines()[:-1])
    assert "hunter2" not in result.stderr
    assert describe_topic(kafka, "missing")["partitions"] == []


def test_a_missing_jar_with_no_maven_gives_one_line(tmp_path):
    code = "import sys, quadwatch.jobs.jars as j; sys.prefix = '/nowhere'; j.ensure_jars('connector')"
    environment = {"PATH": "", "QUADWATCH_CACHE": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert "InputError: the Kafka jars are missing, and fetching them needs Maven" in result.stderr


def test_retention_deletes_only_old_committed_files(tmp_path):
    old, kept = ["9/part-a", "10/part-b"], ["10/.part-c.inprogress", "10/notes.txt"]
    for name in [*old, *kept, "11/part-d"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for name in [*old, *kept]:
        os.utime(tmp_path / name, (0, 0))
    delete_older(tmp_path, 1)
    assert {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")} == {
        "10",
        "11",
        "11/part-d",
        *kept,
    }
