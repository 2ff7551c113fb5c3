"""The photo job on a real Flink, with the real networks: after files, beside Kafka and on a cluster."""

import json
import os
import re
import shutil
import signal
import subprocess
import urllib.request
from contextlib import closing
from datetime import datetime, timedelta
from types import SimpleNamespace

import msgspec
import numpy as np
import psutil
import pytest
from commands import QUADWATCH, finish, wait_for
from kafka import KafkaAdminClient
from kafka.errors import RetriableError
from photo_server import serving
from quadwatch import api
from quadwatch.formats.events import fold_updates
from quadwatch.formats.kafka_client import client_options
from quadwatch.formats.notes import read_sink
from quadwatch.formats.photo_folders import read_photo
from quadwatch.jobs.simulate import PHOTO_FOLDER, POSTS_FILE, write_city
from quadwatch.models.event import Update
from quadwatch.models.fitted import write_parts
from quadwatch.models.photos.witness.descriptors import describe
from quadwatch.models.photos.witness.model import WITNESS_PART
from quadwatch.models.photos.witness.training import Examples, train
from quadwatch.models.simulation import City
from topics import new_topic, read, send


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    """Its photos are served from loopback. Of the first event's, one is gone and one is cut short."""
    folder = tmp_path_factory.mktemp("city")
    write_city(City(posts=3000, hours=8, events=6, photos=0.6), folder)
    posts = [json.loads(line) for line in (folder / POSTS_FILE).read_bytes().splitlines()]
    files = {file.name: file.read_bytes() for file in (folder / PHOTO_FOLDER).iterdir()}
    settings = {"events": {"quiet_hours": 1}, "photos": {"enabled": False}}
    first = api.detect(posts, settings)[0]["post_ids"]
    gone, cut, *_ = (post["images"][0] for post in posts if post["id"] in first and "images" in post)
    files[cut] = files[cut][:2000]
    with serving(files) as server:
        for post in posts:
            names = post.get("images", [])
            post["images"] = [
                f"{server.url}/{'missing' if name == gone else 'file'}/{name}" for name in names
            ]
        # The person detector takes most of the time, and these photos show nobody.
        settings["photos"] = {"allow_networks": ["127.0.0.1/32"], "coherence": {"people": "keep"}}
        yield SimpleNamespace(
            posts=posts, server=server, settings=settings, expected=api.run(posts, settings), folder=folder
        )


