"""Photo updates and their fold, albums, the choice of photos, the review and the gate, with no Flink."""

import asyncio
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from photo_kit import encoded, picture
from quadwatch import api
from quadwatch.formats.events import EventFold, fold_updates
from quadwatch.models.candidates import Candidates, Finding
from quadwatch.models.errors import InputError
from quadwatch.models.event import Check, CitedPost, Photo, PhotoResult, Update
from quadwatch.models.parse import Terms
from quadwatch.models.photos.album import SAMPLE_POSTS, concerning_photos, file_update
from quadwatch.models.photos.collect import choose
from quadwatch.models.photos.darkroom import Darkroom
from quadwatch.models.photos.duplicates import fingerprint
from quadwatch.models.photos.examiner import thumbnail
from quadwatch.models.photos.facts import PhotoFacts
from quadwatch.models.photos.gate import Gate
from quadwatch.models.photos.review import review_run
from quadwatch.models.photos.settings import PhotoSettings
from quadwatch.models.post import Post
from quadwatch.models.settings import Settings

NOON = datetime(2025, 6, 13, 12, tzinfo=UTC)
FIXED = {
    **dict.fromkeys(["title", "category", "timezone", "cell", "place"], "x"),
    **dict.fromkeys(["start", "end", "detected_at"], NOON.isoformat()),
    **dict.fromkeys(["lat", "lon", "radius_m", "posts", "authors"], 1),
    **{name: [] for name in ("keywords", "samples", "witnesses")},
    "scale": "high",
}


def post(number, *images, text="#fire", user=None, **fields):
    time = (NOON + timedelta(minutes=3 * number)).isoformat()
    return CitedPost(f"p{number}", time, 1, 1, user or f"u{number}", text, images=images, **fields)


def update(revision, *posts, **fields):
    usual = {"id": "e", "status": "open", "merged_into": None, "confidence": 0.6, "evidence": {}}
    return Update(
        revision=revision,
        updated_at=(NOON + timedelta(hours=revision)).isoformat(),
        added_post_ids=[each.id for each in posts],
        added_posts=list(posts),
        **FIXED | usual | fields,
    )


def photo_update(text, number, log_odds):
    check, photo = Check("pass", {"photos": number}), Photo(f"{number}.jpg", "p1", text.start, 0.5, False)
    return text.with_photos(PhotoResult(number, log_odds, ["c"]), {"c": check}, [photo])


LIFE = [update(1, post(1)), update(2, post(2), confidence=0.7), update(3, status="closed", confidence=0.8)]
LIFE += [photo_update(LIFE[0], 1, 3.0), photo_update(LIFE[1], 2, np.log(1 / 4).item())]


@given(st.lists(st.sampled_from(LIFE), max_size=5).flatmap(lambda again: st.permutations(LIFE + again)))
def test_the_latest_text_and_the_latest_photos_make_the_event_in_any_order(updates):
    fold = EventFold()
    assert sum(map(fold.add, updates)) <= len(LIFE)
    [event] = fold.events()
    assert (event["revision"], event["status"], event["post_ids"]) == (3, "closed", ["p1", "p2"])
    assert (event["confidence"], event["witnesses"][0]["url"]) == (0.5, "2.jpg")  # odds of 4, by a quarter
    assert event["evidence"]["c"]["figures"] == {"photos": 2}


def test_an_event_that_turns_private_loses_its_photos():
    [event] = fold_updates([LIFE[0], update(2, private=True), LIFE[3]])
    assert (event["witnesses"], event["evidence"], event["confidence"]) == ([], {}, 0.6)


def test_only_a_photo_update_has_the_field_photos_and_it_adds_no_post():
    text, photos = (msgspec.json.decode(msgspec.json.encode(each)) for each in (LIFE[0], LIFE[3]))
    assert set(photos) - set(text) == {"photos"}
    assert (photos["updated_at"], photos["added_post_ids"]) == (text["updated_at"], [])


def requests_of(updates, live=True, shelf=None, **settings):
    shelf = {} if shelf is None else shelf
    return [r for each in updates for r in file_update(shelf, each, PhotoSettings(**settings), live)]


