import cv2
import numpy as np
import photo_kit
import pytest
from msgspec.structs import replace
from PIL import Image, ImageDraw
from quadwatch.models.errors import InputError
from quadwatch.models.fitted import write_parts
from quadwatch.models.photos.duplicates import fingerprint
from quadwatch.models.photos.witness import descriptors, experiments, training
from quadwatch.models.photos.witness.graphics import is_graphic
from quadwatch.models.photos.witness.model import WITNESS_PART, Verdict, judge, load_witness_model
from quadwatch.models.photos.witness.training import Examples, sift, train
from quadwatch.models.photos.witness.vocabulary import histograms, learn_vocabulary
from sklearn.svm import SVC


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


def embeddings(witnesses, others, noise=0.1, seed=0, length=32):
    """Witnesses lie around the first axis, and the others around the second."""
    witness = np.arange(witnesses + others) < witnesses
    scatter = np.random.default_rng(seed).normal(0, noise, (len(witness), length))
    rows = np.eye(length)[np.where(witness, 0, 1)] + scatter
    return Examples(list(unit(rows)), witness)


def patches(each=15):
    """Made-up descriptors, whose sign gives the label away."""
    random, witness = np.random.default_rng(0), np.arange(2 * each) < each
    return Examples([random.integers(0, 50, (30, 64), np.int8) * (1 if w else -1) for w in witness], witness)


