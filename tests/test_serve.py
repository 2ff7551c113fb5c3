import io
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from map_server import eventually, served
from photo_server import noise
from photo_server import serving as photo_site
from PIL import Image
from quadwatch.api import read_state
from quadwatch.formats.groups import read_groups
from quadwatch.models.errors import InputError
from quadwatch.models.event import Check, Photo, PhotoResult
from updates import NOON, cited, commit, finished_run, update

SAVEPOINT = Path(__file__).with_name("kept_savepoint")


def hours(count):
    return NOON + timedelta(hours=count)


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    updates = [
        update("fire", at=hours(-30), confidence=0.9, end=hours(-5).isoformat()),
        update("cut", added=[cited("c", text="STRAẞE ohne Strom")], at=hours(-7), category="outage", posts=9),
        update("gig", at=hours(-2), category="concert", confidence=0.55, place="Tōkyō", lat=35.7, lon=139.7),
        update("tip", at=NOON, unconfirmed=True, confidence=0.6, start=hours(-3).isoformat()),
        update("party", added=[cited("p", text="secret cake", images=("cake.png",))]),
        update("party", 2, added=[], private=True, title="", category="birthday"),
    ]
    with served(finished_run(tmp_path_factory.mktemp("day"), updates)) as client:
        yield client


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "tip gig cut fire"),
        ({"hours": 1}, "tip"),
        ({"hours": 6}, "tip gig fire"),
        ({"hours": 1, "until": hours(-1.5).isoformat()}, "gig"),
        ({"category": "outage,concert,unheard of"}, "gig cut"),
        ({"min_confidence": 0.8}, "cut fire"),
        ({"q": "strom strasse"}, "cut"),
        ({"q": "TŌKYŌ depot"}, "gig"),
        ({"q": "strom tōkyō"}, ""),
        ({"bbox": "130,30,-170,40"}, "gig"),
        ({"sort": "largest", "limit": 1}, "cut"),
        ({"sort": "surest", "offset": 2}, "tip gig"),
    ],
)
def test_filters_choose_events(day, filters, expected):
    assert day.ids(**filters) == expected.split()


@pytest.mark.parametrize(
    "query",
    [
        *({"hours": value} for value in ("nan", "inf", "-1", "soon")),
        *({"bbox": value} for value in ("1,2,3", "0,50,1,40", "nan,0,1,1")),
        {"until": "2025-03-03T12:00"},
        {"limit": 10**6},
        {"colour": "red"},
        {"category": ["fire", "outage"]},
    ],
)
def test_a_bad_parameter_is_refused_with_its_reason(day, query):
    status, _, body = day.request("api/events", **query)
    assert status == 400
    assert next(iter(query)) in json.loads(body)["error"] or "categories" in json.loads(body)["error"]


def test_an_event_that_turns_private_is_only_counted(day):
    status = day.get("status")
    assert (status["events"], status["private"]) == (4, 1)
    assert "birthday" not in status["categories"] | day.get("events")["categories"]
    assert day.ids(q="cake") == []
    assert (
        sum(day.get("timeline")["counts"])
        == sum(m["count"] for m in day.get("markers", zoom=3)["markers"])
        == 4
    )
    assert [day.request(f"api/events/party{part}")[0] for part in ("", "/posts", "/photo")] == [404] * 3
    assert day.mark("party", True) == 404


def test_the_timeline_counts_first_reports(day):
    timeline = day.get("timeline", category="fire", hours=6)
    start, step = datetime.fromisoformat(timeline["start"]), timedelta(seconds=timeline["step_s"])
    assert {start + i * step: n for i, n in enumerate(timeline["counts"]) if n} == {hours(-30): 1, NOON: 1}
    assert (timeline["since"], timeline["until"]) == (hours(-6).isoformat(), NOON.isoformat())


def test_the_towns_in_view_come_largest_first(day):
    [first, *others] = day.get("towns", bbox="11.2,47.9,12,48.4")["towns"]
    assert (first["name"], round(first["lat"], 1), round(first["lon"], 1)) == ("Munich", 48.1, 11.6)
    assert "Dachau" in [town["name"] for town in others]
    assert [-21.14, 184.8] in day.get("towns", bbox="184,-22,190,-21")["dots"]  # Nuku'alofa


def test_a_merged_event_leads_to_its_heir_with_all_the_posts(tmp_path):
    updates = [
        update("big", added=[cited("b")]),
        update("big", 2, added=[], added_post_ids=["s"], posts=2),
        update("small", added=[cited("s", text="sirens")]),
        update("small", 2, added=[], status="merged", merged_into="big"),
    ]
    with served(finished_run(tmp_path, updates)) as client:
        assert client.ids() == client.ids(q="sirens") == ["big"]
        assert client.get("events/small")["id"] == "big"
        assert [post["id"] for post in client.get("events/big/posts")["posts"]] == ["b", "s"]
        assert client.mark("small", True) == 409


