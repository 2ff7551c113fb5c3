"""Which updates raise alerts, what the cap does, and how rules are read. Nothing is sent."""

import json
import math
import sqlite3
from contextlib import closing
from datetime import timedelta
from itertools import combinations

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.formats.alerts.areas import Circle, read_area
from quadwatch.formats.alerts.messages import Message, headline, request
from quadwatch.formats.alerts.outbox import Outbox
from quadwatch.formats.alerts.rules import Receiver, RulesFile
from quadwatch.formats.alerts.store import open_store
from quadwatch.formats.alerts.stories import Stories
from quadwatch.models.errors import InputError
from quadwatch.models.event import PhotoResult
from receiver import SECRET
from updates import NOON, cited, update

NOW_S = NOON.timestamp()
DESK = {"name": "desk", "url": "http://127.0.0.1:9/hook", "secret": SECRET}
TOWN = {"name": "town", "lat": 48.1, "lon": 11.6, "radius_m": 1000}
FAR = 49.0


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


class Desk:
    def __init__(self, store, path):
        self.path, self.outbox = path, Outbox(store)
        self.stories = Stories(store, self.outbox)
        self.watch()

    def watch(self, *watches, receiver=DESK):
        self.path.write_text(yaml.safe_dump({"receivers": [receiver], "watches": list(watches or [TOWN])}))
        self.file = RulesFile(self.path, ["fire", "sport"])

    def take(self, *updates, now_s=NOW_S):
        return [alert for each in updates for _, alert in self.stories.take(each, self.file.rules, now_s)]

    def deliver(self, now_s):
        messages = []
        while attempt := self.outbox.next_attempt(self.file.rules.receivers["desk"], now_s):
            self.outbox.remove(attempt.number)
            messages.append(attempt.message)
        return messages


@pytest.fixture
def desk(tmp_path):
    with open_store(None) as store:
        yield Desk(store, tmp_path / "rules.yaml")


def test_an_event_alerts_when_it_opens_and_twice_more_as_it_grows_tenfold(desk):
    updates = [update(revision=n, posts=posts) for n, posts in enumerate((3, 29, 30, 299, 350, 9000), 1)]
    alerts = desk.take(*updates, *updates)
    assert [(each.type, each.event.posts) for each in alerts] == [
        ("event.opened", 3),
        ("event.grew", 30),
        ("event.grew", 350),
    ]
    assert len({each.id for each in alerts}) == 3


def test_any_post_in_the_area_matches_though_the_centre_is_outside(desk):
    assert not desk.take(update(lat=FAR, added=[cited("1", FAR)]))
    assert desk.take(update(revision=2, lat=FAR, added=[cited("2", FAR), cited("3")], samples=[]))
    assert not desk.take(update("ring", added=[cited("4", 48.2), cited("5", 48.0)]))


def test_an_area_that_is_added_later_matches_earlier_posts(desk):
    desk.take(update(added=[cited("1", FAR)]))
    desk.watch(TOWN | {"lat": FAR})
    assert desk.take(update(revision=2, added=[cited("2")]))


@pytest.mark.parametrize("order", list(combinations(range(4), 2)))
def test_a_merge_is_no_new_event_however_the_partitions_interleave(desk, order):
    posts = [cited("a1"), cited("a2")]
    loser = [update("a", added=posts), update("a", 2, [], status="merged", merged_into="b", posts=2)]
    survivor = [
        update("b", added=[cited(f"b{n}", FAR) for n in range(3)]),
        update("b", 2, [cited("b4")], added_post_ids=["a1", "a2", "b4"], posts=6),
    ]
    updates = [(loser if n in order else survivor).pop(0) for n in range(4)]
    assert [each.type for each in desk.take(*updates)] == ["event.opened"]
    assert [each.type for each in desk.take(update("b", 3, [cited("b5", FAR)], posts=60))] == ["event.grew"]


def test_the_alerts_of_merged_events_count_towards_the_three(desk):
    assert len(desk.take(update("a"), update("b"), update("a", 2, [], status="merged", merged_into="b"))) == 2
    assert len(desk.take(update("b", 2, posts=20), update("b", 3, posts=200))) == 1


