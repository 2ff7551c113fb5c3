"""What is an event and what is not, through the Python API."""

import json
import random
from datetime import datetime, timedelta

import pytest
from quadwatch.api import detect, run
from streams import FIRE, POWER_CUT, START, TOWN, everyday, filler, group, holding, ids, post

NOON = 720


def minute_of(text):
    return (datetime.fromisoformat(text) - START) / timedelta(minutes=1)


def test_a_fire_opens_grows_and_closes_under_one_id():
    fire = group("fire", FIRE, NOON)
    results = run(everyday() + fire)

    [event] = results.events
    assert set(event["post_ids"]) == ids(fire)
    assert (event["category"], event["scale"], event["authors"]) == ("fire", "high", 6)
    assert (event["place"], event["timezone"]) == ("Munich", "Europe/Berlin")
    assert event["keywords"][0] == "kelderfire"
    assert "kelder" in event["title"].lower()
    assert (event["lat"], event["lon"]) == pytest.approx(TOWN, abs=0.001)
    assert event["radius_m"] < 100
    assert event["evidence"]["baseline"]["verdict"] == event["evidence"]["rare_term"]["verdict"] == "pass"
    assert minute_of(event["start"]) == NOON
    assert minute_of(event["detected_at"]) == NOON + 4

    assert [update["revision"] for update in results.updates] == list(range(1, len(results.updates) + 1))
    assert [update["status"] for update in results.updates[-2:]] == ["open", "closed"]
    assert minute_of(results.updates[-1]["updated_at"]) == NOON + 16 + 8 * 60


def test_two_authors_are_enough_unless_the_settings_ask_for_more():
    posts = everyday() + group("pair", FIRE[:2], NOON)
    [event] = detect(posts)
    assert (event["authors"], event["scale"]) == (2, "low")
    assert detect(posts, {"events": {"min_authors": 3}}) == []


def test_an_event_is_found_with_no_history_at_all():
    assert len(detect(group("fire", FIRE, 0))) == 1


@pytest.mark.parametrize(
    "at",
    [(48.1, 11.25), (48.922499, 11.25), (0.0, 32.5), (-16.8, 180.0), (0.0, -180.0), (78.2, 15.46875)],
    ids=["tile border", "tile corner", "equator", "antimeridian", "both", "arctic border"],
)
@pytest.mark.parametrize(
    ("texts", "count", "spread_km", "every"), [(FIRE, 12, 0.08, 3), (POWER_CUT, 60, 6, 0.5)]
)
def test_an_event_on_a_border_is_found_once(at, texts, count, spread_km, every):
    posts = group("it", texts, NOON, count, at, spread_km, every)
    [event] = detect(everyday(at=at, spread_km=60) + posts)
    assert len(ids(posts) & set(event["post_ids"])) >= 0.9 * count
    assert abs(event["lat"] - at[0]) < 0.05
    assert abs((event["lon"] - at[1] + 180) % 360 - 180) < 0.2
    assert event["radius_m"] < 1500 * spread_km


def test_posts_at_the_poles_do_no_harm():
    fire = group("fire", FIRE, NOON)
    spots = [(90, 0), (-90, 180), (89.9999, -180), (85.06, 45), (-88, 10)]
    polar = [each for i, at in enumerate(spots) for each in group(f"pole{i}-", ["cold today"], NOON, 3, at)]
    [event] = holding(detect(everyday() + fire + polar), fire)
    assert set(event["post_ids"]) == ids(fire)


def test_an_event_at_a_pole_has_a_place_and_a_zone():
    [event] = detect(everyday() + group("fire", FIRE, NOON, at=(-89.99, 0), spread_km=0.005))
    assert event["place"].startswith("-89.99")
    assert json.loads(json.dumps(event, allow_nan=False)) == event


@pytest.mark.parametrize(
    "texts",
    [
        [
            "#朝阳仓库火灾#好大的烟",
            "消防车都来了#朝阳仓库火灾#大家注意安全",
            "#朝阳仓库火灾#火还在烧",
            "朝阳仓库着火了，好吓人",
        ],
        [
            "Пожар на складе #пожарлесная",
            "всё в дыму, едут пожарные #пожарлесная",
            "#пожарлесная горит крыша",
        ],
        [
            "حريق كبير في المستودع #حريق_الميناء",
            "دخان كثيف هنا #حريق_الميناء",
            "#حريق_الميناء وصلت سيارات الإطفاء",
        ],
        ["ไฟไหม้ที่ตลาดบางรัก", "ตลาดบางรักไฟไหม้หนักมาก #ไฟไหม้บางรัก", "ควันเต็มไปหมด #ไฟไหม้บางรัก"],
    ],
    ids=["Chinese", "Russian", "Arabic", "Thai"],
)
def test_any_script_works(texts):
    fire = group("fire", texts, NOON)
    [event] = detect(everyday() + fire)
    assert set(event["post_ids"]) == ids(fire)


