import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from photo_kit import encoded, picture, tiny_detr, tiny_dinov2
from PIL import Image, ImageDraw, ImageOps
from quadwatch.models.errors import InputError
from quadwatch.models.photos import people
from quadwatch.models.photos.device import CPU, Batcher, choose_device, full_precision
from quadwatch.models.photos.duplicates import fingerprint, originals
from quadwatch.models.photos.embedding import Embedder
from quadwatch.models.photos.image import decode
from quadwatch.models.photos.people import PersonDetector, shares_of
from quadwatch.models.photos.pretrained import load_pretrained, network_input


def captioned(photo):
    ImageDraw.Draw(photo).text((20, 195), "LOOK AT THIS", "white", font_size=34, stroke_width=2)
    return photo


REPOSTS = {
    "recompressed": lambda photo: photo,
    "shrunk": lambda photo: photo.reduce(3),
    "cropped": lambda photo: photo.crop((35, 5, 310, 210)),
    "square": lambda photo: ImageOps.fit(photo, (300, 300)),
    "framed": lambda photo: ImageOps.expand(photo, 20, "white"),
    "grey": ImageOps.grayscale,
    "captioned": captioned,
}


@pytest.mark.parametrize("change", REPOSTS)
def test_of_a_photo_and_its_repost_the_first_stays(change):
    repost = decode(encoded(REPOSTS[change](Image.fromarray(picture(1))), quality=40))
    prints = [fingerprint(photo) for photo in (picture(0), picture(1), picture(2), repost)]
    assert originals(prints, choose_device()) == [0, 1, 2]
    assert originals(prints[::-1]) == [0, 1, 3]


def test_different_photos_of_any_shape_all_stay():
    shapes = [(320, 240), (240, 320), (640, 32), (32, 32)] * 10
    assert originals([fingerprint(picture(n, *shape)) for n, shape in enumerate(shapes)]) == list(range(40))


def test_two_horizons_are_not_one_photo():
    sky = np.where(np.arange(240) < 120, 190, 10).astype(np.uint8)[:, None, None]
    assert originals([fingerprint(sky + picture(n) // 4) for n in range(2)]) == [0, 1]


def test_a_blank_photo_repeats_only_its_exact_copy():
    blanks = [fingerprint(np.full((50, 50, 3), level, np.uint8)) for level in (0, 255, 0)]
    assert originals(blanks) == [0, 1]
    assert originals([]) == []


@given(st.lists(st.lists(st.integers(0, 10), min_size=4, max_size=4), max_size=6))
def test_shares_equal_a_count_of_painted_squares(corners):
    boxes = [(min(a, c), min(b, d), max(a, c), max(b, d)) for a, b, c, d in corners]
    painted = np.zeros((len(boxes), 10, 10), bool)
    for layer, (left, top, right, bottom) in zip(painted, boxes, strict=True):
        layer[top:bottom, left:right] = True
    expected = painted.sum((1, 2)).max(initial=0) / 100, painted.any(0).mean()
    assert shares_of(np.reshape(boxes, (-1, 4)) / 10) == pytest.approx(expected)


@pytest.mark.parametrize(("logits", "share"), [((0, 5, 0), 0.25), ((5, 0, 0), 0), ((0, 0.5, 0), 0)])
def test_only_boxes_that_are_surely_people_count(logits, share):
    network = tiny_detr()
    network.class_labels_classifier.weight.data.zero_()
    network.class_labels_classifier.bias.data = torch.tensor(logits, dtype=torch.float32)
    for parameter in network.bbox_predictor.parameters():  # every box is then half as wide and high
        parameter.data.zero_()
    assert PersonDetector(choose_device(), network).measure([picture(0)]) == [(share, share)]


def test_folding_the_batch_norms_changes_no_output():
    stock = tiny_detr().eval()
    for buffer in stock.model.backbone.buffers():
        buffer.uniform_(0.5, 1.5)
    PersonDetector(CPU, folded := copy.deepcopy(stock))
    assert not list(folded.model.backbone.buffers())
    pixels = network_input([picture(0)], people.SIDE_PX, CPU)
    mask = torch.ones(1, people.SIDE_PX, people.SIDE_PX)
    with torch.no_grad():
        found, expected = (network.model.backbone(pixels, mask)[-1][0] for network in (folded, stock))
    assert expected.std() > 0.01
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


def test_an_embedding_is_the_networks_summary_whatever_its_batch():
    network = tiny_dinov2().eval()
    pictures = [picture(n, 40 + 30 * n, 90) for n in range(10)]
    with torch.no_grad():
        alone = np.concatenate([network(network_input([one], 168, CPU)).pooler_output for one in pictures])
    embedder = Embedder(choose_device(), network)
    assert embedder.embed(pictures) == pytest.approx(alone / np.linalg.norm(alone, axis=1)[:, None], abs=1e-5)
    assert embedder.embed([]).shape == (0, 16)


def test_a_model_that_cannot_be_had_is_one_clear_line(tmp_path):
    with pytest.raises(InputError, match=r"^could not fetch [^\n]*$"):
        load_pretrained("Dinov2Model", str(tmp_path))


def test_running_out_of_memory_halves_the_batch_for_good():
    sizes = []

    def work(batch):
        sizes.append(len(batch))
        if len(batch) > 3:
            raise torch.OutOfMemoryError
        return [-item for item in batch]

    batcher = Batcher(100)
    assert batcher.map(work, range(9)) == [-item for item in range(9)]
    assert batcher.map(work, range(3)) == [0, -1, -2]
    assert sizes == [9, 4, 2, 2, 2, 2, 1, 2, 1]


def test_no_memory_for_even_one_is_a_clear_error():
    def work(_):
        raise torch.OutOfMemoryError

    with pytest.raises(InputError, match="too little free memory"):
        Batcher(4).map(work, range(4))


def test_the_gpu_is_chosen_where_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [choose_device(name).type for name in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device() == CPU
    with pytest.raises(InputError, match="no GPU"):
        choose_device("cuda")


def test_tf32_is_off_only_while_photos_are_scored():
    with full_precision():
        assert not torch.backends.cudnn.allow_tf32
    assert torch.backends.cudnn.allow_tf32
