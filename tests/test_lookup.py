"""The questions that `quadwatch state` answers, put to the Python API's own state."""

import math

import pytest
from quadwatch.formats.events import fold_updates
from quadwatch.formats.posts import parse_post
from quadwatch.models.boxes import cell_box
from quadwatch.models.cells import stage as cells_stage
from quadwatch.models.cells.baselines import RECENT, USUAL
from quadwatch.models.cells.lookup import baselines_at, cell_baselines
from quadwatch.models.codec import encode
from quadwatch.models.context.outlook import ShortHistoryError, last_post_ms, outlook
from quadwatch.models.driver import Driver
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.post import Post
from quadwatch.models.privacy import Privacy
from quadwatch.models.privacy_settings import PrivacySettings
from quadwatch.models.rhythm import RECENT_MS
from quadwatch.models.settings import Settings
from quadwatch.models.stage import STEP_MS
from quadwatch.models.tracking.cluster import MIN_EXCESS
from quadwatch.models.tracking.standing import open_events
from quadwatch.models.units import DAY_MS, HOUR_MS

MIDNIGHT_MS = 20_000 * DAY_MS
OFFICE, HOME = (52.30, 4.70), (52.36, 4.80)


def driven(posts):
    driver = Driver(Pipeline(Settings()))
    return driver, driver.feed(posts)


def visit(number, time_ms, place):
    return Post(str(number), time_ms, *place, f"u{number}", f"w{number}")


def shards(driver):
    return [shard for shard in driver.states["cells"].values() if shard.shard]


def baselines(driver, place, time_ms=None):
    view = outlook(driver.states["context"]["world"], time_ms)
    return [each for shard in shards(driver) for each in baselines_at(shard, view, *place)]


def commuters(days):
    """A visit every two minutes at the office from 8:00 to 20:00, and every six at home otherwise."""
    posts = []
    for minute in range(round(days * 24 * 60)):
        (lat, lon), every = (OFFICE, 2) if 8 <= minute // 60 % 24 < 20 else (HOME, 6)
        if minute % every == 0:
            # On one exact point, they would be taken for a platform's default position.
            posts.append(
                visit(
                    minute, MIDNIGHT_MS + minute * STEP_MS, (lat + minute * 1e-9, lon + minute % 997 * 1e-7)
                )
            )
    return posts


@pytest.fixture
def city(city_posts):
    return driven([parse_post(post, "", 10_000) for post in city_posts[:4000]])


def test_the_baseline_is_what_the_next_post_there_is_judged_against(city, monkeypatch):
    driver, _ = city
    place = (53.4791, -2.2413)
    answers = baselines(driver, place)

    shown, find_links = [], cells_stage.find_links
    monkeypatch.setattr(
        cells_stage, "find_links", lambda *given: shown.append(given[2]) or find_links(*given)
    )
    driver.feed([visit(-1, last_post_ms(driver.states["context"]["world"]), place)])

    [[visits]] = shown
    assert visits.min() > 0
    assert [each.recent for each in answers] == pytest.approx(visits[:, RECENT], abs=1e-3)
    assert [each.baseline for each in answers] == pytest.approx(visits[:, USUAL], abs=1e-3)
    assert [each.threshold for each in answers] == pytest.approx(MIN_EXCESS * visits[:, USUAL], abs=1e-3)


@pytest.mark.parametrize("days", [1.3, 3.5, 30])
@pytest.mark.parametrize("asked_day", [-400, 0, 4000])
def test_another_time_of_day_has_the_visits_that_are_usual_then(days, asked_day):
    driver, _ = driven(commuters(days))
    evening_ms = MIDNIGHT_MS + asked_day * DAY_MS + 19 * HOUR_MS

    for place, time_ms, every_ms in [
        (OFFICE, evening_ms, 2 * STEP_MS),
        (HOME, evening_ms + DAY_MS // 2, 6 * STEP_MS),
    ]:
        spot = baselines(driver, place, time_ms)[0]
        assert spot.baseline == pytest.approx(RECENT_MS / every_ms, rel=0.1)
        assert spot.recent is None
        assert spot.time.timestamp() * 1000 == time_ms


def test_another_time_of_day_needs_a_day_of_history():
    driver, _ = driven(commuters(0.9))
    assert baselines(driver, HOME)[0].baseline > 0
    with pytest.raises(ShortHistoryError):
        baselines(driver, HOME, MIDNIGHT_MS)


@pytest.mark.parametrize("centre", [(52.3, 4.7), (0, 0), (-17, 180), (78.2, 15.6)])
def test_each_visit_lies_in_one_cell_of_each_size_even_on_a_border(centre):
    places = [
        (centre[0] + 0.003 * math.sin(turn), (centre[1] + 0.003 * math.cos(turn) + 180) % 360 - 180)
        for turn in range(1, 40)
    ]
    driver, _ = driven([visit(number, MIDNIGHT_MS, place) for number, place in enumerate(places)])
    view = outlook(driver.states["context"]["world"], None)
    cells = [(cell, cell_box(cell.cell)) for shard in shards(driver) for cell in cell_baselines(shard, view)]

    def holds(box, lat, lon):
        return box.south <= lat < box.north and box.west <= lon < box.east

    for place in places:
        assert sorted(cell.size for cell, box in cells if holds(box, *place)) == ["block", "district", "spot"]
    for cell, box in cells:
        assert holds(box, cell.lat, cell.lon)
        assert cell.recent == pytest.approx(sum(holds(box, *place) for place in places))


def test_open_events_are_those_that_were_reported_and_not_closed(city):
    driver, updates = city
    reported = {event["id"]: event for event in fold_updates(updates) if event["status"] == "open"}
    standing = {
        event["id"]: event
        for event in fold_updates(open_events(driver.states["track"]["world"], Privacy(PrivacySettings())))
    }

    def facts(events):
        """New links between an event's posts change its evidence with no new revision."""
        return {name: event | {"confidence": 0, "evidence": 0} for name, event in events.items()}

    assert reported
    assert facts(standing) == facts(reported)


def test_questions_change_nothing():
    start_ms = MIDNIGHT_MS + 36 * HOUR_MS
    fire = [
        Post(f"f{i}", start_ms + i, 52.33, 4.75 + i * 1e-4, f"f{i}", f"#millfire smoke x{i}")
        for i in range(9)
    ]
    driver, _ = driven(commuters(1.5) + fire)
    before = encode(driver.states)
    baselines(driver, OFFICE, MIDNIGHT_MS)
    assert list(open_events(driver.states["track"]["world"], Privacy(PrivacySettings())))
    assert encode(driver.states) == before
