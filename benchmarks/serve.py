"""How soon the map is usable in headless Chromium, with few events and with many.

    python benchmarks/serve.py [--events 500 50000] [--visits 5] [--screenshot FILE]

The events are those found in a simulated city, repeated over 200 large towns and 90 days. The baseline is a
bare page that fetches the same run's events.jsonl and gives Leaflet a canvas marker for each.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import msgspec
import psutil
from measuring import QUADWATCH
from playwright.sync_api import Browser, sync_playwright
from quadwatch.api import run
from quadwatch.formats.results import EVENTS_FILE, UPDATES_FILE
from quadwatch.jobs.simulate import POSTS_FILE, write_city
from quadwatch.models.gazetteer import towns
from quadwatch.models.simulation import City
from xstatic.pkg import leaflet

TOWNS = 200
DAYS = 90
WORD = "the"
MAX_POSTS = 12
"""Larger events are left out of the copies: on real streams most events have under ten posts."""
PLAIN_PAGE = """<link rel="stylesheet" href="leaflet/leaflet.css"><script src="leaflet/leaflet.js"></script>
<div id="map" style="height: 95vh"></div>
<script type="module">
const map = L.map("map", { preferCanvas: true }).setView([20, 0], 2);
const lines = (await (await fetch("events.jsonl")).text()).trim().split("\\n");
for (const line of lines) { const { lat, lon } = JSON.parse(line); L.circleMarker([lat, lon]).addTo(map); }
document.body.className = "drawn";
</script>"""
USABLE = ["#list a", ".group, .pin", "#bars i"]
# Seconds from the start of the visit until all the parts are there, and the browser has painted them.
PAINTED = """async (parts) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    while (!parts.every((part) => document.querySelector(part))) await frame();
    await frame();
    return performance.now() / 1000;
}"""


def write_run(folder: Path, found: list[tuple[dict, list[dict]]], count: int) -> None:
    draw, encoder = random.Random(0), msgspec.json.Encoder()
    largest = sorted(towns()[0], key=lambda town: -town.population)[:TOWNS]
    folder.mkdir()
    with (folder / UPDATES_FILE).open("wb") as updates, (folder / EVENTS_FILE).open("wb") as events:
        for number in range(count):
            (event, revisions), town = draw.choice(found), draw.choice(largest)
            shift = timedelta(minutes=draw.randrange(DAYS * 1440))
            moved = {"id": f"{number:016x}", "place": town.name}
            moved |= {"lat": draw.gauss(town.latitude, 0.05), "lon": draw.gauss(town.longitude, 0.05)}
            for name in ("start", "end", "detected_at"):
                moved[name] = (datetime.fromisoformat(event[name]) + shift).isoformat()
            updates.write(encoder.encode_lines(revision | moved for revision in revisions))
            events.write(encoder.encode_lines([event | moved]))


@contextmanager
def served(folder: Path) -> Iterator[str]:
    command = [QUADWATCH, "serve", folder, "--port", "0"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url, process = server.stdout.readline().strip(), psutil.Process(server.pid)
            print(
                f"  Server ready in {time.perf_counter() - started:.1f} s "
                f"({sum(process.cpu_times()[:2]):.1f} CPU-s), with {process.memory_info().rss / 1e6:.0f} MB"
            )
            yield url
        finally:
            server.terminate()


def cpu_s() -> float:
    """Of the server and the browser together. Unlike the clock, it says something on a busy machine."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def time_page(browser: Browser, url: str, screenshot: Path | None) -> dict[str, float]:
    """Each visit has an empty cache."""
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.set_default_timeout(120_000)
        before_s = cpu_s()
        page.goto(url, wait_until="commit")
        seconds = {"usable": page.evaluate(PAINTED, USABLE), "CPU time until usable": cpu_s() - before_s}
        if screenshot:
            page.screenshot(path=screenshot)
        started = page.evaluate(PAINTED, [])
        page.fill("#words", WORD)
        seconds["search"] = page.evaluate(PAINTED, ["#clear:not([hidden])"]) - started
        started = page.evaluate(PAINTED, [])
        page.locator("#list a").first.dispatch_event("click")
        return seconds | {"open an event": page.evaluate(PAINTED, ["#posts li"]) - started}


def time_plain_page(browser: Browser, folder: Path) -> float:
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

    (folder / "index.html").write_text(PLAIN_PAGE)
    (folder / "leaflet").symlink_to(leaflet.BASE_DIR)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
            page.goto(f"http://127.0.0.1:{server.server_port}/", wait_until="commit")
            seconds = page.evaluate(PAINTED, [".drawn"])
        server.shutdown()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, nargs="+", default=[500, 50_000])
    parser.add_argument("--visits", type=int, default=5)
    parser.add_argument("--screenshot", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        root = Path(name)
        write_city(City(), root)
        results = run(map(json.loads, (root / POSTS_FILE).read_bytes().splitlines()))
        found = [
            (event, [update for update in results.updates if update["id"] == event["id"]])
            for event in results.events
            if event["status"] == "closed" and not event["private"] and event["posts"] <= MAX_POSTS
        ]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count in options.events:
            folder = root / str(count)
            write_run(folder, found, count)
            print(f"{count:,} events, in {(folder / UPDATES_FILE).stat().st_size / 1e6:.0f} MB of updates")
            with served(folder) as url:
                visits = [time_page(browser, url, options.screenshot) for _ in range(options.visits)]
            for step in visits[0]:
                seconds = [visit[step] for visit in visits]
                print(f"  {step}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")
            print(f"  Baseline, a marker for each event: {time_plain_page(browser, folder):.2f} s")


if __name__ == "__main__":
    main()
