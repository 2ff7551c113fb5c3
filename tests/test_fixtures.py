"""What people at a place always say is no evidence: its town's name, its venue's, its default point."""

import random

from quadwatch.api import detect, run
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.settings import Settings
from streams import FIRE, TOWN, everyday, filler, group, ids, parsed, post

LISBON = (38.72, -9.14)


def fixtures_in(text, at):
    pipeline = Pipeline(Settings())
    [(_, batch)] = pipeline.terms(parsed([post("1", 0, text, at)])).messages
    return [word for word, term in zip(text.split(), batch.terms, strict=True) if term["old_site_uses"]]


def test_a_town_has_its_name_in_any_language_and_only_near_itself():
    text = "smoke #München munich Мюнхен Lisboa"
    assert fixtures_in(text, TOWN) == ["#München", "munich", "Мюнхен"]
    assert fixtures_in(text, LISBON) == ["Lisboa"]


def test_neighbours_who_share_only_the_name_of_their_town_are_no_event():
    texts = ["what a great concert #münchen", "live music tonight #münchen"]

    def events(at):
        return detect(everyday(at=at) + group("pair", texts, 720, 2, at, spread_km=0.4))

    assert (len(events(LISBON)), len(events(TOWN))) == (1, 0)


def test_check_ins_at_a_venue_become_its_habit_but_a_fire_there_is_found():
    texts = [
        "having dinner at Velmara Brasserie",
        "Velmara Brasserie with friends",
        "#velmarabrasserie drinks",
    ]
    evenings = [
        each for day in range(6) for each in group(f"day{day}-", texts, day * 1440 + 1140, 5, spread_km=0)
    ]
    fire = group("fire", FIRE, 5 * 1440 + 600, spread_km=0)
    events = detect(everyday(10_000, 144) + evenings + fire)
    late = [set(event["post_ids"]) for event in events if event["start"] > "2025-03-06"]
    assert late == [ids(fire)]


def test_a_default_point_is_known_within_a_dense_streams_first_hour():
    draw = random.Random(2)
    piled = [post(f"piled{i}", i / 10, filler(draw, 8)) for i in range(600)]
    results = run(everyday(6000, 1) + piled)
    assert results.summary["stages"]["context"]["vaguely_placed"] > 200
