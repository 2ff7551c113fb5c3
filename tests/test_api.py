import json
import random
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from quadwatch.api import InputError, RejectedPostsWarning, detect, run

GOOD = {"id": "7", "time": "2015-03-27T09:38:52+01:00", "lat": 52.37, "lon": 4.89, "user": "u1", "text": "hi"}


@pytest.fixture(scope="module")
def results(city_posts):
    return run(city_posts)


def reasons(posts, settings=None):
    return [(each["index"], each["reason"]) for each in run(posts, settings).rejections]


def test_events_are_their_updates_folded(results):
    assert results.events
    assert json.loads(json.dumps(results.events)) == results.events
    assert {update["id"] for update in results.updates} == {event["id"] for event in results.events}
    for event in results.events:
        updates = [update for update in results.updates if update["id"] == event["id"]]
        assert event["post_ids"] == [each for update in updates for each in update["added_post_ids"]]
        assert event["revision"] == updates[-1]["revision"] == max(update["revision"] for update in updates)
        assert event["status"] != "open"
        assert "updated_at" not in event


def test_order_and_batch_length_change_nothing(city_posts, results):
    shuffled = random.Random(0).sample(city_posts, len(city_posts))
    assert run(iter(shuffled), {"job": {"batch_posts": 100}}) == results


def test_a_dataframe_gives_the_same_events(city_posts, results):
    frame = pd.DataFrame(city_posts)
    frame["time"] = pd.to_datetime(frame["time"], utc=True, format="ISO8601").dt.tz_convert("Asia/Tokyo")
    assert detect(frame) == results.events
    assert detect(frame.convert_dtypes().set_index("time")) == results.events


def test_python_and_numpy_values_are_understood():
    post = GOOD | {"id": np.int64(7), "time": datetime.fromisoformat(GOOD["time"]), "lat": np.float32(52.5)}
    assert reasons([post | {"images": np.array(["a"]), "repost": np.False_, "url": np.nan}]) == []


def test_missing_and_naive_values_are_rejected():
    changes = [
        {"lat": np.nan},
        {"time": pd.NaT},
        {"user": pd.NA},
        {"text": float("nan")},
        {"id": np.float64(7)},
    ]
    naive = [{"time": datetime(2015, 3, 27)}, {"time": np.datetime64("2015-03-27T09:00", "ns")}]
    rejections = run([GOOD | change for change in changes + naive] + ["text"]).rejections
    assert [each["reason"] for each in rejections] == [
        *["missing_position", "missing_time", "missing_user", "missing_text", "bad_id"],
        *["impossible_time", "impossible_time", "not_an_object"],
    ]
    assert all("no time zone" in each["detail"] for each in rejections[5:7])


def test_detect_warns_of_rejected_posts():
    later = GOOD | {"time": "2015-03-27T10:00:00+01:00"}
    with pytest.warns(RejectedPostsWarning, match=r"2 of 3 posts .*1 missing_text, 1 repeated_id.* index 0"):
        assert detect([later, GOOD, GOOD | {"text": None}]) == []


def test_no_posts_give_no_events():
    assert detect([]) == detect(pd.DataFrame()) == []


@pytest.mark.parametrize("posts", ["posts.jsonl", GOOD, pd.DataFrame([GOOD]).drop(columns="lon")])
def test_something_other_than_posts_is_refused(posts):
    with pytest.raises(InputError):
        detect(posts)


def test_settings_come_from_a_file_or_a_dict(tmp_path):
    (tmp_path / "settings.yaml").write_text("job:\n  max_text_chars: 1\n")
    assert reasons([GOOD], tmp_path / "settings.yaml") == [(0, "oversized")]
    with pytest.raises(InputError, match=r"job\.max_text_chars"):
        run([GOOD], {"job": {"max_text_chars": 0}})
