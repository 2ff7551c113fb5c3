"""Word vectors: where they start from, how they are retrained, and how posts are made of them."""

import random
import threading

import fasttext
import numpy as np
import pytest
from quadwatch.models.errors import InputError
from quadwatch.models.fitted import write_parts
from quadwatch.models.power_law.embedding import Embedding, Words, as_lines, average, grams_of
from quadwatch.models.power_law.settings import PowerLawSettings
from quadwatch.models.power_law.training import (
    WORDS_PART,
    fit_words,
    starting_words,
    train,
)
from quadwatch.models.power_law.vector_files import read_word_vectors
from quadwatch.models.settings import Settings

SUBJECTS = [
    ["fire", "smoke", "blaze", "siren", "ladder", "hose"],
    ["goal", "match", "keeper", "offside", "corner", "pitch"],
    ["tram", "delay", "platform", "ticket", "rails", "driver"],
]


def talk(count, subjects=SUBJECTS):
    draw = random.Random(0)
    return [" ".join(draw.sample(draw.choice(subjects), 4)) for _ in range(count)]


def likeness(model, one, other):
    vectors = Embedding(model)([one, other])
    return vectors[0] @ vectors[1]


@pytest.fixture(scope="module")
def fitted():
    return fit_words(talk(3000), Settings())


@pytest.fixture(scope="module")
def binary_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    (folder / "posts.txt").write_text("\n".join(talk(200)))
    model = fasttext.train_unsupervised(str(folder / "posts.txt"), dim=10, bucket=500, thread=1, verbose=0)
    model.save_model(str(folder / "words.bin"))
    return model, folder / "words.bin"


def test_words_that_are_used_together_end_up_alike(fitted):
    assert likeness(fitted, "fire", "smoke") > 0.7 > 0.2 > likeness(fitted, "fire", "goal")


def test_training_repeats_exactly_and_lets_other_threads_run():
    results, ticks = [], 0
    thread = threading.Thread(target=lambda: results.append(train(talk(300), Words.empty())))
    thread.start()
    while thread.is_alive():
        thread.join(0.001)
        ticks += 1
    assert ticks > 3
    assert results[0].vectors.tobytes() == train(talk(300), Words.empty()).vectors.tobytes()


def test_retraining_continues_from_what_was_known(fitted):
    mixed = [[word for subject in SUBJECTS for word in subject] + ["flood"]]
    learnt = train(talk(120, mixed), fitted)
    assert "flood" in learnt.words
    assert likeness(learnt, "fire", "smoke") > 0.7 > 0.2 > likeness(learnt, "fire", "goal")


def test_newer_words_replace_older_ones_and_the_oldest_make_room():
    newer, older = (
        Words(["b"], np.array([[1, 0]])),
        Words(["a", "b", "c"], np.array([[2, 0], [3, 0], [4, 0]])),
    )
    both = newer.over(older, 2)
    assert (both.words, both.vectors[:, 0].tolist()) == (["b", "a"], [1, 2])


@pytest.mark.parametrize("texts", [[], talk(99), ["🙂"] * 200, ["same"] * 200])
def test_too_little_history_gives_no_part(texts):
    assert fit_words(texts, Settings()) is None


def test_a_training_that_diverges_teaches_nothing(monkeypatch):
    def diverge(*_, **__):
        raise RuntimeError("Encountered NaN.")

    monkeypatch.setattr(fasttext, "train_unsupervised", diverge)
    assert train(talk(200), Words.empty()).words == []


def test_an_unknown_word_is_like_those_that_share_its_spelling(fitted):
    assert likeness(fitted, "platforms", "ticket") > 0.3 > likeness(fitted, "platforms", "goal")
    cold = Words.empty()
    assert likeness(cold, "kelderfire", "kelderfires") > 0.6 > likeness(cold, "kelderfire", "blackout")


def test_words_have_as_many_n_grams_as_in_fasttext(binary_model):
    words = ["ab", "zürich", "天津", "averyverylongword"]
    assert np.bincount(grams_of(words)[1]).tolist() == [
        len(binary_model[0].get_subwords(w)[0]) for w in words
    ]


def test_a_post_is_the_mean_of_its_words():
    words = np.array([[1, 0], [0, 1], [3, 2]], np.float32)
    posts = average(words, np.array([0, 2, 1]), np.array([0, 0, 2]), 3)
    assert posts.tolist() == [[2, 1], [0, 0], [0, 1]]


def test_a_term_is_always_one_word_of_fasttext():
    [line] = as_lines(["#天 津\0a# " + "x" * 500])
    assert line.split(" ") == ["天_津_a", "x" * 40]


def test_a_users_model_is_read_from_either_format(binary_model, tmp_path):
    model, path = binary_model
    rows = [f"{word.upper()} {' '.join(map(str, model[word]))} \n" for word in model.words]
    (tmp_path / "words.vec").write_text(f"{len(rows)} 10\n{''.join(rows)}")
    binary, text = read_word_vectors(str(path)), read_word_vectors(str(tmp_path / "words.vec"))
    assert binary.words == text.words == model.words
    assert binary.vectors == pytest.approx(text.vectors, abs=1e-3)


def test_a_users_model_comes_before_the_model_folders_and_fit_continues_from_it(
    fitted, binary_model, tmp_path
):
    write_parts(tmp_path, {WORDS_PART: fitted})
    assert starting_words(Settings(model=str(tmp_path))).words == fitted.words
    settings = Settings(model=str(tmp_path), power_law=PowerLawSettings(word_vectors=str(binary_model[1])))
    assert starting_words(settings).vectors.shape[1] == 10
    continued = fit_words(talk(200, [["flood", "river", "dike", "rain"]]), settings)
    assert {"flood", "fire"} <= set(continued.words)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.vec", None, "No such file"),
        ("a.txt", b"2 2\na 1 2\nb 2 1\n", "must end in .bin or .vec"),
        ("a.vec", b"a 1 2\n", "first line"),
        ("a.vec", b"2 2\na 1 2\n", "line 3"),
        ("a.vec", b"2 2\na 1 2\nb 1 x\n", "could not convert"),
        ("a.vec", b"2 2\na 1 2\nb 1 nan\n", "finite"),
        ("a.vec", b"0 2\n", "at least two words"),
        ("a.bin", b"not a model at all", "does not begin"),
        ("a.bin", b"", "empty"),
    ],
)
def test_a_bad_model_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_word_vectors(str(tmp_path / name))


@pytest.mark.parametrize("length", [30, 100, 5000, -1])
def test_half_a_download_is_refused(binary_model, tmp_path, length):
    (tmp_path / "half.bin").write_bytes(binary_model[1].read_bytes()[:length])
    with pytest.raises(InputError, match="cut short"):
        read_word_vectors(str(tmp_path / "half.bin"))
