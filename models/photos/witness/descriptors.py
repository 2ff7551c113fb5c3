"""Dense local descriptors: M-SURF, 64 numbers for each point of a grid.

The paper uses SURF, which OpenCV's wheels leave out. The nearest is the upright descriptor of KAZE
(Alcantarilla, Bartoli and Davison 2012), which has SURF's layout: 4 × 4 squares, and in each the sums of
dx, dy, |dx| and |dy|. Its weights are separable, so a whole grid takes two sparse matrix products.
"""

from functools import cache

import numpy as np
from PIL import Image
from scipy import ndimage, sparse

from ..image import Picture

SIDE_PX = 500
GRID_STEP_PX = 8
GRID_PX = np.arange(6, SIDE_PX, GRID_STEP_PX)
SAMPLE_STEP_PX = 4
"""A descriptor spans 24 samples."""
DESCRIPTOR_ID = f"m-surf@{SIDE_PX}/{GRID_STEP_PX}/{SAMPLE_STEP_PX}"
LENGTH = 64
UNIT = 127
"""Descriptors are kept as bytes, and have this length. A flat patch has length zero."""
FLAT_LENGTH = 1e-2
"""Anything shorter is rounding error."""

# The rest is KAZE's definition.
BLURS = ((1.6, 4), (1.0, 2))
"""Sigma and radius, in pixels."""
SQUARES, SQUARE_SAMPLES, SQUARE_STRIDE, FIRST_SAMPLE = 4, 9, 5, -12
SAMPLE_SIGMA, SQUARE_SIGMA = 2.5, 1.5


def describe(picture: Picture) -> np.ndarray:
    """One row of int8 for each point of the grid, row by row."""
    image = Image.fromarray(picture).convert("L").resize((SIDE_PX, SIDE_PX), Image.Resampling.BICUBIC)
    grey = np.asarray(image, np.float32) / 255
    smooth, slope, pool = _operators()
    # Each product works down the columns, so x is the first axis after the transposition.
    dx, dy = slope @ (smooth @ grey).T, smooth @ (slope @ grey).T
    sums = np.stack([pool @ (pool @ channel).T for channel in (dx, dy, np.abs(dx), np.abs(dy))])
    points = len(GRID_PX)
    rows = sums.reshape(4, points, SQUARES, points, SQUARES).transpose(1, 3, 2, 4, 0).reshape(-1, LENGTH)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    scales = np.where(lengths > FLAT_LENGTH, UNIT / np.maximum(lengths, FLAT_LENGTH), 0)
    return np.rint(rows * scales[:, None]).astype(np.int8)


@cache
def _operators() -> tuple[sparse.csr_array, sparse.csr_array, sparse.csr_array]:
    """Along one axis: blur then Scharr's smoothing, blur then its slope, and the sums over squares."""
    blur = np.eye(SIDE_PX)
    for sigma, radius in BLURS:
        blur = ndimage.gaussian_filter1d(blur, sigma, axis=0, mode="nearest", radius=radius)
    smooth, slope = (ndimage.correlate1d(blur, taps, 0, mode="mirror") for taps in ([3, 10, 3], [-1, 0, 1]))

    point, square, sample = np.indices((len(GRID_PX), SQUARES, SQUARE_SAMPLES)).reshape(3, -1)
    pixel = GRID_PX[point] + SAMPLE_STEP_PX * (FIRST_SAMPLE + SQUARE_STRIDE * square + sample)
    weight = _bell(sample - SQUARE_STRIDE, SAMPLE_SIGMA) * _bell(square - (SQUARES - 1) / 2, SQUARE_SIGMA)
    pool = np.zeros((len(GRID_PX) * SQUARES, SIDE_PX))
    np.add.at(pool, (point * SQUARES + square, pixel.clip(0, SIDE_PX - 1)), weight)
    return _sparse(smooth), _sparse(slope), _sparse(pool)


def _bell(offset: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-(offset**2) / (2 * sigma**2))


def _sparse(matrix: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(matrix.astype(np.float32))
