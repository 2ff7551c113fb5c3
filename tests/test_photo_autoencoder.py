from functools import partial

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from photo_kit import picture
from plain_autoencoder import plain_errors
from quadwatch.models.photos.autoencoder import Stack, Task, draw
from quadwatch.models.photos.coherence_settings import AutoencoderSettings
from quadwatch.models.photos.device import choose_device
from quadwatch.models.photos.error_ratio import ErrorRatio, ratios_of, tasks_of
from quadwatch.models.photos.facts import PhotoFacts

DEVICE = choose_device()
TOLERANCE = 1e-3
QUICK = AutoencoderSettings(photo_px=40, channels=(4, 4, 4), steps=10, splits=2)


def group(pictures):
    return [PhotoFacts(b"", b"", 0, 0, pixels.tobytes()) for pixels in pictures]


def clouds(first, count):
    return group(picture(seed, 40, 40) for seed in range(first, first + count))


def test_a_stack_equals_ordinary_autoencoders_trained_alone():
    usual = AutoencoderSettings()
    photos = np.array([picture(seed, 80, 56) for seed in range(7)])
    tasks = [Task(photos[:3], np.array([0, 2]), 1), Task(photos[3:], np.array([3, 1, 2]), 2)]
    stack = Stack(tasks, usual.channels, usual.steps, DEVICE)
    before = stack.errors()
    stack.train()
    for task, untrained, errors in zip(tasks, before, stack.errors(), strict=True):
        assert errors.shape == (len(task.photos), 500)
        assert errors.mean() < 0.75 * untrained.mean()
        np.testing.assert_allclose(errors, plain_errors(task, usual.channels, usual.steps, DEVICE), TOLERANCE)


def test_a_score_depends_on_neither_its_batch_nor_the_order_of_photos():
    groups = [clouds(0, 3), clouds(3, 5), clouds(8, 4)]
    scorer = ErrorRatio(QUICK, DEVICE)
    alone = [scorer.check([one])[0].figures for one in groups]
    scorer.batcher.size = 100
    together = scorer.check([one[::-1] for one in groups[::-1]])[::-1]
    assert len({figures["score"] for figures in alone}) == 3
    assert [check.figures for check in together] == [pytest.approx(own, TOLERANCE) for own in alone]


def test_running_out_of_memory_shrinks_the_stack_and_changes_no_score(monkeypatch):
    groups, scorer, errors = [clouds(0, 3), clouds(3, 4)], ErrorRatio(QUICK, DEVICE), Stack.errors
    expected = scorer.check(groups)

    def errors_if_room(stack):
        if len(found := errors(stack)) > 1:
            raise torch.OutOfMemoryError
        return found

    monkeypatch.setattr(Stack, "errors", errors_if_room)
    assert [c.figures for c in scorer.check(groups)] == [
        pytest.approx(c.figures, TOLERANCE) for c in expected
    ]
    assert scorer.batcher.size == 1


def test_training_stays_on_its_device_and_reads_nothing_back(monkeypatch):
    # Meta tensors have no values, so to read one is an error. They have no fused optimiser either.
    adam = partial(torch.optim.Adam, foreach=True)
    monkeypatch.setattr(torch.optim, "Adam", lambda weights, rate, fused: adam(weights, rate))
    tasks = tasks_of(clouds(0, 3), QUICK) + tasks_of(clouds(3, 5), QUICK)
    stack = Stack(tasks, QUICK.channels, 2, torch.device("meta"))
    stack.train()
    with pytest.raises(NotImplementedError, match="copy out of meta"):
        stack.errors()


@pytest.mark.parametrize(("photos", "held_out"), [(3, 1), (4, 1), (5, 2), (6, 2), (10, 3), (12, 4)])
def test_each_split_holds_out_another_third_by_photo(photos, held_out):
    tasks = tasks_of(clouds(0, photos), replace(QUICK, splits=3))
    assert len({frozenset(task.trained_on) for task in tasks}) == 3
    for task in tasks:
        assert len(set(task.trained_on)) == photos - held_out
        assert set(draw(task, QUICK.channels, 10).lessons.ravel() // 500) == set(task.trained_on)


def test_the_ratios_are_held_out_over_training():
    errors = np.array([[1, 1, 4], [2, 4, 12], [1, 1, 4]], float)
    assert ratios_of(errors, np.array([0, 2])) == pytest.approx([6 / 2, 4 / 1, (56 / 3) / 2])


def test_photos_of_one_texture_pass_and_a_stranger_among_them_fails():
    random = np.random.default_rng(0)
    calm = [random.integers(120, 136, (40, 40, 3), np.uint8) for _ in range(3)]
    wild = random.integers(0, 256, (40, 40, 3), np.uint8)
    alike, mixed = ErrorRatio(replace(QUICK, splits=3), DEVICE).check([group(calm), group([*calm[:2], wild])])
    assert (alike.verdict, mixed.verdict) == ("pass", "fail")
    assert alike.figures["score"] > mixed.figures["score"]


def test_blank_photos_give_finite_figures():
    (check,) = ErrorRatio(QUICK, DEVICE).check(
        [group(np.full((40, 40, 3), v, np.uint8) for v in (0, 128, 255))]
    )
    assert np.isfinite(list(check.figures.values())).all()