def test_a_live_folder_is_followed_on_the_wall_clock_and_photos_arrive_late(tmp_path):
    first = update(at=datetime.now(UTC) - timedelta(hours=2))
    photo = Photo("a.png", "e1-1-0", first.start, 0.9, True)
    commit(tmp_path, [first, update(revision=2, at=datetime.fromisoformat(first.start), status="closed")])
    with served(tmp_path) as client:
        assert (client.ids(hours=1), client.ids(hours=6)) == ([], ["e1"])
        version = client.get("status")["version"]
        checks = {"photo_coherence": Check("pass", {})}
        commit(tmp_path, [first.with_photos(PhotoResult(1, 0.0, list(checks)), checks, [photo])])
        assert eventually(lambda: client.get("status")["version"] != version)
        event = client.get("events/e1")
    assert (event["status"], event["witnesses"][0]["url"]) == ("closed", "a.png")


def test_a_run_that_is_overwritten_replaces_the_map(tmp_path):
    with served(finished_run(tmp_path, [update("old")])) as client:
        finished_run(tmp_path / "next", [update("newer")]).joinpath("updates.jsonl").replace(
            tmp_path / "updates.jsonl"
        )
        assert eventually(lambda: client.ids() == ["newer"])


def test_senseless_updates_are_counted_and_a_run_may_be_empty(tmp_path):
    senseless = [update("a", end="noon"), update("b", lat=91), update("c", timezone="Mars/Olympus")]
    with served(finished_run(tmp_path, senseless)) as client:
        assert client.get("status")["feed"]["skipped"] == 3
        assert client.ids(q="fire") == client.get("markers", zoom=5)["markers"] == []
        assert not any(client.get("timeline")["counts"])


def test_only_web_links_are_served(tmp_path):
    links = ["https://posts.example/1", "javascript:alert(1)", " javascript:alert(1)", "file:///notes"]
    with served(
        finished_run(tmp_path, [update(added=[cited(str(n), url=url) for n, url in enumerate(links)])])
    ) as client:
        assert [post.get("url") for post in client.get("events/e1/posts")["posts"]] == [
            links[0],
            None,
            None,
            None,
        ]
        assert "script" not in json.dumps(client.get("events/e1"))


def test_marks_are_groups_for_train_and_outlast_a_restart(tmp_path):
    run = finished_run(tmp_path, [update("a"), update("b")])
    with served(run) as client:
        assert [client.mark("a", True), client.mark("b", True), client.mark("b", "no")] == [200, 200, 400]
    labels = run / "labels.jsonl"
    labels.write_text(labels.read_text().rstrip())
    with served(run) as client:
        assert client.get("events/b")["label"] == "fire"
        client.mark("b", False)
    groups = [
        (g.id, g.label, [post.id for post in g.posts]) for g in read_groups([labels], 100, pytest.fail, True)
    ]
    assert groups == [("a", "fire", ["a-1-0", "a-1-1"]), ("b", "no_event", ["b-1-0", "b-1-1"])]


def test_a_huge_event_is_thinned_to_a_group_that_train_takes(tmp_path):
    posts = [cited(f"{n:04}", text="x" * 1000) for n in range(1500)]
    with served(finished_run(tmp_path, [update(added=posts)])) as client:
        client.mark("e1", True)
    [group] = read_groups([tmp_path / "labels.jsonl"], 1000, pytest.fail, True)
    assert [int(post.id) for post in group.posts] == list(range(0, 1500, 2))


@pytest.mark.parametrize("line", ["my notes", '{"format_version": 2, "id": "a", "label": "fire"}'])
def test_marks_are_not_added_to_a_file_of_another_kind(tmp_path, line):
    (tmp_path / "labels.jsonl").write_text(line)
    with pytest.raises(InputError, match="line 1"), served(finished_run(tmp_path, [])):
        pass


def test_photos_are_an_events_own_and_pass_the_fetchers_guard(tmp_path):
    with photo_site({"a": noise(64), "b": noise(64), "svg": b"<svg><script/></svg>"}) as site:
        own, other, svg = (f"{site.url}/file/{name}" for name in ("a", "b", "svg"))
        run = finished_run(tmp_path, [update(added=[cited("p", images=(own, svg))])])
        with served(run) as client:
            assert client.request("api/events/e1/photo", url=own)[0] == 502
        assert site.asked == []

        (tmp_path / "allow.yaml").write_text("photos: {allow_networks: [127.0.0.1/32]}")
        with served(run, "--config", tmp_path / "allow.yaml") as client:
            answers = [client.request("api/events/e1/photo", url=link) for link in (own, other, svg)]
        assert site.asked == ["/file/a", "/file/svg"]
    assert [status for status, _, _ in answers] == [200, 404, 502]
    picture = Image.open(io.BytesIO(answers[0][2]))
    assert (picture.format, picture.size) == ("JPEG", (64, 64))


def test_cells_are_those_of_the_savepoint(tmp_path):
    saved = read_state(SAVEPOINT).cells().query("size == 'block'")
    with served(finished_run(tmp_path, []), "--savepoint", SAVEPOINT) as client:
        cells = client.get("cells", bbox="-180,-90,180,90", size="block")["cells"]
        assert client.get("cells", bbox="100,0,101,1")["cells"] == []
    assert {cell["cell"]: cell["baseline"] for cell in cells} == dict(
        zip(saved.cell, saved.baseline, strict=True)
    )
    assert all(cell["bbox"][0] < cell["lon"] < cell["bbox"][2] for cell in cells)
