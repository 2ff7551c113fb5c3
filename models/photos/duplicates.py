"""Reposts of one photo: recompressed, resized, tinted, framed, captioned or cropped.

A perceptual hash of the whole frame misses the commonest repost, a square cut from a wide photo. So the
edges in the middle of each photo are sought in every other, at several sizes and places.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from .device import CPU, full_precision
from .image import Picture

MIN_LIKENESS = 0.7
_SIDE_PX = 64
_SHORT_SIDE_PX = 48
_VIEW_PX = 42
_ZOOMS = (0.68, 0.72, 0.77, 0.82, 0.87, 0.93, 1.0)
"""The middle is cut at the first and sought at each, so a crop may keep two thirds of the short side."""
_MARGIN_PX = 9
"""What a view has on each side of its middle, and so how far a crop may be off centre."""
_BLUR_PX = 0.7
_LINE_PX = 13
_NOISE_GREY_LEVELS = 8
_BATCH_PHOTOS = 32


def fingerprint(picture: Picture) -> bytes:
    """A small grey copy, centred on a square that cuts off its ends and extends its sides."""
    grey = Image.fromarray(picture).convert("L")
    width, height = (2 * round(side * _SHORT_SIDE_PX / min(grey.size) / 2) for side in grey.size)
    pixels = np.pad(np.asarray(grey.resize((width, height))), _SIDE_PX // 2, "edge")
    return pixels[height // 2 :, width // 2 :][:_SIDE_PX, :_SIDE_PX].tobytes()


def originals(fingerprints: Sequence[bytes], device: torch.device = CPU) -> list[int]:
    """The positions of the photos that repeat no earlier one."""
    repeats = np.tril(likeness(fingerprints, device) >= MIN_LIKENESS, -1).any(axis=1)
    # A blank photo has no edges, and is like nothing but its exact copy.
    return [at for at, own in enumerate(fingerprints) if not repeats[at] and own not in fingerprints[:at]]


def likeness(fingerprints: Sequence[bytes], device: torch.device = CPU) -> np.ndarray:
    """For each pair, the best correlation between the middle of one and a part of the other."""
    if not fingerprints:
        return np.zeros((0, 0))
    greys = torch.frombuffer(bytearray().join(fingerprints), dtype=torch.uint8).to(device).float()
    edges = _edges(greys.view(-1, 1, _SIDE_PX, _SIDE_PX))
    middles = edges[:, 0, :, _MARGIN_PX:-_MARGIN_PX:2, _MARGIN_PX:-_MARGIN_PX:2]
    middles = functional.normalize(middles.flatten(1)).view(middles.shape)
    with full_precision():
        found = torch.cat([_best_matches(some, middles) for some in edges.split(_BATCH_PHOTOS)])
    return torch.maximum(found, found.T).cpu().numpy()


def _best_matches(edges: torch.Tensor, middles: torch.Tensor) -> torch.Tensor:
    views = edges.flatten(0, 1)
    products = functional.conv2d(views, middles, dilation=2)
    window = views.new_ones(1, 1, 1, middles.shape[-1])
    squares = functional.conv2d(views.square().sum(1, keepdim=True), window, dilation=2)
    lengths = functional.conv2d(squares, window.mT, dilation=2).clamp(min=1e-4).sqrt()
    return (products / lengths).unflatten(0, edges.shape[:2]).amax((1, 3, 4))


def _edges(greys: torch.Tensor) -> torch.Tensor:
    """By photo, zoom, direction, row and column."""
    zoom, line = (matrix.to(greys.device) for matrix in _filters())
    views = zoom @ greys @ zoom.mT
    across, down = views[..., 1:-1, 2:] - views[..., 1:-1, :-2], views[..., 2:, 1:-1] - views[..., :-2, 1:-1]
    # Weak edges count almost as much as strong ones, or a caption would decide alone.
    strength = torch.hypot(across, down) + _NOISE_GREY_LEVELS
    across, down = across / strength, down / strength
    # Long straight lines are taken out, or any two horizons would match.
    return torch.stack([across - line @ across, down - down @ line.T], 2)


@cache
def _filters() -> tuple[torch.Tensor, torch.Tensor]:
    """As matrices: each zoom with its blur, and a running mean."""
    source, target = (torch.arange(side) - (side - 1) / 2 for side in (_SIDE_PX, _VIEW_PX + 2))
    distance = source * torch.tensor(_ZOOMS)[:, None, None] - target[:, None]
    near = (target[1:-1] - target[1:-1, None]).abs() <= _LINE_PX // 2
    blur = torch.exp(-((distance / _BLUR_PX) ** 2) / 2) * (distance.abs() < 4 * _BLUR_PX)
    return blur / blur.sum(-1, keepdim=True), near / near.sum(-1, keepdim=True)