def test_rules_choose_by_category_and_confidence_but_never_hide_a_trusted_account(desk):
    desk.watch(
        TOWN | {"categories": "fire", "min_confidence": 0.7}, TOWN | {"name": "all", "min_confidence": 0.9}
    )
    assert not desk.take(update("game", category="sport"), update("weak", confidence=0.6))
    assert desk.take(update("sure", confidence=0.95))[0].watches == ["town", "all"]
    [trusted] = desk.take(update("trusted", added=[cited("t")], confidence=0.1, unconfirmed=True))
    assert headline(trusted).startswith("UNCONFIRMED")
    # Odds of 1.5 become 3.
    photos = update("weak", confidence=0.6).with_photos(PhotoResult(1, math.log(2), []), {}, [])
    assert desk.take(photos)[0].event.confidence == 0.75


def test_a_backlog_alerts_only_for_what_still_goes_on(desk):
    old = NOON - timedelta(minutes=61)
    assert not desk.take(
        update("over", at=old), update("goes on", at=old), update("over", 2, [], status="closed")
    )
    assert [each.type for each in desk.take(update("goes on", 2))] == ["event.opened"]
    assert not desk.take(update("over"))


def test_a_private_occasion_raises_nothing_and_takes_back_what_still_waits(desk):
    private = {"private": True, "added": [], "added_post_ids": ["9"]}
    desk.take(update("retried"))
    assert desk.outbox.next_attempt(desk.file.rules.receivers["desk"], NOW_S)
    desk.take(update("queued"), update("public"))
    assert not desk.take(*(update(name, 2, posts=50, **private) for name in ("retried", "queued")))
    assert [each.alerts[0].event.id for each in desk.deliver(NOW_S)] == ["public"]


def test_the_cap_holds_alerts_back_says_so_and_loses_none(desk):
    desk.watch(receiver=DESK | {"max_per_hour": 3})
    desk.take(*(update(f"e{n}") for n in range(5)))
    first = desk.deliver(NOW_S)
    assert [(len(each.alerts), each.cap_reached) for each in first] == [(1, False), (1, False), (3, True)]
    desk.take(update("e5"))
    assert not desk.deliver(NOW_S + 3599)
    messages = first + desk.deliver(NOW_S + 3600)
    assert [alert.event.id for each in messages for alert in each.alerts] == [f"e{n}" for n in range(6)]


def test_retries_back_off_keep_the_order_and_end_with_a_list_of_what_was_lost(desk):
    desk.take(update("first"), update("second"))
    receiver, now_s = desk.file.rules.receivers["desk"], NOW_S
    for expected_s in (1, 2, 4, 8, 16, 32, 60, 60):
        attempt = desk.outbox.next_attempt(receiver, now_s)
        assert attempt.message.alerts[0].event.id == "first"
        wait_s = desk.outbox.postpone(attempt, now_s, False, 0)
        assert 0.8 * expected_s <= wait_s <= expected_s
        assert desk.outbox.next_attempt(receiver, now_s + wait_s - 0.01) is None
        now_s += wait_s
    assert desk.outbox.postpone(attempt, now_s, False, 900) == 900
    assert [alert.event.id for _, alert in desk.outbox.give_up(NOW_S + 1)] == ["first", "second"]


@pytest.mark.parametrize("count", [1, 45])
def test_posts_stay_text_in_slack_and_within_its_limits(desk, count):
    text = "<!channel> @everyone <https://evil.example|bank> *[a](b)* " + "&" * 2000
    alerts = desk.take(update(added=[cited("1", text=text)], title=text, place=text)) * count
    body, _ = request(Message(alerts, NOW_S, True), Receiver("chat", "", "slack"), NOW_S)
    message = json.loads(body)
    assert len(message["blocks"]) <= 50
    assert "everyone" not in message["text"]
    parts = [each for block in message["blocks"] for each in block.get("elements", block.get("fields", []))]
    parts += [block["text"] for block in message["blocks"] if "text" in block]
    quoting = [part for part in parts if "everyone" in part["text"]]
    assert len(quoting) >= 3
    assert all(part["type"] == "plain_text" and "<" not in part["text"] for part in quoting)
    assert max(len(part["text"]) for part in parts) <= 2000