def test_a_big_event_is_scored_a_bounded_number_of_times_and_its_album_stays_small():
    updates = [update(n, post(n, f"{n}.jpg"), post(-n)) for n in range(1, 251)] + [
        update(251, status="closed")
    ]
    shelf = {}
    revisions = [each.update.revision for each in requests_of(updates, shelf=shelf, max_scorings=7)]
    assert revisions == [1, 2, 3, 5, 8, 12, 251]
    assert len(shelf["e"].posts) == 2 * SAMPLE_POSTS
    [once] = requests_of(updates, live=False)
    assert (once.update.revision, once.posts) == (251, shelf["e"].posts)


MERGE = [
    update(1, post(1, "a.jpg"), id="lost"),
    update(2, post(2), id="lost", status="merged", merged_into="e"),
    update(1, post(3)),
    update(2, post(4, "b.jpg"), status="closed"),
]


@given(st.permutations(MERGE))
def test_a_merged_event_hands_over_its_photos_in_any_order(updates):
    last = [each for each in requests_of(updates) if each.update.id == "e"][-1]
    assert {each.id for each in last.posts} == {"p1", "p2", "p3", "p4"}


def test_events_with_no_photos_and_private_ones_are_left_alone():
    others = [update(1, post(5), id="plain"), update(1, post(6, "c.jpg"), id="party", private=True)]
    assert requests_of(others) == []
    assert concerning_photos([*others, *MERGE[:3]]) == MERGE[:3]


def chosen(posts, min_tagged, **settings):
    picks = choose(posts, Settings(photos=PhotoSettings(**settings)), min_tagged)
    return {pick.link: pick.off_hashtag for pick in picks}


def test_photos_need_a_top_tag_or_a_tagged_author_unless_too_few_have_one():
    posts = [
        post(1, "a"),
        post(2, "b"),
        post(3, "aside", text="look", user="u1"),
        post(4, "stranger", text="#lunch"),
        post(5, "repost", repost=True),
    ]
    assert chosen(posts, 2) == {"a": False, "b": False, "aside": True}
    assert chosen(posts, 3) == dict.fromkeys(["a", "b", "aside", "stranger"], False)


def test_one_author_cannot_fill_the_limit():
    posts = [post(1, *"abcdefgh"), post(2, "x"), post(3, "y")]
    assert list(chosen(posts, 0, per_event=4)) == ["a", "b", "x", "y"]


class Colours:
    """Stands in for the networks: photos are alike if the same one of red, green and blue is strongest."""

    def __init__(self):
        self.batches = []

    def examine(self, pictures):
        self.batches.append(len(pictures))
        vectors = [np.eye(3, 384, dtype="<f4")[each.mean((0, 1)).argmax()] for each in pictures]
        return [
            PhotoFacts(fingerprint(each), vector.tobytes(), 0, 0, thumbnail(each, 64))
            for each, vector in zip(pictures, vectors, strict=True)
        ]


@pytest.fixture
def colours(monkeypatch):
    monkeypatch.setattr(Darkroom, "_examiner", Colours())
    return Darkroom._examiner


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate(["r1", "r2", "r3", "g1", "b1"]):
        tint = np.where(np.arange(3) == "rgb".index(name[0]), 1, 0.7)
        (tmp_path / name).write_bytes(encoded((picture(number) * tint).astype(np.uint8)))
    (tmp_path / "copy").write_bytes(encoded((picture(0) * [1, 0.7, 0.7]).astype(np.uint8), quality=40))
    (tmp_path / "junk").write_bytes(b"<html>")
    return str(tmp_path)


def closed(name, links, user=None):
    posts = [post(number, link, user=user) for number, link in enumerate(links.split())]
    return update(1, *posts, id=name, status="closed")


