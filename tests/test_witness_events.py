import numpy as np
import photo_kit
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from quadwatch.models.event import CitedPost
from quadwatch.models.photos.duplicates import fingerprint
from quadwatch.models.photos.witness.model import Verdict
from quadwatch.models.photos.witness.ranking import Seen, rank_photos
from quadwatch.models.photos.witness.sources import Pick, is_repost, organisations, pick_photos
from quadwatch.models.units import as_moment


def post(minute, user, text="", *images, lat=10.0, repost=False):
    time = as_moment(minute * 60_000).isoformat()
    return CitedPost(f"p{minute}", time, lat, 20.0, user, text, images=images, repost=repost)


def picked(*posts, **options):
    picks = pick_photos(posts, ["#cup" in post.text for post in posts], **options)
    return [(pick.link, pick.off_hashtag) for pick in picks]


def seen(minute, user, vector, score=None, graphic=False, off=False, people=False, picture=None):
    link, vector = f"photo{minute}", np.array(vector) / np.linalg.norm(vector)
    own = fingerprint(photo_kit.picture(minute if picture is None else picture))
    return Seen(Pick(post(minute, user, "", link), link, off), Verdict(graphic, score), vector, own, people)


def ranked(*photos):
    return [(photo.url, photo.verified) for photo in rank_photos(photos)]


@pytest.mark.parametrize(
    "text", ["RT @ann: look", "wow rt@ann", "ＲＴ ＠ann", "すごいRT @ann", "转发//@小明:看", "#Repost @ann"]
)
def test_repost_conventions_are_recognised_in_any_script(text):
    assert is_repost(post(0, "bo", text))


@pytest.mark.parametrize(
    "text", ["street art @ann", "er hört @ann", "Mt @ dawn", "https://@x", "#reposted_by"]
)
def test_lookalikes_are_not_reposts(text):
    assert not is_repost(post(0, "bo", text))


def test_off_hashtag_photos_come_only_from_authors_with_an_original_post_on_it():
    assert picked(
        post(5, "ann", "#cup", "a2"),
        post(1, "ann", "queueing", "a1"),
        post(2, "bo", "lunch", "b1"),
        post(3, "cy", "#cup", "c1", repost=True),
        post(4, "cy", "at home", "c2"),
        post(6, "di", "#cup"),
        post(7, "di", "", "d1"),
    ) == [("a1", True), ("a2", False), ("d1", True)]


def test_a_link_belongs_to_whoever_posted_it_first():
    posts = post(1, "Club", "#cup", "x"), post(2, "ann", "#cup", "x", "y"), post(3, "bo", "#cup", "y")
    assert picked(*posts, known=["@club"]) == [("y", False)]


def test_authors_can_be_asked_for_more_posts():
    posts = post(1, "ann", "#cup", "a"), post(2, "ann", "#cup"), post(3, "bo", "#cup", "b")
    assert picked(*posts, min_posts=2) == [("a", False)]


def test_floods_and_impossible_journeys_are_not_individuals():
    flood = [post(minute, "ticker") for minute in range(30)]
    keen = [post(3 * minute, "fan") for minute in range(40)]
    chat = [post(minute, "friend", "@ann yes") for minute in range(40)]
    desk = [post(minute, "desk", lat=10.0 + minute) for minute in range(3)]
    flier = [post(120 * leg, "flier", lat=10.0 * leg) for leg in range(4)]
    assert organisations(flood + keen + chat + desk + flier) == {"ticker", "desk"}


def test_an_account_that_the_crowd_names_is_not_an_individual_but_one_that_it_answers_is():
    texts = "come on @Club!", "@cy @ann may we use this?", "RT @bo: goal"
    crowd = [post(n, f"fan{n}", text) for n in range(5) for text in texts]
    assert organisations([*crowd, *(post(9, user) for user in ("club", "ann", "bo"))]) == {"club"}


def test_with_no_model_the_photo_most_like_other_authors_leads_and_none_is_verified():
    photos = rank_photos(
        [seen(1, "a", [0, 0, 1]), seen(2, "b", [1, 0, 0]), seen(3, "c", [1, 0, 0]), seen(4, "d", [1, 1, 0])]
    )
    assert [photo.url for photo in photos] == ["photo2", "photo3", "photo4", "photo1"]
    assert photos[0].score == round((1 + (1 + 0.5**0.5) / 3) / 4, 4)
    assert not any(photo.verified for photo in photos)


def test_an_author_cannot_vouch_for_their_own_photos():
    own = [seen(minute, "a", [1, 0]) for minute in range(1, 5)]
    assert ranked(*own, seen(5, "b", [0, 1]), seen(6, "c", [0, 1]))[:2] == [
        ("photo5", False),
        ("photo6", False),
    ]


def test_verified_photos_lead_portraits_trail_and_graphics_and_copies_go():
    assert ranked(
        seen(1, "a", [1, 0], 0.1, people=True),
        seen(2, "b", [1, 0], 0.4),
        seen(3, "c", [0, 1], 0.6),
        seen(4, "d", [0, 1], 0.9),
        seen(5, "e", [1, 0], 0.99, graphic=True),
        seen(6, "f", [0, 1], 0.95, picture=4),
    ) == [("photo4", True), ("photo3", True), ("photo2", False), ("photo1", False)]


def test_an_off_hashtag_photo_must_be_verified_or_resemble_the_event():
    assert ranked(
        seen(1, "a", [1, 0], 0.2),
        seen(2, "a", [1, 1], 0.2, off=True),
        seen(3, "a", [0, 1], 0.2, off=True),
        seen(4, "a", [0, 1], 0.8, off=True),
    ) == [("photo4", True), ("photo1", False), ("photo2", False)]
    assert ranked() == []


@settings(max_examples=5)
@given(st.permutations(range(11)))
def test_the_ranking_is_bounded_and_ignores_the_order_of_arrival(order):
    photos = [seen(n, f"u{n % 4}", [1, n % 3], picture=n % 10) for n in range(11)]
    assert rank_photos([photos[n] for n in order]) == rank_photos(photos)
    assert len(rank_photos(photos)) == 8