def test_two_fires_across_town_are_two_events():
    other = [text.replace("Kelder", "Ostwick").replace("kelder", "ostwick") for text in FIRE]
    here, there = group("here", FIRE, NOON), group("there", other, NOON + 1, north_km=6)
    assert sorted(map(sorted, (event["post_ids"] for event in detect(everyday() + here + there)))) == [
        sorted(ids(here)),
        sorted(ids(there)),
    ]


def test_events_that_turn_out_to_be_one_are_merged():
    west = group("west", POWER_CUT, NOON, 4, east_km=-5)
    east = group("east", POWER_CUT, NOON + 1, 4, east_km=5)
    everywhere = group("all", POWER_CUT, NOON + 20, 60, spread_km=6, every_minutes=0.5)
    events = detect(everyday(spread_km=60) + west + east + everywhere)

    [survivor] = [event for event in events if event["status"] == "closed"]
    [merged] = [event for event in events if event["status"] == "merged"]
    assert merged["merged_into"] == survivor["id"]
    assert set(merged["post_ids"]) < set(survivor["post_ids"])
    assert survivor["posts"] == len(survivor["post_ids"]) == len(set(survivor["post_ids"]))


def test_a_concert_inside_a_power_cut_stays_an_event_of_its_own():
    texts = [
        "great band on stage #velmaralive",
        "#velmaralive what a concert",
        "music all night #velmaralive",
    ]
    concert = group("concert", texts, NOON - 30, 12, every_minutes=5)
    concert[-2]["text"] += " blackout"
    cut = group("cut", POWER_CUT, NOON, 60, spread_km=6, every_minutes=0.5)
    events = detect(everyday(spread_km=60) + concert + cut)
    assert sorted((event["category"], event["status"]) for event in events) == [
        ("concert", "closed"),
        ("outage", "closed"),
    ]


@pytest.mark.parametrize("minute", [690, 700, 710])
def test_a_power_cut_does_not_join_a_fire_through_a_minor_word(minute):
    cut = group("cut", POWER_CUT, minute, 60, spread_km=6, every_minutes=0.2)
    events = detect(everyday(hours=12, spread_km=60) + group("fire", FIRE, 600) + cut)
    assert [(event["category"], event["status"]) for event in events] == [
        ("fire", "closed"),
        ("outage", "closed"),
    ]


def test_a_word_that_a_power_cut_makes_common_is_no_second_event():
    cut = group("cut", [*POWER_CUT * 5, "blackout citywide"], NOON, 50, spread_km=6, every_minutes=0.2)
    aside = group("aside", ["citywide"], NOON + 11, 20, spread_km=9, every_minutes=0.2)
    assert len(detect(everyday(spread_km=60) + cut + aside)) == 1


def test_a_power_cut_is_found_when_it_covers_the_whole_stream():
    cut = group("cut", POWER_CUT, NOON, 300, spread_km=10, every_minutes=0.2)
    [event] = detect(everyday() + cut)
    assert event["category"] == "outage"
    assert event["authors"] > 250
    assert minute_of(event["detected_at"]) <= NOON + 10


def test_an_event_that_fills_the_stream_for_hours_does_not_become_its_own_baseline():
    cut = group("cut", POWER_CUT, 120, 6000, spread_km=10, every_minutes=0.05)
    [event] = holding(detect(everyday(200, 2, spread_km=60) + cut), cut[-1000:])
    assert len(ids(cut[-1000:]) & set(event["post_ids"])) > 950


def test_news_that_trends_everywhere_is_no_event():
    texts = ["the minister resigned #cabinetgate", "#cabinetgate on the news now", "so much for #cabinetgate"]
    assert detect(everyday(20_000) + group("news", texts, NOON, 200, spread_km=10, every_minutes=0.3)) == []


def test_one_author_is_no_event():
    assert detect(everyday() + [each | {"user": "alone"} for each in group("fire", FIRE, NOON)]) == []