def start(folder, settings, *arguments, **environment):
    (folder / "settings.yaml").write_bytes(msgspec.json.encode(settings))
    return psutil.Popen(
        [QUADWATCH, *arguments, *(["--config", "settings.yaml"] if settings else [])],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.fixture
def run(tmp_path):
    started = []

    def run(*arguments, **environment):
        started.append(start(tmp_path, *arguments, **environment))
        return started[-1]

    yield run
    for command in started:
        if command.poll() is None:
            command.kill()


def with_closer(posts):
    """One much later post closes every event."""
    late = (datetime.fromisoformat(posts[-1]["time"]) + timedelta(days=9)).isoformat()
    return [(0, post) for post in [*posts, posts[0] | {"id": "closer", "time": late}]]


def gist(events):
    """Leaves out how often each was scored, and the last digits, in which batches differ."""
    return {
        event["id"]: (
            event["post_ids"],
            event["status"],
            round(event["confidence"], 1),
            event["evidence"].get("photo_coherence", {}).get("verdict"),
            {photo["url"] for photo in event["witnesses"]},
        )
        for event in events
    }


def test_a_file_run_adds_photos_as_the_api_does_and_counts_the_bad_ones(city, run, tmp_path):
    (tmp_path / "posts.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(city.posts))
    settings = city.settings | {"photos": city.settings["photos"] | {"batch_events": 3}}
    stdout, _ = finish(run(settings, "detect", "posts.jsonl", "--out", "out"))

    events = [json.loads(line) for line in (tmp_path / "out/events.jsonl").read_bytes().splitlines()]
    summary = json.loads((tmp_path / "out/summary.json").read_bytes())
    assert (gist(events), summary) == (gist(city.expected.events), city.expected.summary)
    assert summary["stages"]["photos"]["pass"] > 0
    assert summary["stages"]["photos"]["updates"] % 3, "the last batch is not full"
    assert "2 not (1 broken, 1 dead_link)" in stdout


def test_a_live_run_scores_photos_that_waited_through_a_crash(city, broker, run, tmp_path):
    kafka = new_topic(broker, 1, quiet_s=3600)
    topic, group = f"{kafka.topic}-updates", f"{kafka.name}-photos"
    scored = next(each for each in city.expected.updates if "photos" in each)
    cut = sum(post["time"] < scored["updated_at"] for post in city.posts) + 50
    assert cut < len(city.posts)

    def detect(**photos):
        live = {
            "kafka": kafka,
            "job": {"checkpoint_interval_s": 1},
            "photos": city.settings["photos"] | photos,
        }
        return run(city.settings | live, "detect")

    def updates():
        return [msgspec.json.decode(record.value, type=Update) for record in read(kafka, topic)]

    def has_checkpointed_the_closing():
        closings = [
            r.offset
            for r in read(kafka, topic)
            if {scored["id"], "closed"} <= set(map(str, json.loads(r.value).values()))
        ]
        try:
            with closing(KafkaAdminClient(**client_options(kafka))) as admin:
                offsets = admin.list_group_offsets(group)[group].values()
        except RetriableError:  # a broker takes a moment to set up its groups
            return False
        return closings and sum(each.offset for each in offsets) > closings[0]

    records = with_closer(city.posts)
    send(kafka, records[:cut])
    command = detect(batch_wait_s=3600, batch_events=256)
    wait_for(has_checkpointed_the_closing, command)
    finish(command, signal.SIGKILL, -9)
    early = [each for each in updates() if each.id == scored["id"]]
    assert early[-1].status == "closed" and not any(each.is_photo_update for each in early)

    asked = len(city.server.asked)
    send(kafka, records[cut:])
    command = detect(batch_wait_s=0.5, parallelism=2)
    wait_for(lambda: gist(fold_updates(updates())) == gist(city.expected.events), command)
    finish(command, signal.SIGTERM)

    assert not {photo["url"] for photo in scored["witnesses"]} & {
        city.server.url + path for path in city.server.asked[asked:]
    }
    text = [each for each in city.expected.updates if "photos" not in each]
    assert sum(not each.is_photo_update for each in updates()) == len(text)
    assert list(tmp_path.glob("quadwatch-state/*/photos/*/savepoints/*/_metadata"))


def test_a_cluster_runs_upgrades_and_stops_both_jobs_and_is_sent_the_model(city, broker, run, tmp_path):
    pictures = [read_photo(file) for file in sorted((city.folder / PHOTO_FOLDER).iterdir())[:20]]
    model = train(Examples([describe(picture) for picture in pictures], np.arange(20) % 2 == 0))
    model.intercepts += 1000  # it verifies every photo
    write_parts(tmp_path / "model", {WITNESS_PART: model})
    kafka, out = new_topic(broker, 1, quiet_s=3600), tmp_path / "out"
    settings = city.settings | {
        "kafka": kafka,
        "job": {"checkpoint_interval_s": 1},
        "output": {"folder": "out"},
        "model": "model",
    }
    cluster = run(None, "cluster", "cluster", "--port", "0")
    at = ["--cluster", re.search(r"http://[\d.:]+\d", cluster.stdout.readline())[0]]

    def events():
        return fold_updates(read_sink(out / "updates", Update))

    def metrics():
        logs = "".join(log.read_text() for log in tmp_path.glob("cluster/taskmanager*.log"))
        ports = re.findall(r"Started PrometheusReporter HTTP server on port (\d+)", logs)
        return "".join(urllib.request.urlopen(f"http://127.0.0.1:{port}").read().decode() for port in ports)

    assert "--no-photos" in finish(run(settings, "submit", *at, "--parallelism", "2"), status=2)[1]
    finish(run(settings, "submit", *at))
    upgraded, _ = finish(run(settings, "upgrade", *at))
    assert re.findall(r"Resumed (\S+)", upgraded) == [kafka.name, f"{kafka.name}-photos"]
    shutil.rmtree(tmp_path / "model")

    send(kafka, with_closer(city.posts))
    with_photos = {event["id"] for event in city.expected.events if event["witnesses"]}
    wait_for(lambda: {event["id"] for event in events() if event["witnesses"]} == with_photos, cluster)
    assert all(photo["verified"] for event in events() for photo in event["witnesses"])
    wait_for(lambda: re.search(r'stage_unusable_dead_link\{.*stage="photos".*\} [1-9]', metrics()), cluster)

    savepoint, remark = finish(run(None, "stop", *at))
    jobs = [json.loads(line) for line in finish(run(None, "jobs", "--json", *at))[0].splitlines()]
    assert [(job["name"], job["state"]) for job in jobs] == [
        (kafka.name, "FINISHED"),
        (f"{kafka.name}-photos", "FINISHED"),
    ] * 2
    assert jobs[2]["last_saved"] == savepoint.strip()
    assert f"--resume-photos {jobs[3]['last_saved']}" in remark
