import json
import math
import re
import statistics
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from quadwatch.formats.photo_folders import PhotoFolder
from quadwatch.formats.posts import parse_line
from quadwatch.jobs.simulate import PHOTO_FOLDER, POSTS_FILE, simulate_into, write_city
from quadwatch.models.errors import InputError
from quadwatch.models.post import Post
from quadwatch.models.simulation import City, simulate, stream
from quadwatch.models.simulation.draws import scramble
from quadwatch.models.simulation.names import SYLLABLES, spell
from quadwatch.models.simulation.scenes import View

when = datetime.fromisoformat


@pytest.fixture(scope="module")
def simulation():
    return simulate(City())


@pytest.fixture(scope="module")
def posts(simulation):
    return list(simulation.posts())


@pytest.fixture(scope="module")
def background(simulation, posts):
    in_events = {post_id for event in simulation.events for post_id in event["post_ids"]}
    return [post for post in posts if post["id"] not in in_events]


def distance_km(a, b):
    lat_a, lat_b, lon = map(math.radians, (a["lat"], b["lat"], a["lon"] - b["lon"]))
    cosine = math.sin(lat_a) * math.sin(lat_b) + math.cos(lat_a) * math.cos(lat_b) * math.cos(lon)
    return 6371 * math.acos(min(cosine, 1))


def words(posts):
    return [word for post in posts for word in post["text"].lower().split() if word.isalpha()]


def check_consistent(city):
    simulation = simulate(city)
    posts = list(simulation.posts())
    by_id = {post["id"]: post for post in posts}
    times = [when(post["time"]) for post in posts]
    assert len(posts) == len(by_id) == city.posts
    assert times == sorted(times)
    assert when(city.start) <= times[0] and times[-1] < when(city.start) + timedelta(hours=city.hours)
    assert all(abs(post["lat"]) <= 90 and abs(post["lon"]) <= 180 for post in posts)
    assert max(distance_km(post, vars(city)) for post in posts) < 50
    assert city.events in (None, len(simulation.events))
    for event in simulation.events:
        own = [by_id.pop(post_id) for post_id in event["post_ids"]]
        assert len({post["user"] for post in own}) == event["authors"] >= 2
        assert all(when(event["start"]) <= when(post["time"]) <= when(event["end"]) for post in own)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.builds(
        City,
        posts=st.integers(100, 1500),
        hours=st.floats(0.1, 500),
        seed=st.integers(0, 2**64 - 1),
        events=st.none() | st.integers(0, 5),
        lat=st.floats(-90, 90),
        lon=st.floats(-180, 180),
        start=st.sampled_from(["2024-02-28T23:30:00Z", "2031-01-01T00:00:00-09:30"]),
    )
)
@example(City(posts=100, events=5, hours=0.1, lat=90))
@example(City(posts=100, hours=24 * 365))
def test_any_city_has_exactly_its_posts_in_order_and_a_truth_that_fits_them(city):
    check_consistent(city)


@pytest.mark.parametrize("hours", [0.1, 24])
def test_chunks_join_without_loss_or_disorder(monkeypatch, hours):
    monkeypatch.setattr(stream, "CHUNK_POSTS", 97)
    check_consistent(City(posts=2000, hours=hours, events=10))


def test_a_city_on_the_equator_and_the_antimeridian_lies_on_all_four_sides():
    posts = simulate(City(posts=500, lat=0, lon=180)).posts()
    assert len({(post["lat"] > 0, post["lon"] > 0) for post in posts}) == 4


def test_a_seed_gives_the_same_bytes_and_another_seed_does_not(tmp_path):
    def written(name, seed):
        write_city(City(posts=1000, seed=seed), tmp_path / name)
        return [(tmp_path / name / file).read_bytes() for file in ("posts.jsonl", "truth.jsonl")]

    assert written("first", 1) == written("again", 1) != written("other", 2)


def test_posts_can_be_read_twice(simulation, posts):
    assert list(simulation.posts()) == posts


def test_a_run_accepts_every_written_post(tmp_path):
    write_city(City(posts=2000, lat=-17, lon=-180), tmp_path)
    lines = (tmp_path / "posts.jsonl").read_bytes().splitlines()
    assert [type(parse_line(line, "", 1000)) for line in lines] == [Post] * 2000


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("posts", 99),
        ("posts", 500.5),
        ("hours", 0),
        ("hours", math.nan),
        ("seed", -1),
        ("events", -1),
        ("events", 1001),
        ("events", True),
        ("lat", 90.1),
        ("lon", "4"),
        ("start", "2025-06-13T05:00:00"),
        ("start", "1900-01-01T00:00:00Z"),
        ("start", "soon"),
    ],
)
def test_an_impossible_setting_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        City(**{name: value})


def test_the_default_city_has_a_dozen_events_from_pairs_to_a_power_cut(simulation):
    sizes = Counter(event["authors"] for event in simulation.events)
    assert sizes.total() == 12
    assert 4 <= sizes[2] <= 8 and max(sizes) >= 40
    assert {"outage", "fire"} <= {event["category"] for event in simulation.events}