def test_one_person_on_several_accounts_is_no_event():
    copies = [
        post(f"copy{i}-{account}", NOON + 20 * i + account / 10, text, user=f"account{account}")
        for i, text in enumerate(FIRE)
        for account in range(3)
    ]
    assert detect(everyday() + copies) == []


def test_bots_are_no_event():
    draw = random.Random(1)
    feeds = []
    for i in range(140):
        text = f"P1 fire alarm unit {i} dispatched to {filler(draw, 1)} #pager"
        feeds.append(post(f"bot{i}", 10 * i, text, north_km=0 if i > 15 else 3 * i, user=f"bot{i % 3}"))
    results = run(everyday() + feeds)
    assert results.events == []
    assert results.summary["stages"]["context"]["from_bots"] > 120


def test_a_flood_from_one_author_neither_hides_nor_makes_events():
    flood = [
        post(f"spam{i}", NOON + i / 2000, f"win a phone now {i}", north_km=3, user="spam")
        for i in range(40_000)
    ]
    cut = group("cut", POWER_CUT, NOON, 100, spread_km=10, every_minutes=0.2)
    [event] = detect(everyday() + flood + cut)
    assert event["category"] == "outage"


def test_a_daily_rush_hour_becomes_the_baseline_but_a_fire_there_does_not():
    texts = ["waiting at Nordbahnhof", "#nordbahnhof again", "Nordbahnhof platform four"]
    rush = [each for day in range(5) for each in group(f"day{day}-", texts, day * 1440 + 480, 30)]
    fire = group("fire", FIRE, 4 * 1440 + 1200)
    late = [
        event for event in detect(everyday(10_000, 120) + rush + fire) if minute_of(event["start"]) > 2880
    ]
    assert [event["category"] for event in late] == ["fire"]


def test_a_default_point_is_learnt_and_is_no_event():
    draw = random.Random(2)
    piled = [post(f"piled{i}", i, filler(draw, 8)) for i in range(1440)]
    results = run(everyday() + piled)
    assert results.events == []
    assert results.summary["stages"]["context"]["vaguely_placed"] > 1000


def test_a_vague_post_joins_an_event_without_moving_it():
    vague = post("vague", NOON + 16, "look at that fire #kelderfire", north_km=0.3) | {"accuracy_m": 5000}
    [event] = detect([*everyday(), *group("fire", FIRE, NOON), vague])
    assert "vague" in event["post_ids"]
    assert event["radius_m"] < 100


def test_a_storm_is_one_event_wherever_it_is_seen_from():
    texts = ["hurricane winds and rain #stormulla", "#stormulla is flooding us", "what a storm #stormulla"]
    seen = [each for km in (0, 12, 25) for each in group(f"{km}km", texts, NOON + 5 * km, east_km=km)]
    [event] = detect(everyday() + seen)
    assert (event["category"], event["authors"]) == ("weather", 9)


def test_posts_name_the_place_if_they_can():
    [event] = detect(everyday() + [each | {"place": "Kelder Yard"} for each in group("fire", FIRE, NOON)])
    assert event["place"] == "Kelder Yard"


def test_regions_are_kept_apart_and_posts_outside_them_are_rejected():
    regions = [
        {"name": "alps", "south": 45, "west": 5, "north": 50, "east": 15},
        {"name": "fiji", "south": -20, "west": 175, "north": -15, "east": -178},
    ]
    posts = (
        group("alps", FIRE, 0) + group("fiji", FIRE, 0, at=(-17, 180)) + group("out", FIRE, 0, at=(10, 10))
    )
    results = run(posts, {"regions": regions})
    assert sorted(event["post_ids"][0][:4] for event in results.events) == ["alps", "fiji"]
    assert len({event["id"] for event in results.events}) == 2
    assert results.summary["rejected_by_reason"] == {"outside_regions": len(FIRE)}


def test_a_huge_event_is_sent_in_updates_of_bounded_size():
    crowd = group("crowd", FIRE, NOON, 3000, spread_km=1, every_minutes=0.0005)
    results = run(everyday() + [each | {"url": "https://example.org/" + "x" * 1000} for each in crowd])
    [event] = results.events
    assert event["posts"] > 2500
    assert max(len(json.dumps(update)) for update in results.updates) < 500_000
    assert sum(len(update["added_posts"]) for update in results.updates) == event["posts"]
