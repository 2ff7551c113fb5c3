"""The layouts of known tools, and mappings for others. Every row is made up."""

import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from quadwatch.formats.posts import encode_post, parse_line
from quadwatch.models.errors import InputError
from quadwatch.models.post import Post
from reading import NOON_MS, json_lines, read, reasons, table

PHOTO, LINK = "https://example.org/a.jpg", "https://twitter.com/anna/status/9"
EXPECTED = Post("9", NOON_MS, 52.37, 4.89, "anna", "fire & smoke", "", (PHOTO,), LINK, "Dam")
SQUARE = [[[4.889, 52.369], [4.889, 52.371], [4.891, 52.371], [4.891, 52.369]]]
V1 = {
    "id": 9.0,
    "id_str": "9",
    "created_at": "Fri Mar 27 12:00:00 +0000 2015",
    "user": {"id": 1, "screen_name": "anna"},
    "text": "fire…",
    "extended_tweet": {"full_text": "fire &amp; smoke", "entities": {"media": [{"media_url_https": PHOTO}]}},
    "geo": {"type": "Point", "coordinates": [52.37, 4.89]},
    "coordinates": {"type": "Point", "coordinates": [4.89, 52.37]},
    "place": {"place_type": "poi", "full_name": "Dam", "bounding_box": {"coordinates": SQUARE}},
}
V2 = {
    "id": "9",
    "author_id": "1",
    "created_at": "2015-03-27T12:00:00.000Z",
    "text": "fire &amp; smoke",
    "geo": {"place_id": "d", "coordinates": {"type": "Point", "coordinates": [4.89, 52.37]}},
    "attachments": {"media_keys": ["m"]},
}
DAM = {"id": "d", "full_name": "Dam", "place_type": "poi", "geo": {"bbox": [4.889, 52.369, 4.891, 52.371]}}
INCLUDES = {
    "users": [{"id": "1", "username": "anna"}],
    "places": [DAM],
    "media": [{"media_key": "m", "url": PHOTO}],
}
PAGE = {"data": [V2], "includes": INCLUDES}
FLAT = V2 | {
    "author": {"username": "anna"},
    "geo": V2["geo"] | DAM,
    "attachments": {"media": [{"url": PHOTO}]},
}
SNSCRAPE = {
    "id": 9,
    "date": "2015-03-27T12:00:00+00:00",
    "rawContent": "fire &amp; smoke",
    "renderedContent": "",
    "url": LINK,
    "user": {"username": "anna"},
    "sourceLabel": "Instagram",
    "media": [{"fullUrl": PHOTO}, {"thumbnailUrl": "of a video"}],
    "coordinates": {"longitude": 4.89, "latitude": 52.37},
    "place": {"fullName": "Dam", "type": "city"},
}
FEATURE = {
    "type": "Feature",
    "id": 9,
    "geometry": {"type": "MultiPolygon", "coordinates": [SQUARE]},
    "properties": {"created_at": 1427457600, "screen_name": "anna", "text": "hi"},
}
INSTAGRAM = {
    "node": {
        "shortcode": "Bx9",
        "taken_at_timestamp": 1427457600,
        "owner": {"id": "1", "username": "anna"},
        "edge_media_to_caption": {"edges": [{"node": {"text": "fire"}}]},
        "location": {"name": "Dam", "lat": 52.37, "lng": 4.89},
        "display_url": PHOTO,
    }
}
WEIBO = {
    "idstr": "3825000000000001",
    "created_at": "Fri Mar 27 20:00:00 +0800 2015",
    "user": {"idstr": "1", "screen_name": "小明"},
    "text": "#停电#",
    "geo": {"type": "Point", "coordinates": [39.916404, 116.410244]},
    "pic_urls": [{"thumbnail_pic": PHOTO}],
}


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def documented(example):
    page = (Path(__file__).parents[1] / "docs/inputs.md").read_text(encoding="utf-8")
    return yaml.safe_load(re.search(rf"```yaml\n# {example}(.*?)```", page, re.DOTALL)[0][8:-3])["input"]


