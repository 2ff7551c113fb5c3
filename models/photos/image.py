"""From a stranger's bytes to an upright RGB picture of bounded size."""

import io
import warnings
from typing import Literal, TypeAlias

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

Picture: TypeAlias = np.ndarray
"""Rows, columns and RGB, as uint8."""
Reason = Literal["too_many_bytes", "too_many_pixels", "too_small", "not_a_photo", "broken"]

FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
MAX_BYTES = 20_000_000
MAX_PIXELS = 64_000_000
MIN_SIDE_PX = 32
"""Anything narrower is an icon, a rule or a tracking pixel."""
LONGEST_SIDE_PX = 640
MAX_JPEG_SCANS = 500
"""A progressive JPEG has about ten. Each takes a few bytes to write and a pass over every pixel to read."""

_START_OF_SCAN = b"\xff\xda"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow warns of large images, which are refused here, and of odd metadata, which nobody can put right.
warnings.filterwarnings("ignore", module=r"PIL\.", category=UserWarning)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class PhotoError(Exception):
    """A photo that cannot be used. `reason` is the name under which it is counted."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason: Reason = reason

    def __str__(self) -> str:
        return self.args[1]


def decode(data: bytes, max_bytes: int = MAX_BYTES, max_pixels: int = MAX_PIXELS) -> Picture:
    """The picture, shrunk to `LONGEST_SIDE_PX` at most. An animation gives its first frame."""
    if len(data) > max_bytes:
        raise PhotoError("too_many_bytes", f"larger than {max_bytes:,} bytes")
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            _check_header(image, data, max_pixels)
            return _pixels(image)
    except PhotoError:
        raise
    except UnidentifiedImageError:
        raise PhotoError("not_a_photo", "not a JPEG, PNG, WebP or GIF") from None
    except Image.DecompressionBombError:
        raise PhotoError("too_many_pixels", f"more than {max_pixels:,} pixels") from None
    except Exception as error:  # Pillow's parsers raise a dozen types on damaged files
        raise PhotoError("broken", f"damaged ({error})") from None


def as_jpeg(picture: Picture, quality: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=quality)
    return file.getvalue()


def _check_header(image: Image.Image, data: bytes, max_pixels: int) -> None:
    if image.width * image.height > max_pixels:
        raise PhotoError("too_many_pixels", f"more than {max_pixels:,} pixels")
    if min(*image.size, *_reduced(image.size)) < MIN_SIDE_PX:
        raise PhotoError("too_small", f"too small or too narrow, at {image.width}×{image.height} pixels")
    if image.info.get("progressive") and data.count(_START_OF_SCAN) > MAX_JPEG_SCANS:
        raise PhotoError("broken", f"a JPEG of more than {MAX_JPEG_SCANS} scans")


def _reduced(size: tuple[int, int]) -> tuple[int, int]:
    scale = min(1, LONGEST_SIDE_PX / max(size))
    return round(size[0] * scale), round(size[1] * scale)


def _pixels(image: Image.Image) -> Picture:
    size = _reduced(image.size)
    image.draft(None, size)  # a JPEG then decodes at a half, a quarter or an eighth of its size
    image.load()
    turn = _turn(image)
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = (image if image.mode == mode else image.convert(mode)).resize(size, reducing_gap=2)
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", size, "white"), image).convert("RGB")
    return np.array(image if turn is None else image.transpose(turn))


def _turn(image: Image.Image) -> Image.Transpose | None:
    """ImageOps.exif_transpose would turn the full-size image, and fails where it cannot rewrite the tags."""
    try:
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata is no reason to lose the pixels
        return None
