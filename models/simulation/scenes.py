"""Generated stand-ins for photos: views of one scene look alike, and different scenes do not."""

import io
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from .draws import Rng

SIZE_PX = (256, 192)
SHAPE_CORNERS = (3, 4, 6, 40)
GRAIN = 5.0
"""The standard deviation of a camera's noise, in levels of 255."""
JPEG_QUALITY = 80


class View(NamedTuple):
    """The scene decides colours, pattern and things. The view decides where they lie, and the light."""

    seed: int
    scene: int
    number: int

    def jpeg(self) -> bytes:
        scene = np.random.default_rng([self.seed, self.scene])
        view = np.random.default_rng([self.seed, self.scene, 1 + self.number])
        colours = scene.uniform(0, 255, (4, 3))
        shade = _pattern(scene, view)[..., None]
        image = Image.fromarray((colours[0] * shade + colours[1] * (1 - shade)).astype(np.uint8))
        _scatter_things(scene, view, ImageDraw.Draw(image), colours[2:])
        pixels = (
            np.asarray(image.filter(ImageFilter.GaussianBlur(0.7)))
            * (0.6 + 0.5 * _clouds(view, 3))[..., None]
        )
        pixels += view.normal(0, GRAIN, pixels.shape)
        data = io.BytesIO()
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(data, "JPEG", quality=JPEG_QUALITY)
        return data.getvalue()


def _clouds(rng: Rng, cells: int) -> NDArray[np.float32]:
    """Smooth noise from about 0 to 1."""
    coarse = Image.fromarray(rng.random((cells, cells), np.float32))
    return np.asarray(coarse.resize(SIZE_PX, Image.Resampling.BICUBIC))


def _pattern(scene: Rng, view: Rng) -> NDArray[np.floating]:
    """The backdrop, from 0 to 1: stripes, tiles, rings, rays, marble, patches or a horizon."""
    rows, columns = np.indices(SIZE_PX[::-1]) / SIZE_PX[0]
    turn = scene.uniform(0, np.pi) + view.normal(0, 0.2)
    at = (columns + 1j * rows - complex(*view.random(2))) * np.exp(1j * turn)
    waves, cells = scene.uniform(20, 150) * view.uniform(0.8, 1.2), int(scene.integers(4, 30))
    bent = waves * at.real + scene.uniform(0, 6) * _clouds(view, 4)
    patterns = (
        lambda: np.sin(bent),
        lambda: 4 * np.sin(bent) * np.sin(waves * at.imag),
        lambda: np.sin(waves * abs(at)),
        lambda: 3 * np.sin(cells * np.angle(at)),
        lambda: np.sin(20 * _clouds(view, cells // 2)),
        lambda: 20 * (_clouds(view, cells) - 0.5),
        lambda: 40 * (rows - 0.2 - 0.4 * _clouds(view, cells // 2)[0]),
    )
    return (patterns[scene.integers(len(patterns))]().clip(-1, 1) + 1) / 2


def _scatter_things(scene: Rng, view: Rng, draw: ImageDraw.ImageDraw, colours: NDArray[np.floating]) -> None:
    corners, radius = int(scene.choice(SHAPE_CORNERS)), scene.uniform(4, 24)
    hollow, count = scene.random() < 0.4, int(scene.uniform(0, 400) / radius)
    for _ in range(count):
        circle = (*view.uniform(0, SIZE_PX).tolist(), radius * view.uniform(0.6, 1.4))
        colour = tuple(int(level) for level in colours[view.integers(len(colours))])
        draw.regular_polygon(circle, corners, view.uniform(0, 360), None if hollow else colour, colour, 2)
