"""The real BERTopic, BigARTM and SBERT, on a small simulated city."""

import sys

import numpy as np
import pytest
from msgspec.structs import replace
from quadwatch.models.batch import Batch
from quadwatch.models.codec import pack
from quadwatch.models.errors import InputError
from quadwatch.models.fitted import write_parts
from quadwatch.models.parse import Terms
from quadwatch.models.settings import Settings
from quadwatch.models.topics import ranking, sentences
from quadwatch.models.topics.fit import TooFewPostsError, fit_topics
from quadwatch.models.topics.ranking import TOPICS_PART, EnsembleRanker, load_ranker
from quadwatch.models.topics.settings import CategorySettings
from streams import FIRE, group, parsed

CHAT = ["so tired, going to bed", "love you, miss you", "pizza and beer for dinner", "haha that is funny"]

pytestmark = pytest.mark.skipif(sys.version_info >= (3, 12), reason="BigARTM has no wheel for it")


@pytest.fixture(scope="module", autouse=True)
def each_text_is_read_once():
    encode, known = sentences.encode_sentences, {}

    def remembering(texts):
        if new := sorted(set(texts) - set(known)):
            known.update(zip(new, encode(new), strict=True))
        return np.array([known[text] for text in texts])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sentences, "encode_sentences", remembering)
        yield


@pytest.fixture(scope="module")
def fires():
    return parsed(group("fire", FIRE, 0, count=90))


@pytest.fixture(scope="module")
def chat():
    return parsed(group("chat", CHAT, 0, count=240))


@pytest.fixture(scope="module")
def history(city_posts, fires, chat):
    return [*parsed(city_posts[::8]), *fires, *chat]


@pytest.fixture(scope="module")
def fitted(history):
    return fit(history)


def fit(posts, labelled=()):
    return fit_topics(posts, labelled, Settings(), lambda _: None)


def batch_of(posts):
    return Terms(Settings())(posts).messages[0][1]


def event_share(ensemble, texts):
    return EnsembleRanker(ensemble)(batch_of(parsed(group("new", texts, 500, count=24)))).is_event.mean()


def test_the_fast_form_follows_the_full_models(fitted):
    ensemble, figures = fitted
    (noise, passed), (lost, events) = figures.held_out
    assert noise + events >= 0.85 * (noise + passed + lost + events)
    assert events > 2 * lost
    assert all(0 < share < 0.5 for share in figures.event_shares.values())
    assert (event_share(ensemble, FIRE) > 0.8, event_share(ensemble, CHAT)) == (True, 0)
    assert "labelled by zero-shot" in figures.lines()[0]


def test_the_same_posts_in_another_order_give_the_same_model(fitted, history):
    assert pack(fit(history[::-1])) == pack(fitted)


def test_a_saved_model_ranks_a_post_alone_exactly_as_in_any_batch(fitted, city_posts, tmp_path, monkeypatch):
    write_parts(tmp_path, {TOPICS_PART: fitted[0]})
    posts = parsed(
        [*city_posts[1::40], *({**city_posts[0], "text": text} for text in ("", "🔥", "x " * 4000))]
    )
    whole = EnsembleRanker(fitted[0])(batch_of(posts))
    assert whole.shares.sum(axis=1) == pytest.approx(1)

    monkeypatch.setattr(ranking, "POSTS_PER_PASS", 7)
    ranker = load_ranker(Settings(model=str(tmp_path)))
    for batches in [batch_of([post]) for post in posts], [Batch.empty(), batch_of(posts)]:
        for found, expected in zip(zip(*map(ranker, batches), strict=True), whole, strict=True):
            assert np.array_equal(np.concatenate(found), expected)


def test_a_model_that_was_fitted_with_other_categories_is_refused(fitted, tmp_path):
    write_parts(tmp_path, {TOPICS_PART: fitted[0]})
    with pytest.raises(InputError, match="fitted with other categories"):
        load_ranker(Settings(model=str(tmp_path), categories=CategorySettings(remove=("food",))))


def test_labels_outvote_zero_shot_even_with_every_post_on_one_point(fires, chat):
    posts = [replace(post, lat=48.0, lon=11.0) for post in (*fires, *chat)]
    chosen = posts[::5] + posts[1::5] + posts[2::5]  # some of every text: a topic with none is an event
    labelled = [(post, "no_event" if post.id.startswith("fire") else "sport") for post in chosen]
    ensemble, figures = fit(posts, labelled)
    assert (event_share(ensemble, FIRE) < 0.2, event_share(ensemble, CHAT) > 0.8) == (True, True)
    assert figures.labelled_posts == 198


def test_history_of_a_single_topic_is_refused_with_the_cause():
    with pytest.raises(TooFewPostsError, match=r"only \d+ of 204 posts are about events"):
        fit(parsed(group("chat", CHAT[:1], 0, count=240)))


def test_sentence_vectors_are_those_of_the_library_in_full_precision(city_posts):
    from sentence_transformers import SentenceTransformer

    texts = [post["text"][:100] for post in city_posts[::400]] * 2
    exact = SentenceTransformer(sentences.MODEL_NAME).encode(texts, normalize_embeddings=True)
    assert (sentences.encode_sentences(texts) * exact).sum(axis=1) == pytest.approx(1, abs=0.01)
