"""Tells screenshots, memes, posters and drawings from photos, by six statistics of their pixels."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from ..image import MIN_SIDE_PX, Picture

LONGEST_SIDE_PX = 320
BORDER_LEVELS = 12
"""A row or column that varies by no more is a plain border, which apps put around real photos too."""
CALM_LEVELS, LINE_LEVELS, EDGE_LEVELS, STARK_LEVELS = 3, 24, 64, 128
"""Steps in grey between neighbouring pixels."""
VIVID_LEVELS = 150
DARK_LEVELS = 32
"""A night sky is one colour too, so darker pixels do not count as a fill."""
SMALLEST_SHARE = 0.002


class Signs(NamedTuple):
    """Shares of the pixels. The rare ones are logarithms."""

    lettering: float
    """Edges right beside a calm ground."""
    stark: float
    vivid: float
    fill: float
    """The commonest colour."""
    calm: float
    rule: float
    """The share of the width or the height that the longest straight edge takes."""


WEIGHTS = Signs(lettering=1.32, stark=0.81, vivid=0.53, fill=0.32, calm=4.28, rule=5.0)
INTERCEPT = 5.99
"""From `benchmarks/witnesses.py graphics`: a logistic regression, set to lose one photo in a hundred."""


def is_graphic(picture: Picture) -> bool:
    found = signs(picture)
    return found is None or float(np.dot(WEIGHTS, found)) + INTERCEPT > 0


def signs(picture: Picture) -> Signs | None:
    """None for a blank picture."""
    image = Image.fromarray(picture)
    image.thumbnail((LONGEST_SIDE_PX, LONGEST_SIDE_PX), Image.Resampling.BOX)
    grey = np.asarray(image.convert("L"), np.int16)
    if np.ptp(grey) <= BORDER_LEVELS:
        return None
    inside = _inside_border(np.ptp(grey, axis=1)), _inside_border(np.ptp(grey, axis=0))
    grey, (red, green, blue) = grey[inside], (np.asarray(band, np.int16)[inside] for band in image.split())

    across, down = np.abs(np.diff(grey, axis=1))[:-1], np.abs(np.diff(grey, axis=0))[:, :-1]
    step = np.maximum(across, down)
    edge, calm = step > EDGE_LEVELS, step <= CALM_LEVELS
    brightest = np.maximum(np.maximum(red, green), blue)
    chroma = brightest - np.minimum(np.minimum(red, green), blue)
    colours = (red >> 3 << 10 | green >> 3 << 5 | blue >> 3)[brightest >= DARK_LEVELS]
    return Signs(
        lettering=_log(_beside(edge, calm) + _beside(edge.T, calm.T)),
        stark=_log(np.mean(step > STARK_LEVELS)),
        vivid=_log(np.mean(chroma > VIVID_LEVELS)),
        fill=_log(np.bincount(colours, minlength=1).max() / grey.size),
        calm=float(calm.mean()),
        rule=float(max(np.mean(down > LINE_LEVELS, 1).max(), np.mean(across > LINE_LEVELS, 0).max())),
    )


def _inside_border(ranges: np.ndarray) -> slice:
    varied = np.flatnonzero(ranges > BORDER_LEVELS)
    return slice(varied[0], varied[-1] + 1) if len(varied) >= MIN_SIDE_PX else slice(None)


def _beside(edge: np.ndarray, calm: np.ndarray) -> float:
    return float(np.mean(edge[2:-2] & (calm[:-4] | calm[4:])))


def _log(share: float | np.floating) -> float:
    return float(np.log(share + SMALLEST_SHARE))