def test_a_large_city_has_events_from_two_authors_to_thousands():
    sizes = [event["authors"] for event in simulate(City(posts=1_000_000)).events]
    assert min(sizes) == 2 and max(sizes) >= 2000


def test_a_power_cut_is_wide_and_no_word_is_in_all_its_posts(simulation, posts):
    outage = next(event for event in simulation.events if event["category"] == "outage")
    ids = set(outage["post_ids"])
    own = [post for post in posts if post["id"] in ids]
    assert np.median([distance_km(post, outage) for post in own]) > 0.5
    assert max(Counter(word for post in own for word in set(words([post]))).values()) < 0.8 * len(own)


def test_the_words_of_incidents_are_also_used_when_nothing_happens(background):
    assert {"fire", "smoke", "power", "crash", "concert"} <= set(words(background))


def test_ids_do_not_tell_events_or_bots_from_the_rest(simulation, posts):
    assert all(re.fullmatch("[0-9a-f]{16} u[0-9a-f]{8}", f"{post['id']} {post['user']}") for post in posts)
    ids = [post_id for event in simulation.events for post_id in event["post_ids"]]
    assert all(len({post_id[place] for post_id in ids}) == 16 for place in range(16))


def test_the_city_sleeps_at_night_by_its_own_clock():
    posts = simulate(City(posts=5000, start="2025-06-11T12:00:00+09:00")).posts()
    by_hour = Counter(when(post["time"]).hour for post in posts)
    assert by_hour[20] > 5 * by_hour[3]


def test_stations_are_quieter_at_the_weekend():
    posts = simulate(City(posts=14_000, hours=7 * 24, events=0)).posts()
    by_day = Counter(when(post["time"]).weekday() for post in posts if "Station" in post["text"])
    assert by_day[1] + by_day[2] > 1.5 * (by_day[5] + by_day[6])


def test_a_few_authors_post_a_lot_and_most_post_little(posts):
    counts = sorted(Counter(post["user"] for post in posts).values())
    assert np.median(counts) <= 2
    assert sum(counts[-len(counts) // 100 :]) > 0.1 * len(posts)


def test_the_vocabulary_keeps_growing(posts):
    first, second = set(words(posts[:10_000])), set(words(posts[10_000:]))
    assert len(second - first) > 0.4 * len(first)


def test_posts_pile_up_on_exact_points_and_most_of_all_on_one(posts):
    piles = sorted(Counter((post["lat"], post["lon"]) for post in posts).values())
    assert sum(pile for pile in piles if pile > 1) > 0.3 * len(posts)
    assert piles[-1] > 3 * piles[-2]


def test_one_text_comes_from_several_accounts_on_one_spot(background):
    accounts = {(p["lat"], p["lon"], p["text"], p["user"]) for p in background if "place" not in p}
    assert sum(count > 1 for count in Counter(key[:3] for key in accounts).values()) > 10


def test_every_rank_has_a_word_of_its_own():
    ranks = np.concatenate([np.arange(3 * len(SYLLABLES) ** 2), 2**50 - np.arange(1000)])
    assert len(set(spell(ranks))) == len(ranks)


@given(st.integers(0, 2**32))
def test_scrambling_is_one_to_one(key):
    assert sorted(scramble(np.arange(1024), key, 10)) == list(range(1024))


def test_photos_change_nothing_else_and_each_link_names_a_file(tmp_path):
    plain = City(posts=300, events=3)
    write_city(replace(plain, photos=0.2), tmp_path)
    posts = [json.loads(line) for line in (tmp_path / POSTS_FILE).read_bytes().splitlines()]
    links = [link for post in posts for link in post.pop("images", [])]
    assert posts == list(simulate(plain).posts())
    assert 40 < len(links) < 80
    assert set(links) == {file.name for file, _ in PhotoFolder(tmp_path / PHOTO_FOLDER)}


def test_events_get_the_photos_of_their_own_folder_and_other_posts_those_of_the_rest(tmp_path):
    for number, name in enumerate(["one", "two", "rest"]):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.jpg").write_bytes(View(0, number, 0).jpeg())
        (tmp_path / name / "notes.txt").write_text("no photo")
    city, out = City(posts=1000, events=2, photos=1), tmp_path / "out"
    for _ in range(2):
        simulate_into(city, out, True, [tmp_path / "one", tmp_path / "two"], [tmp_path / "rest"])
    shown = {
        post["id"]: (out / PHOTO_FOLDER / post["images"][0]).read_bytes()
        for post in map(json.loads, (out / POSTS_FILE).read_bytes().splitlines())
    }
    for number, event in enumerate(simulate(city).events):
        assert statistics.mode(map(shown.pop, event["post_ids"])) == View(0, number, 0).jpeg()
    assert set(shown.values()) == {View(0, 2, 0).jpeg()}
    with pytest.raises(InputError, match="holds no JPEG"):
        simulate_into(city, out, True, [out], [])
