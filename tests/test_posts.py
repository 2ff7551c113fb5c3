import json
import math

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.formats.lines import MAX_LINE_BYTES
from quadwatch.formats.posts import MAX_IMAGES, MAX_PLACE_CHARS, parse_line, parse_post, peek_time_ms
from quadwatch.models.post import Post

GOOD = {"id": "7", "time": "2015-03-27T09:38:52+01:00", "lat": 52.37, "lon": 4.89, "user": "u1", "text": "hi"}
OPTIONAL = ["images", "url", "place", "accuracy_m", "repost"]
MAX_TEXT_CHARS = 100

TEXTS = st.text(st.characters(), max_size=20)  # lone surrogates too
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


def parsed(**changes):
    return parse_line(json.dumps(GOOD | changes).encode(), "here", MAX_TEXT_CHARS)


def test_every_field_is_read():
    post = parsed(images=["a", "b"], url="c", place="Dam", accuracy_m=30, repost=True, other={"x": 1})
    assert post == Post(
        "7", 1_427_445_532_000, 52.37, 4.89, "u1", "hi", "here", ("a", "b"), "c", "Dam", 30, True
    )


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"id": None}, "missing_id"),
        ({"id": ""}, "missing_id"),
        ({"id": 5.7e17}, "bad_id"),
        ({"id": True}, "bad_id"),
        ({"id": "x" * 257}, "oversized"),
        ({"user": None}, "missing_user"),
        ({"user": 12.0}, "bad_user"),
        ({"user": {"name": "x"}}, "bad_user"),
        ({"time": None}, "missing_time"),
        ({"time": 1427445532}, "impossible_time"),
        ({"time": "2015-02-30T00:00:00Z"}, "impossible_time"),
        ({"lat": None}, "missing_position"),
        ({"lat": math.nan}, "impossible_position"),
        ({"lon": math.inf}, "impossible_position"),
        ({"lat": 90.001}, "impossible_position"),
        ({"lon": -180.001}, "impossible_position"),
        ({"lon": 10**400}, "impossible_position"),
        ({"lat": True}, "impossible_position"),
        ({"lat": "52,37"}, "impossible_position"),
        ({"lat": 0, "lon": -0.0}, "impossible_position"),
        ({"text": None}, "missing_text"),
        ({"text": ["hi"]}, "bad_text"),
        ({"text": "x" * 101}, "oversized"),
    ],
)
def test_a_bad_field_has_its_reason(changes, reason):
    rejection = parsed(**changes)
    assert (rejection.reason, rejection.origin) == (reason, "here")
    assert rejection.id == (None if "id" in changes else "7")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"id": "7", "ti', "broken_json"),
        (b'{"id": "7"} {"id": "8"}', "broken_json"),
        (b"[1, 2]", "not_an_object"),
        (b"null", "not_an_object"),
        (b'{"text": "caf\xe9"}', "invalid_utf8"),
        (b'{"a":' * 100_000, "too_deep"),
        (json.dumps(GOOD).encode().ljust(MAX_LINE_BYTES + 1), "oversized"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_line_has_its_reason(line, reason):
    rejection = parse_line(line, "here", MAX_TEXT_CHARS)
    assert (rejection.id, rejection.reason) == (None, reason)
    assert peek_time_ms(line) is None


@pytest.mark.parametrize("field", ["time", "lat", "lon"])
def test_a_rejection_shows_a_bad_figure_but_only_the_shape_of_words(field):
    assert "'2015-13-01T10:00Z'" in parsed(**{field: "2015-13-01T10:00Z"}).detail
    assert "'@xx: xx xx!'" in parsed(**{field: "@jo: 着火 12!"}).detail


@pytest.mark.parametrize(
    "line", ['"SECRET"', '{"user": "SECRET", "text": "SECRET"}', '{"text": "SECRET', {"user": 7357.0}]
)
def test_a_rejection_holds_no_author_and_no_text(line):
    line = line if isinstance(line, str) else json.dumps(GOOD | line)
    rejection = parse_line(line.encode(), "here", MAX_TEXT_CHARS)
    assert rejection.reason and "SECRET" not in repr(rejection) and "7357" not in repr(rejection)


def test_an_oversized_text_is_told_the_limit():
    assert "job.max_text_chars is 100" in parsed(text="x" * 101).detail


def test_integer_ids_keep_every_digit():
    post = parsed(id=2**70 + 1, user=581_234_567_890_123_457)
    assert (post.id, post.user) == (str(2**70 + 1), "581234567890123457")


@pytest.mark.parametrize(("lat", "lon"), [(0, 4.5), (90, 180), (-90, -180), ("52.37", "4.89")])
def test_positions_at_the_edges_are_possible(lat, lon):
    post = parsed(lat=lat, lon=lon)
    assert (post.lat, post.lon) == (float(lat), float(lon))


def test_an_empty_caption_and_half_an_emoji_are_kept():
    assert parsed(text="").text == ""
    assert parsed(text="fire \ud83d").text == "fire \ufffd"


def test_optional_fields_are_bounded():
    post = parsed(
        images=["x" * 3000, 5, *map(str, range(50))], url="火" * 1000, place="p" * 999, accuracy_m=-1
    )
    assert post.images == tuple(map(str, range(MAX_IMAGES)))
    assert (post.url, len(post.place), post.accuracy_m) == (None, MAX_PLACE_CHARS, None)


@given(st.dictionaries(st.sampled_from(OPTIONAL), JSON_VALUES))
def test_no_optional_field_loses_the_post(changes):
    post = parsed(**changes)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(post), type=Post) == post


@given(st.dictionaries(st.sampled_from([*GOOD, *OPTIONAL]), JSON_VALUES, max_size=2))
def test_a_line_and_a_dict_fare_alike(changes):
    from_line = parsed(**changes)
    from_dict = parse_post(json.loads(json.dumps(GOOD | changes)), "here", MAX_TEXT_CHARS)
    assert (
        msgspec.to_builtins(from_line) == msgspec.to_builtins(from_dict)
        or from_line.reason == from_dict.reason
    )
    msgspec.json.encode(from_line)


@given(st.integers(0, 110), st.integers(0, 5), st.binary(max_size=5))
def test_a_damaged_line_never_raises_and_never_has_two_times(start, length, damage):
    line = json.dumps(GOOD).encode()
    line = line[:start] + damage + line[start + length :]
    post = parse_line(line, "here", MAX_TEXT_CHARS)
    msgspec.json.encode(post)
    if isinstance(post, Post):
        assert peek_time_ms(line) in (None, post.time_ms)