@pytest.mark.parametrize(
    "value",
    [V1, V1 | {"coordinates": None}, {"statuses": [V1]}, PAGE, [PAGE], PAGE | {"data": V2}, FLAT, SNSCRAPE],
    ids=["v1", "v1 geo", "v1 search", "v2 page", "v2 pages", "v2 stream", "v2 flat", "snscrape"],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_each_layout_gives_the_exact_point_and_every_field(value, indent):
    assert read(json.dumps(value, indent=indent)) == ([EXPECTED], [])


@pytest.mark.parametrize(
    "value",
    [V1 | {"geo": None, "coordinates": None}, PAGE | {"data": [V2 | {"geo": {"place_id": "d"}}]}, FEATURE],
)
def test_a_venue_gives_its_centre_and_an_accuracy(value):
    [post], _ = read(json.dumps(value))
    assert (post.id, post.lat, post.lon, post.accuracy_m) == ("9", 52.37, 4.89, 130)  # 111 m by 68 m


def test_a_city_no_location_and_a_notice_are_each_counted():
    nowhere = V1 | {"geo": None, "coordinates": None}
    lines = [nowhere | {"place": V1["place"] | {"place_type": "city"}}, nowhere | {"place": None}]
    page = PAGE | {"data": [V2, V2 | {"geo": None}]}
    _, rejections = read(json_lines([*lines, {"limit": {"track": 5}}, page]))
    assert reasons(rejections) == ["vague_position", "missing_position", "not_a_post", "missing_position"]
    assert (rejections[-1]["line"], rejections[-1]["item"]) == (4, 2)


def test_a_tweet_that_pandas_flattened_keeps_its_screen_name_and_point():
    row = {
        "id_str": "9",
        "created_at": V1["created_at"],
        "text": "",
        "coordinates": "",
        "user.name": "Anna B",
    }
    [post], _ = read(table([row | {"user.screen_name": "anna", "coordinates.coordinates": [4.89, 52.37]}]))
    assert post == Post("9", NOON_MS, 52.37, 4.89, "anna", "")


def test_retweets_are_reposts():
    lines = [V1 | {"retweeted_status": V1}, FLAT | {"referenced_tweets": [{"type": "retweeted"}]}, FLAT]
    assert [post.repost for post in read(json_lines(lines))[0]] == [True, True, False]


def test_what_may_be_a_corner_of_a_city_is_no_position():
    tweet = SNSCRAPE | {"sourceLabel": "Twitter for Android"}
    text = json_lines([tweet, tweet | {"place": {"type": "poi"}}, tweet | {"place": None}])
    posts, rejections = read(text)
    assert ([post.accuracy_m for post in posts], reasons(rejections)) == ([250, None], ["vague_position"])
    assert read(text, trust_coordinates=True)[0][0] == EXPECTED


def test_flickr_gives_the_time_taken_and_no_position_from_a_coarse_map():
    photo = {"id": "9", "title": "Dam", "longitude": "4.89", "latitude": "52.37", "accuracy": "16"}
    photo |= {"datetaken": "2015-03-27 13:00:00", "dateupload": 1, "url_s": PHOTO, "ownername": "anna"}
    photos = [photo, photo | {"accuracy": 11}, photo | {"accuracy": 0, "latitude": 0, "longitude": 0}]
    for text in (table(photos), json.dumps({"photos": {"page": 1, "photo": photos}})):
        posts, rejections = read(text, timezone="Europe/Amsterdam")
        assert posts == [Post("9", NOON_MS, 52.37, 4.89, "anna", "Dam", "", (PHOTO,))]
        assert reasons(rejections) == ["vague_position", "missing_position"]


def test_the_documented_mapping_reads_instagram():
    bare = {"node": INSTAGRAM["node"] | {"edge_media_to_caption": {"edges": []}}}
    nowhere = {"node": INSTAGRAM["node"] | {"location": None}}
    posts, rejections = read(json_lines([INSTAGRAM, bare, nowhere]), **documented("Instagram"))
    assert posts[0] == Post("Bx9", NOON_MS, 52.37, 4.89, "anna", "fire", "", (PHOTO,), None, "Dam")
    assert (posts[1].text, reasons(rejections)) == ("", ["missing_position"])


def test_the_documented_mapping_reads_weibo():
    [post], _ = read(json.dumps({"statuses": [WEIBO], "total_number": 1}), **documented("Weibo"))
    assert (post.id, post.time_ms, post.user, post.text) == (WEIBO["idstr"], NOON_MS, "小明", "#停电#")
    assert (post.lat, post.lon, post.images) == (pytest.approx(39.915), pytest.approx(116.404), (PHOTO,))


def test_a_mapping_names_columns_and_lists_and_a_misspelt_one_is_refused():
    rows = [{"wann": NOON_MS, "Breite": 52.37, "lon": 4.89, "user": "anna", "text": "no", "Inhalt": "yes"}]
    fields = {"time": "wann", "lat": "breite", "text": "Inhalt"}
    for text, more in [(table(rows), {}), (json.dumps({"a": {"b": rows}}), {"records": "a.b"})]:
        [post], _ = read(text, fields=fields, **more)
        assert (post.time_ms, post.lat, post.text) == (NOON_MS, 52.37, "yes")
        with pytest.raises(InputError, match="'Inhlat'"):
            read(text, fields=fields | {"text": "Inhlat"}, **more)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("coordinates") | st.text(), inner),
    max_leaves=5,
)


def spoilt(value, draw):
    """With one part, at any depth, replaced."""
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 5))):
        return draw(JSON_VALUES)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = spoilt(value[key], draw)
    return copy


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.sampled_from([V1, PAGE, FLAT, SNSCRAPE, FEATURE, INSTAGRAM["node"]]), st.data())
def test_any_value_anywhere_gives_valid_posts_rejections_or_a_message(value, data):
    posts = []
    with suppress(InputError):
        posts, rejections = read(json_lines([V1, spoilt(value, data.draw)]))
        assert posts[0] == EXPECTED
        json.dumps(rejections, ensure_ascii=False).encode()
    assert [parse_line(encode_post(post), "", 10_000) for post in posts] == posts