def screenshot():
    image = Image.new("RGB", (400, 300), "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, 400, 40), "blue")
    for top in range(50, 280, 30):
        pen.text((10, top), "Doors open at eight, tickets here", "black", font_size=22)
    return np.array(image)


def test_descriptors_are_those_of_opencvs_kaze():
    picture = photo_kit.picture(1, 500, 500)
    grid = descriptors.GRID_PX.tolist()
    points = [cv2.KeyPoint(x, y, 2 * descriptors.SAMPLE_STEP_PX, 0, class_id=1) for y in grid for x in grid]
    kaze = cv2.KAZE_create(upright=True, nOctaves=1, nOctaveLayers=2)
    _, expected = kaze.compute(np.asarray(Image.fromarray(picture).convert("L")), points)
    assert expected.shape == (62 * 62, 64)
    np.testing.assert_allclose(descriptors.describe(picture), 127 * expected, atol=0.51)


@pytest.mark.parametrize("grey", [0, 77, 255])
def test_a_blank_picture_has_blank_descriptors_and_one_word(grey):
    rows = descriptors.describe(np.full((40, 90, 3), grey, np.uint8))
    assert not rows.any()
    assert histograms([rows], learn_vocabulary([rows], 5, 0)).tolist() == [[1.0]]


def test_a_histogram_counts_each_descriptors_nearest_word():
    photos = patches().photos
    vocabulary = learn_vocabulary(photos, 7, 0)
    nearest = [np.argmin([np.linalg.norm(row - word) for word in vocabulary]) for row in photos[0]]
    expected = [nearest.count(word) / len(nearest) for word in range(7)]
    np.testing.assert_allclose(histograms(photos, vocabulary)[0] ** 2, expected, atol=1e-6)


def test_the_stored_arrays_give_the_svms_margins(tmp_path):
    examples = patches()
    write_parts(tmp_path, {WITNESS_PART: train(examples, 6)})
    model = load_witness_model(tmp_path)
    rows = histograms(examples.photos, model.vocabulary)
    expected = SVC(kernel="linear", C=training.ERROR_COST).fit(rows, examples.witness).decision_function(rows)
    np.testing.assert_allclose(model.margins(examples.photos), expected, atol=1e-5)


def test_a_model_of_other_features_is_refused_and_an_absent_one_is_none(tmp_path):
    write_parts(tmp_path, {})
    assert load_witness_model(tmp_path) is None
    assert load_witness_model(None) is None
    write_parts(tmp_path, {WITNESS_PART: replace(train(embeddings(10, 10)), feature_id="older")})
    with pytest.raises(InputError, match="train it again"):
        load_witness_model(tmp_path)


def test_class_weights_keep_rare_witnesses():
    examples, fresh = embeddings(10, 300, 0.6, length=3), embeddings(200, 0, 0.6, seed=1, length=3)
    unweighted = SVC(kernel="linear", C=training.ERROR_COST).fit(examples.photos, examples.witness)
    assert np.mean(train(examples).margins(fresh.photos) > 0) > unweighted.predict(fresh.photos).mean() + 0.15


def test_a_photo_unlike_every_example_is_no_witness():
    # It is far from the others, which is all that the SVM asks.
    stranger = unit(np.eye(32)[5] - np.eye(32)[1])
    model = train(embeddings(20, 20))
    assert model.planes[0] @ stranger + model.intercepts[0] > 0
    assert model.margins([stranger])[0] < 0


def test_only_a_model_verifies_and_never_a_graphic():
    photo, (near, far) = photo_kit.picture(0), np.eye(32, dtype=np.float32)[:2]
    assert judge([photo, screenshot()], [near, near], None) == [Verdict(False, None), Verdict(True, None)]
    model = train(embeddings(20, 20))
    verdicts = judge([photo, photo, screenshot()], [near, far, near], model)
    assert [verdict.verified for verdict in verdicts] == [True, False, False]
    assert judge([], [], model) == judge([], [], train(patches(), 4)) == []


def test_borders_and_darkness_do_not_make_a_photo_a_graphic():
    photo = photo_kit.picture(3)
    framed = np.pad(photo, ((60, 60), (20, 20), (0, 0)), constant_values=255)
    night = photo * (np.arange(240) > 170).astype(np.uint8)[:, None, None] // 3
    assert not any(map(is_graphic, (photo, framed, night, photo[:32, :32], photo_kit.picture(1, 640, 32))))
    assert is_graphic(np.zeros((50, 50, 3), np.uint8))


def test_copies_are_left_out_and_so_are_photos_with_both_labels():
    one, two, three = (photo_kit.picture(seed) for seed in range(3))
    blank = np.zeros_like(one)
    pictures = [one, two, one[:, 40:280], three, two[10:-10, 10:-10], blank, blank]
    repeats, disputed = sift([fingerprint(picture) for picture in pictures], np.arange(7) < 3)
    assert np.flatnonzero(repeats).tolist() == [2, 6]
    assert np.flatnonzero(disputed).tolist() == [1, 4]


def test_no_vocabulary_sees_the_photos_that_it_is_tested_on(monkeypatch):
    examples, seen = patches(), []

    def spy(photos, words, seed):
        seen.append({id(photo) for photo in photos})
        return learn_vocabulary(photos, words, seed)

    monkeypatch.setattr(training, "learn_vocabulary", spy)
    experiments.cross_validate(examples, 4)
    experiments.compare_classifiers(examples, 4)
    tested = [
        {id(examples.photos[row]) for row in test} for _, test in experiments.folds(examples.witness, 0)
    ]
    assert [len(ids) for ids in seen] == [24] * 10
    assert not any(ids & test for ids, test in zip(seen, tested * 2, strict=True))


def test_labels_that_mean_nothing_score_no_better_than_chance():
    examples = embeddings(60, 60, noise=1000)
    assert np.mean((experiments.cross_validate(examples) > 0) == examples.witness) < 0.62


def test_figures_match_a_table_worked_by_hand():
    witness = np.repeat([True, True, False, False], [8, 2, 3, 27])
    found = experiments.figures(witness, np.repeat([True, False, True, False], [8, 2, 3, 27]))
    assert (found.accuracy, found.precision, found.recall) == (0.875, 0.7273, 0.8)
    assert (found.other_precision, found.other_recall) == (0.931, 0.9)
    assert found.precision_at_5_percent == 0.2963  # of 1,000 photos, 40 true and 95 false
    assert experiments.figures(witness, np.zeros(40, bool)).precision is None


def test_the_learning_curve_falls_and_copes_with_rare_witnesses():
    points = list(experiments.learning_curve(embeddings(50, 50, noise=0.45)))
    assert [point.photos for point in points] == [10, 20, 30, 50, 75, 80]
    assert points[-1].test_error < points[0].test_error
    assert next(experiments.learning_curve(embeddings(10, 400))).test_error < 0.05
