"""The cost of exports, of privacy and of matching alerts, and a receiver's outage in real time.

python benchmarks/outputs.py speed     # 50,000 made-up events
python benchmarks/outputs.py outage    # about two minutes, nearly all of it waiting
"""

import argparse
import gc
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import numpy as np
import yaml
from quadwatch.formats.alerts.outbox import Outbox
from quadwatch.formats.alerts.rules import RulesFile
from quadwatch.formats.alerts.store import open_store
from quadwatch.formats.alerts.stories import Stories
from quadwatch.formats.events import fold_updates
from quadwatch.formats.totals import TOTALS_FILE, total_records
from quadwatch.models.privacy import Privacy
from quadwatch.models.privacy_settings import PrivacySettings
from quadwatch.models.space import to_grid
from quadwatch.models.totals import total_counts

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from receiver import SECRET, Receiver, wait_until
from streams import filler
from updates import NOON, cited, commit, finished_run, update

QUADWATCH = Path(sys.executable).with_name("quadwatch")
PANDAS = "import pandas, sys; pandas.read_json(sys.argv[1], lines=True).to_csv(sys.argv[2])"
WATCHES = 20
OUTAGE_S, KILLED_AT_S, RESTARTED_AT_S, EVENT_EVERY_S = 60, 25, 35, 2


def speed(folder, events):
    gc.disable()
    updates = list(made_up_updates(events))
    run, encoder = finished_run(folder / "run", updates), msgspec.json.Encoder()
    (run / "events.jsonl").write_bytes(encoder.encode_lines(fold_updates(updates)))
    posts = [post for each in updates for post in each.added_posts]
    rows = [
        (int(1000 * datetime.fromisoformat(each.start).timestamp()), *to_grid(each.lat, each.lon))
        for each in updates
    ]
    (run / TOTALS_FILE).write_bytes(encoder.encode_lines(total_records(total_counts(*np.array(rows).T))))
    print(
        f"{events:,} events, {len(updates):,} updates, {(run / 'updates.jsonl').stat().st_size / 1e6:.0f} MB"
    )

    for form in ("geojson", "csv", "parquet", "html", "counts"):
        measure(form, [QUADWATCH, "export", run, "--format", form, "--out"], folder / form)
    measure("pandas", [sys.executable, "-c", PANDAS, run / "events.jsonl"], folder / "pandas")

    privacy, started_s = Privacy(PrivacySettings(key="k" * 32)), time.process_time()
    for each in updates:
        privacy(each, False, {})
    cited_posts = len(posts) + sum(len(each.samples) for each in updates)
    print(f"privacy: {1e6 * (time.process_time() - started_s) / cited_posts:.1f} µs of CPU a cited post")

    rules = RulesFile(write_rules(folder, "http://127.0.0.1:9", WATCHES), None).rules
    with open_store(folder / "state") as store, store:
        stories, some, started_s = Stories(store, Outbox(store)), updates[:15_000], time.process_time()
        alerts = sum(len(stories.take(each, rules, NOON.timestamp())) for each in some)
    rate = len(some) / (time.process_time() - started_s)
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


def measure(name, command, out):
    started_s = time.perf_counter()
    process = subprocess.Popen([*command, out], stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, name
    wall_s, cpu_s = time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime
    print(f"{name:8} {wall_s:5.1f} s, {cpu_s:5.1f} s of CPU, {out.stat().st_size / 1e6:6.1f} MB written")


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
    parser.add_argument("--events", type=int, default=50_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch), options.events) if options.what == "speed" else outage(Path(scratch))
