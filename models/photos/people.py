"""How much of a photo is people, by the boxes of DETR (Carion et al., 2020)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from .device import Batcher, full_precision
from .image import Picture
from .pretrained import load_pretrained, network_input

MODEL_NAME = "facebook/detr-resnet-50"
SIDE_PX = 256
"""A third of the size that DETR was trained at, and a tenth of the time: only large people matter here."""
MIN_PROBABILITY = 0.7
_BATCH_PHOTOS = {"cpu": 4, "cuda": 128}
_BATCH_NORM_EPSILON = 1e-5  # fixed in DetrFrozenBatchNorm2d


class PeopleShares(NamedTuple):
    """Shares of the frame, from 0 to 1."""

    largest: float
    together: float


class PersonDetector:
    def __init__(self, device: torch.device, network: Any = None) -> None:
        """`network` is a DetrForObjectDetection to use in place of the pretrained one. It is changed."""
        network = (network or load_pretrained("DetrForObjectDetection", MODEL_NAME)).eval()
        _fold_batch_norms(network)
        self._network = network.to(device, memory_format=torch.channels_last)
        self._device = device
        self._person = network.config.label2id["person"]
        self._batcher = Batcher(_BATCH_PHOTOS[device.type])

    def measure(self, pictures: Sequence[Picture]) -> list[PeopleShares]:
        return [shares_of(boxes) for boxes in self._batcher.map(self._boxes, pictures)]

    def _boxes(self, pictures: Sequence[Picture]) -> list[np.ndarray]:
        with torch.inference_mode(), full_precision():
            pixels = network_input(pictures, SIDE_PX, self._device)
            found = self._network(pixels.contiguous(memory_format=torch.channels_last))
            people = (found.logits.softmax(-1)[..., self._person] >= MIN_PROBABILITY).cpu().numpy()
            centre, size = found.pred_boxes.chunk(2, -1)
            corners = torch.cat([centre - size / 2, centre + size / 2], -1).clamp(0, 1).cpu().numpy()
        return [boxes[chosen] for boxes, chosen in zip(corners, people, strict=True)]


def shares_of(boxes: np.ndarray) -> PeopleShares:
    """Each row is left, top, right and bottom, from 0 to 1. Where boxes overlap, the area counts once."""
    left, top, right, bottom = boxes.astype(float).T
    across, down = np.unique([left, right]), np.unique([top, bottom])
    in_column = (left[:, None] <= across[:-1]) & (across[:-1] < right[:, None])
    in_row = (top[:, None] <= down[:-1]) & (down[:-1] < bottom[:, None])
    together = np.diff(down) @ (in_row.T @ in_column) @ np.diff(across)
    return PeopleShares(float(((right - left) * (bottom - top)).max(initial=0)), float(together))


def _fold_batch_norms(network: nn.Module) -> None:
    """Each is a fixed scale and shift, which the convolution before it can apply for nothing."""
    from transformers.models.detr.modeling_detr import DetrFrozenBatchNorm2d

    for module in list(network.modules()):
        for (_, layer), (name, norm) in pairwise(list(module.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, DetrFrozenBatchNorm2d):
                fixed = (norm.get_buffer(part) for part in ("running_mean", "running_var", "weight", "bias"))
                mean, variance, scale, shift = fixed
                layer.weight, layer.bias = fuse_conv_bn_weights(
                    layer.weight, layer.bias, mean, variance, _BATCH_NORM_EPSILON, scale, shift
                )
                setattr(module, name, nn.Identity())
