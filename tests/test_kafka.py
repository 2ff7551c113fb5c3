"""`quadwatch detect --kafka` on a real broker and a real Flink."""

import contextlib
import json
import os
import random
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import psutil
import pytest
from commands import QUADWATCH, finish, wait_for
from quadwatch import api
from quadwatch.formats.kafka_client import find_span
from quadwatch.formats.kafka_settings import Security
from quadwatch.formats.notes import read_sink
from quadwatch.jobs.broker import local_broker
from quadwatch.jobs.java import find_java
from quadwatch.models.errors import InputError
from topics import new_topic, read, send
from updates import as_finished

PASSWORD = "correct horse; battery=staple"


@pytest.fixture
def detect(tmp_path):
    """Starts the command in tmp_path."""
    started = []

    def start(kafka, *arguments, output=None, **job):
        settings = {"kafka": kafka, "job": {"checkpoint_interval_s": 1, **job}, "output": output}
        (tmp_path / "settings.yaml").write_bytes(msgspec.json.encode(settings))
        started.append(
            psutil.Popen(
                [QUADWATCH, "detect", "--config", "settings.yaml", *arguments],
                cwd=tmp_path,
                env=os.environ | {"TMPDIR": str(tmp_path)},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                # A test run in the background inherits an ignored Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        )
        return started[-1]

    yield start
    for command in started:
        with contextlib.suppress(psutil.NoSuchProcess):
            command.kill()


def time_of(post):
    return datetime.fromisoformat(post["time"])


def in_order(updates):
    return sorted(
        updates, key=lambda each: (datetime.fromisoformat(each["updated_at"]), each["id"], each["revision"])
    )


def values(kafka, topic):
    return [json.loads(record.value) for record in read(kafka, topic)]


def test_uneven_partitions_give_the_results_of_a_file_and_bad_records_are_placed(
    broker, detect, tmp_path, city_posts
):
    kafka = new_topic(broker, 4)
    draw = random.Random(1)
    jumbled = sorted(
        city_posts, key=lambda post: time_of(post).timestamp() + draw.uniform(0, kafka.lateness_s)
    )
    dealt = [(draw.choices([0, 1, 2], [90, 9, 1])[0], post) for post in jumbled]
    sample = city_posts[0]
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    send(kafka, [(1, sample | {"id": "future", "time": tomorrow}), (1, None), (1, b"caf\xe9")])
    send(kafka, [(0, sample | {"id": "aborted"})], transaction="abort")
    send(kafka, dealt, transaction="commit")
    send(kafka, [(2, sample | {"id": "late"}), (2, city_posts[-1] | {"id": "nowhere", "lat": 0, "lon": 0})])

    topics = [f"--{name}-topic={kafka.topic}-{name}" for name in ("updates", "rejected")]
    finish(detect(kafka, "--until-end", "--out", "out", *topics, parallelism=2, batch_posts=500))

    def lines(name):
        return [json.loads(line) for line in (tmp_path / "out" / name).read_bytes().splitlines()]

    expected, rejected = api.run(city_posts), lines("rejected.jsonl")
    assert lines("events.jsonl") == expected.events
    assert lines("updates.jsonl") == expected.updates
    assert in_order(as_finished(values(kafka, f"{kafka.topic}-updates"))) == expected.updates
    after = sum(partition == 2 for partition, _ in dealt) + 1
    assert [
        (each["topic"], each["partition"], each["offset"], each["id"], each["reason"]) for each in rejected
    ] == [
        (kafka.topic, 1, 0, "future", "future_time"),
        (kafka.topic, 1, 1, None, "broken_json"),
        (kafka.topic, 1, 2, None, "invalid_utf8"),
        (kafka.topic, 2, after, "late", "late"),
        (kafka.topic, 2, after + 1, "nowhere", "impossible_position"),
    ]
    assert sorted(values(kafka, f"{kafka.topic}-rejected"), key=rejected.index) == rejected
    summary = json.loads((tmp_path / "out/summary.json").read_bytes())
    assert (summary["read"], summary["stages"]) == (len(city_posts) + 5, expected.summary["stages"])
    for record in read(kafka, f"{kafka.topic}-updates"):
        assert record.key.decode() == json.loads(record.value)["id"]
        assert record.timestamp / 1000 > time.time() - 3600  # not stream time, which retention would delete


def test_a_stop_and_a_crash_lose_and_repeat_nothing(broker, detect, tmp_path, city_posts):
    kafka = new_topic(broker, 2, quiet_s=3600)
    sample, out = city_posts[0], tmp_path / "out"
    closers = [
        sample | {"id": f"closer{n}", "time": (time_of(sample) + timedelta(days=9)).isoformat()}
        for n in (0, 1)
    ]
    dealt = [(n % 2, post) for n, post in enumerate([*city_posts, *closers])]
    expected = api.run(city_posts).updates
    reported = [datetime.fromisoformat(each["updated_at"]) for each in expected if each["status"] == "open"]
    half, most = (
        sum(time_of(post) < reported[len(reported) * n // 4] for post in city_posts) for n in (2, 3)
    )
    (out / "updates/old").mkdir(parents=True)
    (out / "updates/old/part-0").touch()
    os.utime(out / "updates/old/part-0", (0, 0))

    def run_until(count, **job):
        """Until its output has every step that both partitions have passed with that many posts."""
        limit = time_of(dealt[count - 2][1]) - timedelta(seconds=kafka.lateness_s)
        due = sum(datetime.fromisoformat(each["updated_at"]) < limit for each in expected)
        assert due > len(list(read_sink(out / "updates", dict)))
        topic = f"--updates-topic={kafka.topic}-updates"
        command = detect(kafka, "--out", "out", topic, output={"retention_days": 1}, **job)
        wait_for(lambda: len(list(read_sink(out / "updates", dict))) >= due, command)
        return command

    send(kafka, dealt[:half])
    first = run_until(half)
    assert "another run is using" in finish(detect(kafka, "--out", "out"), status=2)[1]
    savepoint = finish(first, signal.SIGINT)[0].strip()
    assert Path(savepoint, "_metadata").exists()
    assert not (out / "updates/old").exists()
    assert "another topic" in finish(detect(new_topic(broker, 2), "--out", "out"), status=2)[1]

    send(kafka, [(0, sample | {"id": "late"}), *dealt[half:most]])
    assert f"Resuming from {savepoint}" in finish(run_until(most, parallelism=2), signal.SIGKILL, -9)[1]

    send(kafka, dealt[most:])
    assert "/chk-" in finish(run_until(len(dealt)), signal.SIGTERM)[1]
    assert in_order(as_finished(read_sink(out / "updates", dict))) == expected
    assert in_order(as_finished(values(kafka, f"{kafka.topic}-updates"))) == expected
    assert [(each["id"], each["reason"]) for each in read_sink(out / "rejected", dict)] == [("late", "late")]


@pytest.fixture
def secure_broker(tmp_path_factory):
    """SASL over TLS, and the settings that reach it."""
    folder = tmp_path_factory.mktemp("tls")
    keytool = [find_java().resolve().with_name("keytool"), "-keystore", "broker.p12", "-storepass", "broker"]
    for arguments in (
        ["-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1"],
        ["-exportcert", "-rfc", "-file", "ca.pem"],
    ):
        subprocess.run([*keytool, *arguments], cwd=folder, check=True, capture_output=True)
    users = f'username="broker" password="broker" user_broker="broker" user_quadwatch="{PASSWORD}"'
    properties = {
        "listener.security.protocol.map": "CLIENTS:SASL_SSL,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "listener.name.clients.plain.sasl.jaas.config": (
            f"org.apache.kafka.common.security.plain.PlainLoginModule required {users};"
        ),
        **{f"ssl.{store}.location": folder / "broker.p12" for store in ("keystore", "truststore")},
        **{f"ssl.{store}.password": "broker" for store in ("keystore", "truststore")},
    }
    with local_broker(properties=properties) as running:
        yield running, Security("SASL_SSL", username="quadwatch", ca_file=str(folder / "ca.pem"))


def test_a_quiet_topic_delivers_its_last_event_over_tls_and_the_password_stays_secret(
    secure_broker, detect, tmp_path, city_posts, monkeypatch
):
    monkeypatch.setenv("KAFKA_PASSWORD", PASSWORD)
    kafka = new_topic(secure_broker[0], 2, security=secure_broker[1], lateness_s=0, quiet_s=1)
    update = api.run(city_posts).updates[0]
    step_end = datetime.fromisoformat(update["updated_at"])
    # The last post leaves a moment of the step, which only the wall clock can make pass.
    last = city_posts[0] | {
        "id": "last",
        "time": (step_end - timedelta(milliseconds=1)).isoformat(),
        "lat": -9,
    }
    send(kafka, [(0, post) for post in [*city_posts, last] if time_of(post) < step_end], transaction="commit")

    command = detect(kafka)
    wait_for(lambda: values(kafka, f"{kafka.topic}-updates"), command)
    assert values(kafka, f"{kafka.topic}-updates")[0] == update

    [log] = tmp_path.glob("*/flink.log")
    for process in command.children(recursive=True):
        if "pyflink.fn_execution.beam.beam_boot" in process.cmdline():
            process.kill()
    wait_for(lambda: "Completed checkpoint" in log.read_text().partition("Restoring job")[2], command)
    written = [path.read_bytes() for path in tmp_path.glob("quadwatch-*/*.*")]
    _, stderr = finish(command, signal.SIGINT)
    assert "goes on from its last checkpoint" in stderr
    written += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(PASSWORD.encode() in data for data in [*written, stderr.encode()])

    monkeypatch.setenv("KAFKA_PASSWORD", "wrong")
    with pytest.raises(InputError, match="password"):
        find_span(kafka)


def test_the_demo_runs_through_a_broker_of_its_own(tmp_path):
    result = subprocess.run([QUADWATCH, "demo", "--kafka"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "Precision" in result.stdout
    assert list(tmp_path.iterdir()) == []
