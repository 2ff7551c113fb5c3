"""The cost of privacy and of matching alerts, and a receiver's outage in real time.

python benchmarks/outputs.py speed     # on 5,000 made-up events
python benchmarks/outputs.py outage    # about two minutes, nearly all of it waiting
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml
from measuring import QUADWATCH
from quadwatch.formats.alerts.outbox import Outbox
from quadwatch.formats.alerts.rules import RulesFile
from quadwatch.formats.alerts.store import open_store
from quadwatch.formats.alerts.stories import Stories
from quadwatch.models.privacy import Privacy
from quadwatch.models.privacy_settings import PrivacySettings

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from receiver import SECRET, Receiver, wait_until
from streams import filler
from updates import NOON, cited, commit, update

WATCHES = 20
OUTAGE_S, KILLED_AT_S, RESTARTED_AT_S, EVENT_EVERY_S = 60, 25, 35, 2


def speed(folder, events):
    updates = list(made_up_updates(events))
    privacy, started_s = Privacy(PrivacySettings(key="k" * 32)), time.process_time()
    for each in updates:
        privacy(each, False, {})
    cited_posts = sum(len(each.added_posts) + len(each.samples) for each in updates)
    print(f"privacy: {1e6 * (time.process_time() - started_s) / cited_posts:.1f} µs of CPU a cited post")

    rules = RulesFile(write_rules(folder, "http://receiver.invalid", WATCHES), None).rules
    with open_store(folder / "state") as store, store:
        stories, started_s = Stories(store, Outbox(store)), time.process_time()
        alerts = sum(len(stories.take(each, rules, NOON.timestamp())) for each in updates)
    rate = len(updates) / (time.process_time() - started_s)
    print(f"alerts: {rate:,.0f} updates a CPU second against {WATCHES} watches, raising {alerts:,}")


def made_up_updates(events):
    """Each opens with three posts, gains three and closes. Every other post has a mention."""
    draw = random.Random(0)
    for n in range(events):
        lat, lon = round(draw.gauss(48.1, 0.1), 5), round(draw.gauss(11.6, 0.15), 5)
        posts = [cited(f"{n}-{i}", lat, lon, filler(draw, 12) + i % 2 * f" @user{n}") for i in range(6)]
        fields = {"lat": lat, "lon": lon, "at": NOON + timedelta(minutes=10 * n), "samples": posts[:3]}
        fields |= {"title": posts[0].text, "category": draw.choice(["fire", "sport", "crowd", "other"])}
        name = f"{draw.getrandbits(64):016x}"
        yield update(name, 1, posts[:3], **fields)
        yield update(name, 2, posts[3:], posts=6, **fields)
        yield update(name, 3, [], posts=6, status="closed", **fields)


def write_rules(folder, url, watches):
    listed = [{"name": f"w{n}", "lat": 48.1 + n / 100, "lon": 11.6, "radius_m": 1000} for n in range(watches)]
    rules = {"receivers": [{"name": "desk", "url": url, "secret": SECRET}], "watches": listed}
    (folder / "rules.yaml").write_text(yaml.safe_dump(rules))
    return folder / "rules.yaml"


def outage(folder):
    """The receiver answers 503 for a minute. Events keep coming, also while the sender is dead."""
    (folder / "run/state").mkdir(parents=True)
    sent, started_s = [], time.monotonic()

    def events_until(end_s):
        while time.monotonic() < started_s + end_s:
            sent.append(f"event {len(sent)}")
            commit(folder / "run", [update(sent[-1], at=datetime.now(UTC))])
            time.sleep(EVENT_EVERY_S)

    with Receiver(lambda _: 503 if time.monotonic() < started_s + OUTAGE_S else 200) as desk:
        command = [QUADWATCH, "alerts", folder / "run", "--rules", write_rules(folder, desk.url, 1)]
        with subprocess.Popen(command) as sender:
            events_until(KILLED_AT_S)
            sender.kill()
        events_until(RESTARTED_AT_S)
        with subprocess.Popen(command) as sender:
            try:
                events_until(OUTAGE_S + 10)
                wait_until(lambda: len(desk.events()) >= len(sent), 120)
            finally:
                sender.kill()
    print(
        f"{len(set(desk.events()))} of {len(sent)} alerts arrived, in order: {desk.events() == sent}; "
        f"{len(desk.attempts) - len(desk.accepted)} attempts failed; "
        f"all were in {time.monotonic() - started_s - OUTAGE_S:.0f} s after the receiver came back"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "outage"])
    parser.add_argument("--events", type=int, default=5000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch), options.events) if options.what == "speed" else outage(Path(scratch))
