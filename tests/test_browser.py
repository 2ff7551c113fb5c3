"""The page in headless Chromium, over the events that Quadwatch finds in a simulated city."""

import json
import re
import shutil
from datetime import datetime
from pathlib import Path

import msgspec
import pytest
from map_server import eventually, served
from photo_server import noise
from photo_server import serving as photo_site
from playwright.sync_api import expect, sync_playwright
from quadwatch.api import run
from quadwatch.formats.events import fold_updates
from quadwatch.formats.results import write_results
from quadwatch.models.event import Check, Photo, Update
from updates import NOON, cited, commit, finished_run, update

MARKUP = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script><b>bold</b>'

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """No page may throw, break its security policy or ask any server but its own and the named one."""
    pages, faults = [], []

    def open_page(client, address="", also=None, **options):
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}} | options)
        pages.append(page)
        known = tuple(filter(None, (client.url, also)))
        page.route(lambda url: not url.startswith(known), lambda route: [faults.append(route), route.abort()])
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(client.url + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def results(city_posts):
    return run(city_posts, {"photos": {"enabled": False}})


@pytest.fixture(scope="module")
def events(results):
    return shown(results.events)


@pytest.fixture(scope="module")
def city(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    write_results(results, folder, overwrite=False)
    with served(folder) as client:
        client.labels = folder / "labels.jsonl"
        yield client


def shown(events):
    public = [event for event in events if event["status"] != "merged" and not event["private"]]
    return sorted(public, key=lambda event: event["detected_at"])[::-1]


def expect_listed(page, events):
    assert events
    expect(page.locator("#list .title")).to_have_text([event["title"] for event in events])
    markers = page.locator(".pin:not(.chosen), .group")
    assert eventually(lambda: sum(int(text or 1) for text in markers.all_text_contents()) == len(events))


def test_the_page_loads_and_filters(visit, city, events):
    page = visit(city)
    expect_listed(page, events)
    expect(page.locator(".town", has_text="Manchester").first).to_be_visible()
    expect(page.locator("#banner")).to_be_empty()

    largest = max(events, key=lambda event: event["posts"])
    page.locator(f".chip[data-key={largest['category']}]").click()
    expect_listed(page, [event for event in events if event["category"] == largest["category"]])
    page.get_by_role("button", name="Clear filters").click()

    page.get_by_label("Confidence", exact=True).fill("0.8")
    expect_listed(page, [event for event in events if event["confidence"] >= 0.8])
    page.get_by_role("button", name="Clear filters").click()

    page.get_by_label("Last hour").check()
    active = {e["id"]: datetime.fromisoformat(max(e["end"], e["detected_at"])).timestamp() for e in events}
    expect_listed(page, [event for event in events if active[event["id"]] >= max(active.values()) - 3600])
    page.get_by_label("All", exact=True).check()

    page.get_by_role("searchbox").fill(" ".join(largest["keywords"]).upper())
    expect_listed(page, [largest])
    page.reload()
    expect_listed(page, [largest])


def test_an_event_is_opened_and_marked_by_keyboard(visit, city, events):
    page, event = visit(city), events[1]
    page.locator("#list a").first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#event-title")).to_be_focused()
    expect(page.locator("#event-title")).to_have_text(event["title"])
    expect(page.locator(".when")).to_contain_text(event["start"][11:16])
    expect(page.locator("#posts li")).to_have_count(event["posts"])
    verdicts = {"pass": "Passed", "fail": "Failed", "abstain": "Abstained"}
    for name, check in event["evidence"].items():
        expect(page.locator(f".check[title={name}] .verdict")).to_have_text(verdicts[check["verdict"]])
    figures = next(c["figures"] for c in event["evidence"].values() if "observed_authors" in c["figures"])
    compared = [float(text) for text in page.locator(".compared b").all_text_contents()[:2]]
    assert compared == pytest.approx([figures["observed_authors"], figures["expected_authors"]], 0.05, 0.001)

    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Wrong")).to_have_attribute("aria-pressed", "true")
    group = json.loads(city.labels.read_text())
    assert (group["id"], group["label"]) == (event["id"], "no_event")
    assert {post["id"] for post in group["posts"]} == set(event["post_ids"])

    page.keyboard.press("Escape")
    expect(page.locator("#list a:focus")).to_contain_text("Marked wrong")


def test_playback_runs_from_before_the_first_report(visit, city, events):
    page = visit(city)
    expect_listed(page, events)
    page.get_by_label("Time shown").press("Home")
    expect(page.locator("#total")).not_to_have_text(f"{len(events)} events")
    start = page.text_content("#period")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#period")).not_to_have_text(start)
    expect(page.locator("#list .title").last).to_have_text(events[-1]["title"])
    page.get_by_role("button", name="Go to latest").click()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect_listed(page, events)


def test_a_live_run_updates_the_page_by_itself(visit, results, events, tmp_path):
    updates, largest = msgspec.convert(results.updates, list[Update]), max(events, key=lambda e: e["posts"])
    cut = 1 + [each.id for each in updates].index(largest["id"])
    commit(tmp_path, updates[:cut])
    with served(tmp_path) as client:
        page = visit(client)
        expect_listed(page, shown(fold_updates(updates[:cut])))
        page.locator("#list a").first.click()
        expect(page.locator("#posts li")).to_have_count(updates[cut - 1].posts)
        expect(page.locator("#event-tags")).to_contain_text("Ongoing")
        expect(page.locator("#feed")).to_have_text("Live")

        commit(tmp_path, updates[cut:])
        expect(page.locator("#list .title")).to_have_text([event["title"] for event in events])
        expect(page.locator("#posts li")).to_have_count(min(largest["posts"], 200))
    expect(page.locator("#banner")).to_contain_text("the server does not answer")


def test_a_banner_says_that_the_feed_has_gone_silent(visit, tmp_path):
    (tmp_path / "state/checkpoints/job").mkdir(parents=True)
    with served(tmp_path, "--silence-minutes", 0.01) as client:
        expect(visit(client).get_by_role("alert").first).to_contain_text("The feed has gone silent")


def test_markup_stays_text_and_photos_come_from_the_server(visit, tmp_path):
    (tmp_path / "a.png").write_bytes(noise(64))
    hostile = update(
        '"><b>/?#',
        added=[cited(MARKUP, text=MARKUP, user=MARKUP, url="javascript:window.hacked=1", images=("a.png",))],
        **dict.fromkeys(("title", "place", "category"), MARKUP),
        keywords=[MARKUP],
        evidence={MARKUP: Check("pass", {MARKUP: 1.0})},
        witnesses=[Photo("a.png", MARKUP, NOON.isoformat(), 0.9, True)],
        unconfirmed=True,
    )
    with served(finished_run(tmp_path, [hostile]), "--photo-folder", tmp_path) as client:
        page = visit(client)
        page.locator(".pin").hover()
        expect(page.locator(".leaflet-tooltip strong")).to_have_text(MARKUP)
        page.locator(".pin").click()
        for part in ("#list .title", "#event-title", ".where bdi", ".keywords", "#posts .text", "#posts .by"):
            expect(page.locator(part)).to_have_text(MARKUP)
        expect(page.locator("#event-tags")).to_contain_text("Unconfirmed")
        expect(page.locator("#photos li")).to_contain_text("Witness")
        page.locator("#photos img").scroll_into_view_if_needed()
        expect(page.locator("#photos img")).to_have_js_property("naturalWidth", 64)
        expect(page.locator("body script, img[src=x], #posts a, b:text('bold')")).to_have_count(0)
        assert page.evaluate("window.hacked") is None


def test_layers_are_off_until_the_reader_turns_them_on(visit, results, tmp_path):
    write_results(results, tmp_path, overwrite=False)
    savepoint = Path(__file__).with_name("kept_savepoint")
    with (
        photo_site({}) as tiles,
        served(tmp_path, "--savepoint", savepoint, "--tiles", tiles.url + "/{z}/{x}/{y}.png") as client,
    ):
        page = visit(client, also=tiles.url)
        page.get_by_role("button", name="Baselines").click()
        expect(page.locator("#legend")).to_contain_text("Usual visits")
        assert tiles.asked == []
        page.get_by_role("button", name="Base map").click()
        expect(page.locator("#credit")).to_have_text("The base map cannot be loaded")
        assert re.fullmatch(r"/\d+/\d+/\d+\.png", tiles.asked[0])


def test_a_phone_signs_in_and_needs_no_sideways_scrolling(visit, results, events, tmp_path, monkeypatch):
    write_results(results, tmp_path, overwrite=False)
    monkeypatch.setenv("QUADWATCH_TOKEN", "0123456789abcdef")
    with served(tmp_path) as client:
        page = visit(client, viewport={"width": 340, "height": 700}, is_mobile=True, has_touch=True)
        for token in ("a-wrong-one", "0123456789abcdef"):
            expect(page.locator("#list li")).to_have_count(0)
            page.get_by_label("Token", exact=True).fill(token)
            page.get_by_role("button", name="Open the map").tap()
        expect_listed(page, events)
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        page.locator("#list a").last.tap()
        expect(page.locator("#event-title")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        page.go_back()
        expect(page.locator("#list a").last).to_be_in_viewport()
