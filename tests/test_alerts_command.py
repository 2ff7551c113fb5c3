"""The real command, against receivers on loopback."""

import json
import subprocess
import threading
from contextlib import contextmanager
from datetime import UTC, datetime

import msgspec
import yaml
from commands import QUADWATCH
from quadwatch.jobs.cli import main
from receiver import SECRET, Receiver, wait_until
from topics import new_topic, send
from updates import cited, commit, finished_run, update


def write_rules(path, lat=48.1, more=None, **receivers):
    listed = [{"name": name, "url": each.url, "secret": SECRET} for name, each in receivers.items()]
    watches = [{"name": "town", "lat": lat, "lon": 11.6, "radius_m": 500}]
    path.with_suffix(".new").write_text(
        yaml.safe_dump({"receivers": listed, "watches": watches} | (more or {}))
    )
    return str(path.with_suffix(".new").replace(path))


def fresh(name, **fields):
    return update(name, at=datetime.now(UTC), **fields)


@contextmanager
def sender(run, rules, log):
    with (
        log.open("a") as file,
        subprocess.Popen([QUADWATCH, "alerts", run, "--rules", rules], stderr=file) as process,
    ):
        try:
            yield
        finally:
            process.kill()


def test_a_failing_receiver_gets_every_alert_across_a_kill_and_edits_of_the_rules(tmp_path):
    run, rules, log = tmp_path / "run", tmp_path / "rules.yaml", tmp_path / "log"
    release = threading.Event()
    with (
        Receiver(lambda _: 503) as failing,
        Receiver(lambda _: release.wait() and 500) as hanging,
        Receiver() as sound,
    ):
        receivers = {"hanging": hanging, "failing": failing, "sound": sound}
        write_rules(rules, **receivers)
        commit(run, [update("old"), fresh("a"), fresh("b")])
        with sender(run, rules, log):
            wait_until(lambda: failing.attempts and log.read_text().count("sound: sent") == 2)
        commit(run, [fresh("c")])
        with sender(run, rules, log):
            wait_until(lambda: "c" in sound.events())
            rules.write_text("watches: [")
            wait_until(lambda: "old rules stay in force" in log.read_text())
            commit(run, [fresh("d")])
            wait_until(lambda: "d" in sound.events())
            failing.answer = lambda _: 200
            write_rules(rules, 50.0, **receivers)
            wait_until(lambda: "Reloaded" in log.read_text())
            commit(run, [fresh("no longer watched"), fresh("e", added=[cited("1", 50.0)])])
            wait_until(lambda: "e" in failing.events() and "e" in sound.events())
            release.set()
    assert failing.events() == sound.events() == list("abcde")
    assert failing.attempts[0] == failing.attempts[1] == failing.accepted[0]
    assert len({key for key, _ in failing.accepted}) == 5
    assert SECRET not in log.read_text()
    assert "/hook" not in log.read_text()


def test_a_refused_message_lets_others_pass_and_its_loss_is_reported(tmp_path, capsys):
    run = finished_run(tmp_path / "run", [update("refused"), update("fine")])
    with Receiver(lambda payload: 400 if "refused" in str(payload) else 200) as desk:
        rules = write_rules(tmp_path / "rules.yaml", more={"give_up_hours": 1 / 3600}, desk=desk)
        assert main(["alerts", str(run), "--rules", rules, "--include-old"]) == 1
    assert desk.events() == ["fine"]
    assert "GAVE UP on event refused" in capsys.readouterr().err


def test_a_topic_is_followed_from_where_the_last_sender_stopped(tmp_path, broker):
    kafka = new_topic(broker, 2)
    with Receiver() as desk:
        rules = write_rules(tmp_path / "rules.yaml", desk=desk)
        for partition, name in enumerate("ab"):
            send(kafka, [(partition, msgspec.json.encode(fresh(name)))])
            flags = ["--kafka", kafka.brokers, "--updates-topic", kafka.topic]
            assert main(["alerts", *flags, "--rules", rules, "--once"]) == 0
    assert desk.events() == ["a", "b"]


def test_a_dry_run_prints_alerts_and_neither_sends_nor_stores(tmp_path, capsys):
    run = finished_run(tmp_path / "run", [update()])
    with Receiver() as desk:
        assert (
            main(["alerts", str(run), "--rules", write_rules(tmp_path / "r.yaml", desk=desk), "--dry-run"])
            == 0
        )
    assert json.loads(capsys.readouterr().out)["event"]["title"] == "Fire at the depot"
    assert not desk.attempts
    assert not list(tmp_path.glob("*.sqlite"))
