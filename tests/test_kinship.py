"""Which posts and clusters are one event, and which only look alike."""

import math

from hypothesis import given
from hypothesis import strategies as st
from quadwatch.api import detect
from quadwatch.models.space import locate
from quadwatch.models.tracking.cluster import Cluster
from quadwatch.models.tracking.kinship import WEATHER_KM
from quadwatch.models.tracking.vicinity import Vicinity
from streams import FIRE, POWER_CUT, everyday, group, holding, ids

NOON = 720
GIG = ["great band on stage #velmaralive", "#velmaralive what a concert", "music all night #velmaralive"]
TALKS = [
    "keynote is starting at the conference #orbitconf",
    "#orbitconf good panel and speakers",
    "workshop after lunch #orbitconf",
]


def test_neighbouring_halls_with_their_own_subjects_are_two_events():
    gig, talks = group("gig", GIG, NOON, 15), group("talks", TALKS, NOON + 1, 15, east_km=0.3)
    events = detect(everyday() + gig + talks)
    assert {frozenset(event["post_ids"]) for event in events} == {frozenset(ids(gig)), frozenset(ids(talks))}


def test_two_gatherings_in_one_building_are_told_apart_by_their_names():
    gig, talks = group("gig", GIG, NOON, 15), group("talks", TALKS, NOON + 20, 15, east_km=0.13)
    events = detect(everyday() + gig + talks)
    assert [event["keywords"][0] for event in events] == ["velmaralive", "orbitconf"]
    assert len(ids(talks) & set(events[1]["post_ids"])) >= 10


def test_a_fire_that_is_seen_from_two_streets_is_one_event():
    other_words = ["big blaze over the roofs, lots of smoke", "firefighters at a blaze, smoke everywhere"]
    seen = group("near", FIRE, NOON) + group("far", other_words, NOON + 30, 4, north_km=0.7)
    [event] = detect(everyday() + seen)
    assert set(event["post_ids"]) == ids(seen)


def test_a_power_cut_does_not_take_a_fire_for_its_own_through_a_word_that_few_of_its_posts_have():
    cut = group("cut", [*POWER_CUT * 3, "gigantic blackout"], NOON, 80, spread_km=6, every_minutes=0.3)
    fire = group("fire", [f"gigantic {text}" for text in FIRE], NOON + 60, north_km=2)
    [event] = holding(detect(everyday(spread_km=60) + cut + fire), fire)
    assert event["category"] == "fire"


def test_a_name_that_fills_a_city_for_an_hour_is_news():
    texts = ["did you hear about Borvald", "Borvald has resigned", "so long Borvald"]
    assert detect(everyday() + group("news", texts, NOON, 300, spread_km=10, every_minutes=0.2)) == []


def cluster_at(key, lat, lon, spread_km):
    point = locate(lat, lon)
    squares = math.hypot(*point) ** 2 + spread_km**2
    return Cluster(key, 0, 0, None, reported=True, placed=1.0, point=point, squares=squares)


offsets = st.floats(-1.5, 1.5)


@given(
    st.floats(-88, 88),
    st.floats(-180, 180),
    st.lists(st.tuples(offsets, offsets, st.floats(0, 60)), max_size=12),
)
def test_the_vicinity_of_a_point_has_every_event_within_reach(lat, lon, others):
    clusters = [cluster_at(i, lat + north, lon + east, km) for i, (north, east, km) in enumerate(others)]
    vicinity, point = Vicinity(clusters), locate(lat, lon)
    within = {each for each in clusters if each.is_within(point, WEATHER_KM)}
    assert within <= set(vicinity.around(point))

    for cluster in clusters:
        cluster.point = point
        vicinity.touch(cluster)
    for cluster in clusters[:2]:
        vicinity.remove(cluster)
    assert vicinity.around(point) == clusters[2:]