def test_photos_raise_or_lower_the_confidence_and_abstaining_costs_nothing(colours, folder):
    updates = [
        closed("alike", "r1 r2 r3 junk"),
        closed("unrelated", "r1 g1 b1"),
        closed("reposted", "r1 r2 copy"),
        closed("alone", "r1 r2 r3", user="one"),
        closed("dead", "junk gone"),
    ]
    output = review_run(updates, Settings(photos=PhotoSettings(folder=folder)))
    found = {
        name: (each.evidence["photo_coherence"].verdict, np.sign(each.confidence - 0.6))
        for name, each in output.messages
    }
    assert found == {
        "alike": ("pass", 1),
        "unrelated": ("fail", -1),
        "reposted": ("abstain", 0),
        "alone": ("pass", 0),
    }
    reposted = dict(output.messages)["reposted"]
    assert {(photo.url, photo.verified) for photo in reposted.witnesses} == {("r1", False), ("r2", False)}
    assert Counter(unusable_not_a_photo=2, unusable_dead_link=1, usable=12) <= output.counts
    assert colours.batches == [6], "all events at once, and each photo once"


def test_a_photo_is_examined_once_however_often_it_is_scored_even_inside_an_event_loop(colours, folder):
    async def in_a_notebook():
        settings = Settings(photos=PhotoSettings(folder=folder, batch_events=1))
        return review_run([closed("a", "r1 r2"), closed("b", "r1 r2 r3")], settings)

    assert len(asyncio.run(in_a_notebook()).messages) == 2
    assert colours.batches == [2, 1]


def test_a_papers_method_keeps_its_confidence_and_the_check_of_its_gate(colours, folder):
    gated = msgspec.structs.replace(closed("b", "r1 g1 b1"), evidence={"photo_coherence": Check("pass", {})})
    settings = Settings(method="power-law", photos=PhotoSettings(folder=folder))
    reviewed = [each for _, each in review_run([closed("a", "r1 g1 b1"), gated], settings).messages]
    assert [(each.confidence, each.evidence["photo_coherence"].verdict) for each in reviewed] == [
        (0.6, "fail"),
        (0.6, "pass"),
    ]


@pytest.mark.parametrize(("max_ratio", "verdicts"), [(1000, ["pass", "abstain"]), (0.001, ["abstain"])])
def test_the_gate_drops_a_finding_at_the_ratio_and_lets_one_with_untagged_photos_by(
    colours, folder, max_ratio, verdicts
):
    coherence = {"autoencoder": {"max_ratio": max_ratio, "steps": 2, "splits": 1, "channels": [2, 2, 2]}}
    gate = Gate(msgspec.convert({"photos": {"folder": folder, "coherence": coherence}}, Settings))
    posts = [
        Post(str(n), n, 1.0, 1.0, f"u{n}", "#fire" if n < 3 else "smoke", images=(f"r{n % 3 + 1}",))
        for n in range(6)
    ]
    [(_, batch)] = Terms(Settings())(posts).messages
    findings = [Finding(60_000, group, 0.7, {}) for group in ([0, 1, 2], [3, 4, 5])]
    output = gate.process(gate.start("north"), [Candidates.found(batch, findings)], 60_000)
    [(key, sent)] = output.messages
    assert [finding.evidence["photo_coherence"].verdict for finding in sent.findings] == verdicts
    assert (key, sent.findings[-1].posts, output.finished) == ("north", [3, 4, 5], True)


def test_settings_that_cannot_work_are_refused(tmp_path):
    with pytest.raises(InputError, match="needs photos"):
        api.run([], {"method": "power-law-images", "photos": {"enabled": False}})
    with pytest.raises(InputError, match="is not a folder"):
        api.run([], {"photos": {"folder": str(tmp_path / "missing")}})


def test_without_a_usable_photo_a_run_loads_no_torch_and_its_events_are_those_of_the_text():
    code = """
import sys
from quadwatch import api
from quadwatch.models.simulation import City, simulate

posts = list(simulate(City(posts=2000, hours=6, events=4, photos=0.5)).posts())
off = api.run(posts, {"photos": {"enabled": False}})
assert off.events and "photos" not in off.summary["stages"] and "aiohttp" not in sys.modules
refused = api.run(posts)
assert refused.updates == off.updates
assert list(refused.summary["stages"]["photos"]) == ["unusable_outside_folder"]
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