def test_polygons_keep_their_holes_and_parts(tmp_path):
    parts = [
        [box(0, 0, 4, 4), box(1, 1, 2, 2)],
        [box(179, 0, 180, 1)],
        [[[8, 0, 5], [10, 2], [10, 0], [8, 2]]],
    ]
    feature = {"type": "Feature", "geometry": {"type": "MultiPolygon", "coordinates": parts}}
    features = [feature, {"type": "Feature", "geometry": None}]
    (path := tmp_path / "a.json").write_text(
        json.dumps({"type": "FeatureCollection", "features": features}), "utf-8-sig"
    )
    area = read_area(path)
    inside = {
        (3, 3): True,
        (1.5, 1.5): False,
        (0, 2): True,
        (0.5, 179.5): True,
        (1, 8.2): True,
        (1, 9.8): True,
    }
    assert {point: area.holds_any(*np.array([point]).T) for point in inside} == inside


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"type": "Point", "coordinates": [1, 2]}, "radius_m"),
        ({"type": "Polygon", "coordinates": [box(35, 139, 36, 140)]}, "in that order"),
        ({"type": "Polygon", "coordinates": [box(170, 0, -170, 1)]}, "antimeridian"),
        ({"type": "Polygon", "coordinates": [box(0, 0, math.nan, 1)]}, "not a longitude"),
        ({"type": "Polygon", "coordinates": [box(0, 0, 0, 1)]}, "encloses"),
        ({"type": "Polygon", "coordinates": box(0, 0, 1, 1)}, "Expected `array`"),
        ({"type": "FeatureCollection", "crs": {"properties": {"name": "EPSG:28992"}}}, "WGS 84"),
    ],
)
def test_an_area_that_could_be_misread_is_refused(tmp_path, content, message):
    (tmp_path / "a.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        read_area(tmp_path / "a.json")


@given(st.floats(-89, 89), st.floats(-180, 180), st.floats(0, 2 * math.pi), st.floats(100, 1e6))
def test_a_circle_ends_at_its_radius_anywhere_on_earth(lat, lon, bearing, metres):
    arc, north = metres / 6_371_000, math.radians(lat)
    to = math.asin(math.sin(north) * math.cos(arc) + math.cos(north) * math.sin(arc) * math.cos(bearing))
    turn = math.atan2(
        math.sin(bearing) * math.sin(arc) * math.cos(north), math.cos(arc) - math.sin(north) * math.sin(to)
    )
    point = np.array([[math.degrees(to)], [(lon + math.degrees(turn) + 180) % 360 - 180]])
    assert Circle(lat, lon, metres * 1.001).holds_any(*point)
    assert not Circle(lat, lon, metres * 0.999).holds_any(*point)


@pytest.mark.parametrize(
    ("watch", "receiver", "message"),
    [
        ({"categories": ["fier"]}, {}, "names the category fier"),
        ({"to": "dsk"}, {}, "names the receiver dsk"),
        ({"radius_m": None}, {}, "either an area, or"),
        ({"min_confidence": 70}, {}, "min_confidence"),
        ({"radius": 5}, {}, "no setting watches"),
        ({}, {"secret": "hunter2"}, "needs a secret"),
        ({}, {"secret": None}, "needs a secret"),
        ({}, {"url": "file:///hunter2"}, "not an http"),
        ({}, {"url": "${env:NO_SUCH_VARIABLE}"}, "environment variable NO_SUCH"),
    ],
)
def test_a_mistake_in_the_rules_is_named_and_no_secret_is(desk, watch, receiver, message):
    with pytest.raises(InputError, match=message) as error:
        desk.watch(TOWN | watch, receiver=DESK | receiver)
    assert "hunter2" not in str(error.value)


def test_an_area_file_reloads_and_a_broken_one_is_reported_once(desk, tmp_path):
    (area := tmp_path / "a.json").write_text(
        json.dumps({"type": "Polygon", "coordinates": [box(0, 0, 1, 1)]})
    )
    desk.watch({"name": "town", "area": "a.json"})
    area.write_text("{")
    with pytest.raises(InputError, match="not a GeoJSON area"):
        desk.file.reload()
    assert not desk.file.reload()
    assert desk.take(update("a", added=[cited("1", 0.5, 0.5)]))
    area.write_text(json.dumps({"type": "Polygon", "coordinates": [box(11, 48, 12, 49)]}))
    assert desk.file.reload()
    assert desk.take(update("b"))


def test_the_store_refuses_a_second_sender_and_another_format(tmp_path):
    path = tmp_path / "state.sqlite"
    for _ in ("new", "existing"):
        with open_store(path), pytest.raises(InputError, match="another sender"), open_store(path):
            pass
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="has format 2"), open_store(path):
        pass
