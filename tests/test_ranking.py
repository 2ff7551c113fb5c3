"""The ensemble's rules, one at a time. test_ranking_fit.py runs the real models together."""

import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.models.errors import InputError
from quadwatch.models.parse import Terms
from quadwatch.models.settings import Settings
from quadwatch.models.topics import artm, fit
from quadwatch.models.topics.distil import RIDGE_PENALTY, choose_threshold, ridge
from quadwatch.models.topics.members import EVENT, NOISE, UNLABELLED, label_topics, majority, zero_shot
from quadwatch.models.topics.ranking import load_ranker
from quadwatch.models.topics.student import exact_product, read_grams
from scipy.sparse import csr_matrix
from sklearn.linear_model import Ridge
from streams import everyday, parsed, post


def batch_of(*texts):
    return Terms(Settings())(parsed(post(f"p{i}", i, text) for i, text in enumerate(texts))).messages[0][1]


def test_two_votes_of_three_decide():
    votes = np.array([[0, 1, 0, 0, 1, 1, 0, 1], [0, 0, 1, 0, 1, 0, 1, 1], [0, 0, 0, 1, 0, 1, 1, 1]], bool)
    assert majority(votes).tolist() == [False] * 4 + [True] * 4


def test_a_topic_takes_the_label_of_most_of_its_labelled_posts_and_is_an_event_without_any():
    topics = [[NOISE, NOISE, EVENT], [NOISE, EVENT, EVENT], [NOISE, UNLABELLED, UNLABELLED]]
    topics += [[NOISE, EVENT, UNLABELLED], [UNLABELLED] * 3]
    is_event, unlabelled = label_topics(np.arange(5).repeat(3), np.ravel(topics), 6)
    assert (is_event.tolist(), unlabelled) == ([False, True, False, True, True, True], 2)


def test_zero_shot_takes_the_nearest_category_and_what_is_near_none_is_noise():
    similarities = np.array([[0.6, 0.5], [0.6, 0.7], [0.2, 0.1]])
    assert zero_shot(similarities, np.array([True, False])).tolist() == [True, False, False]


def test_labels_that_name_noise_are_noise_and_all_others_are_events():
    labelled = [(None, label) for label in ("no_event", "food", "fire", "wedding", "parade")]
    assert fit.read_labels(labelled, Settings().categories).tolist() == [NOISE, NOISE, EVENT, EVENT, EVENT]


def test_a_post_has_its_words_its_month_and_its_sector_as_tokens():
    later = [post("month", 1440 * 31, "fire"), post("year", 1440 * 365, "fire")]
    posts = [post("base", 0, "fire @ann"), post("far", 1, "fire", north_km=20), *later]
    base, *others = artm.documents(Terms(Settings())(parsed(posts)).messages[0][1]).tokens.reshape(4, 3)
    assert (others == base).tolist() == [[True, True, False], [True, False, True], [True, True, True]]


def test_inference_is_artms_em_step(monkeypatch):
    monkeypatch.setattr(artm, "DOCUMENT_PASSES", 2)
    word, month, unknown = 4, 9, 12  # the lowest two bits are the modality
    model = artm.TopicModel(np.array([word, month], np.uint64), np.array([[0.3, 0.1], [0.2, 0.2]], "f4"))
    docs = artm.Documents(2, np.array([0, 0, 0, 1]), np.array([word, unknown, month, unknown], np.uint64))
    # First pass: (3/4 + 1/8) / (5/4) = 0.7. Second: (0.21 / 0.24 + 0.7 / 4) / (5/4) = 0.84.
    shares = artm.infer(model, docs)
    assert shares == pytest.approx(np.array([[0.84, 0.16], [0.5, 0.5]]))
    assert artm.vote(np.array([True, False]), shares).tolist() == [True, False]


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="BigARTM has no wheel for it")
def test_inference_agrees_with_bigartm_which_repeats_itself(city_posts):
    posts = [*parsed(city_posts[:600]), *parsed([post("lost", 1440 * 150, "", (-60, -100))])]
    docs = artm.documents(Terms(Settings())(posts).messages[0][1])
    labels = np.arange(500) % 3 - 1
    (model, shares), (again, _) = (artm.fit_artm(docs, labels, seed=1) for _ in range(2))
    assert artm.infer(model, docs) == pytest.approx(shares, abs=1e-4)
    assert np.array_equal(model.phi, again.phi)


def test_ridge_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(50, 8)), np.column_stack([rng.normal(size=(50, 2)), np.zeros(50)])
    expected = Ridge(RIDGE_PENALTY, fit_intercept=False).fit(inputs, targets).coef_.T
    assert ridge(csr_matrix(inputs), targets, steps=12) == pytest.approx(expected)


def test_the_threshold_gives_up_some_noise_to_keep_a_rare_class():
    # Above 0.5, 3 of 100 posts are wrong. Above 2.5 only 2 are, but they are half of the events.
    log_odds = np.repeat([0, 1, 2, 3.0], [93, 2, 3, 2])
    assert choose_threshold(log_odds, np.isin(log_odds, [1, 3])) == 0.5


def test_a_dense_product_is_exact():
    left, right = np.random.default_rng(0).normal(scale=20, size=(2, 80))
    total = sum(
        Fraction(round(a * 2**14) * round(b * 2**14), 2**28) for a, b in zip(left, right, strict=True)
    )
    assert exact_product(left, right) == total


def test_grams_are_counted_once_and_stay_within_a_post():
    # " abab ": the term; " ", a, b; " ab", aba, bab, "ab "; " abab", "abab ". The others are blank.
    assert read_grams(batch_of("ABab https://example.org", "", "#")).getnnz(axis=1).tolist() == [10, 1, 1]


def test_with_no_model_only_plain_noise_is_noise():
    ranker = load_ranker(Settings())
    is_event, shares = ranker(batch_of("un gran incendio", "dinner and coffee", "Kelderstraat"))
    assert is_event.tolist() == [True, False, True]
    assert [ranker.topics[column] for column in shares[:2].argmax(axis=1)] == ["fire", "food"]


@given(st.lists(st.text(max_size=30), min_size=1, max_size=5))
def test_shares_sum_to_one(texts):
    shares = load_ranker(Settings())(batch_of(*texts)).shares
    assert shares.dtype == np.float32
    assert shares.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("posts", "labels", "message"),
    [
        ([], [], "200 different texts to fit on, and there are 0"),
        ([post(f"p{i}", i, f"same @u{i}") for i in range(500)], [], "and there are 1"),
        (everyday(300), ["fire", "sport"], "no post is labelled no_event"),
    ],
)
def test_what_cannot_be_fitted_is_refused_before_any_model_is_loaded(posts, labels, message):
    posts = parsed(posts)
    with pytest.raises(InputError, match=message):
        fit.fit_topics(posts, list(zip(posts, labels, strict=False)), Settings(), pytest.fail)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(fit, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install 'quadwatch\[topics\]'"):
        fit.fit_topics([], [], Settings(), pytest.fail)
