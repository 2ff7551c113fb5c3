import io
import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from photo_kit import encoded, picture
from PIL import ExifTags, Image, ImageOps
from quadwatch.formats.photo_folders import PhotoFolder
from quadwatch.models.errors import InputError
from quadwatch.models.photos.image import FORMATS, MAX_BYTES, PhotoError, decode

SMALL = picture(0, 64, 48)


def reason(data, **limits):
    with pytest.raises(PhotoError) as caught:
        decode(data, **limits)
    return caught.value.reason


def distance(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(int) - other).mean()


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_gives_its_pixels(kind):
    found = decode(encoded(picture(0), kind))
    assert found.dtype == np.uint8
    assert distance(found, picture(0)) < 8


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", range(10))
def test_a_photo_is_turned_as_its_exif_says(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encoded(SMALL, kind, exif=exif)
    assert distance(decode(data), np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_damaged_exif_does_not_lose_the_photo(kind):
    assert decode(encoded(SMALL, kind, exif=b"Exif\0\0nonsense")).shape == SMALL.shape


@pytest.mark.parametrize(
    ("mode", "kind"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "WEBP"), ("RGBA", "GIF")]
)
def test_what_is_transparent_becomes_white(mode, kind):
    image = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    image.paste((0, 0, 0, 255), (0, 0, 32, 64))
    found = decode(encoded(image.convert(mode), kind, lossless=True))
    assert (found[:, :32].max(), found[:, 32:].min()) == (0, 255)


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    assert (decode(encoded(np.full((40, 40), 0x8000, np.uint16), "PNG")) == 128).all()


def test_cmyk_becomes_rgb():
    assert distance(decode(encoded(Image.fromarray(SMALL).convert("CMYK"), quality=95)), SMALL) < 3


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_an_animation_gives_its_first_frame(kind):
    later = [Image.fromarray(picture(1))]
    assert distance(decode(encoded(picture(0), kind, save_all=True, append_images=later)), picture(0)) < 8


def test_a_large_jpeg_is_reduced_to_the_same_picture():
    large = Image.fromarray(picture(0)).resize((2800, 2100), Image.Resampling.BILINEAR)
    assert distance(decode(encoded(large)), np.asarray(large.resize((640, 480)))) < 2


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [9_000, 10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    data = encoded(SMALL, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    assert reason(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]) == "too_many_pixels"


def test_the_limits_are_the_callers_to_lower():
    data = encoded(SMALL)
    assert decode(data, max_bytes=len(data), max_pixels=64 * 48).shape == SMALL.shape
    assert reason(data, max_bytes=len(data) - 1) == "too_many_bytes"
    assert reason(data, max_pixels=64 * 48 - 1) == "too_many_pixels"


@pytest.mark.parametrize("size", [(1, 1), (31, 400), (4000, 40)])
def test_icons_and_strips_are_refused(size):
    assert reason(encoded(Image.new("RGB", size), "PNG")) == "too_small"


@pytest.mark.parametrize(
    "data", [b"", b"<html>gone</html>", encoded(SMALL, "BMP"), encoded(SMALL, "TIFF")], ids=len
)
def test_other_formats_are_not_photos(data):
    assert reason(data) == "not_a_photo"


@pytest.mark.parametrize("kind", FORMATS)
def test_half_a_file_is_broken(kind):
    data = encoded(picture(0), kind)
    assert reason(data[: len(data) // 2]) == "broken"


def test_a_progressive_jpeg_is_read_unless_it_has_endless_scans():
    data = encoded(SMALL, progressive=True)
    assert decode(data).shape == SMALL.shape
    assert reason(data[:-2] + data[data.rindex(b"\xff\xda") : -2] * 600 + data[-2:]) == "broken"


@given(st.sampled_from(FORMATS), st.dictionaries(st.integers(0, 300), st.integers(0, 255), max_size=6))
def test_any_damage_gives_a_picture_or_a_reason(kind, damage):
    data = bytearray(encoded(SMALL, kind))
    for at, byte in damage.items():
        data[at] = byte
    try:
        found = decode(bytes(data), max_pixels=100_000)
    except PhotoError as error:
        assert str(error)
    else:
        assert (found.ndim, found.shape[2], found.dtype) == (3, 3, np.uint8)


def test_a_folder_gives_its_photos_and_counts_the_rest(tmp_path):
    data = encoded(SMALL)
    for name, content in {
        "b": data,
        "a.png": data,
        "c.jpg": data[:-200],
        "d.jpg": b"x",
        ".hidden": b"",
    }.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "film.mp4").open("wb") as film:
        film.truncate(MAX_BYTES + 1)
    (tmp_path / "inner").mkdir()
    os.mkfifo(tmp_path / "pipe.jpg")
    folder = PhotoFolder(tmp_path)
    for _ in range(2):
        assert [file.name for file, _ in folder] == ["a.png", "b"]
        assert folder.note().endswith("skipped 3 of 5 files (broken: 1, not a photo: 1, too many bytes: 1)")


def test_a_missing_folder_is_the_users_mistake(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        PhotoFolder(tmp_path / "gone")
