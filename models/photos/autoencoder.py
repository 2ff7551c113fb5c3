"""Many independent convolutional autoencoders, trained as one stack.

Each convolution has no bias, and a stride equal to its kernel. With a crop's pixels laid out so that the
inputs of every kernel lie side by side, a layer of the whole stack is one batched matrix product.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from .device import full_precision

CROP_PX = 32
CROPS_PER_PHOTO = 500
KERNELS_PX = (4, 2, 2)
STEP_CROPS = 32
LEARNING_RATE = 2e-3
_SCORED_CROPS = 125
"""How many crops each autoencoder reconstructs at once. It divides CROPS_PER_PHOTO."""


class Task(NamedTuple):
    """One autoencoder's work. `photos` is uint8, by photo, row, column and RGB."""

    photos: np.ndarray
    trained_on: np.ndarray
    seed: int


class Draws(NamedTuple):
    """All that is random in a task. It comes of the task's seed alone, whatever the stack or the device."""

    corners: np.ndarray
    """Top and left, by photo and crop."""
    lessons: np.ndarray
    """By step, the crops to learn from, numbered photo after photo."""
    weights: list[np.ndarray]


def draw(task: Task, channels: Sequence[int], steps: int) -> Draws:
    random = np.random.default_rng(task.seed)
    count, height, width, _ = task.photos.shape
    corners = random.integers([height - CROP_PX + 1, width - CROP_PX + 1], size=(count, CROPS_PER_PHOTO, 2))
    crops = (task.trained_on[:, None] * CROPS_PER_PHOTO + np.arange(CROPS_PER_PHOTO)).ravel()
    epochs = [random.permutation(crops) for _ in range(steps * STEP_CROPS // len(crops) + 1)]
    lessons = np.concatenate(epochs)[: steps * STEP_CROPS].reshape(steps, STEP_CROPS)
    layers = zip(KERNELS_PX, pairwise([3, *channels]), strict=True)
    encoder = [(kernel**2 * inputs, outputs) for kernel, (inputs, outputs) in layers]
    shapes = [*encoder, *(shape[::-1] for shape in reversed(encoder))]
    weights = [(2 * random.random(shape, np.float32) - 1) * (3 / shape[0]) ** 0.5 for shape in shapes]
    return Draws(corners, lessons, weights)


class Stack:
    """The tasks' photos are all of one size, but may differ in number."""

    def __init__(
        self, tasks: Sequence[Task], channels: Sequence[int], steps: int, device: torch.device
    ) -> None:
        draws = [draw(task, channels, steps) for task in tasks]
        self._counts = [len(task.photos) for task in tasks]
        _, height, width, _ = tasks[0].photos.shape
        pixels = torch.from_numpy(np.concatenate([task.photos for task in tasks])).to(device)
        self._crop_at = _every_crop(pixels)
        # A shorter task is padded with the first crop of the stack, whose errors are dropped.
        starts = np.zeros((len(tasks), max(self._counts) * CROPS_PER_PHOTO), np.int64)
        for row, own, count, end in zip(starts, draws, self._counts, np.cumsum(self._counts), strict=True):
            top, left = own.corners.transpose(2, 0, 1)
            row[: top.size] = ((np.arange(end - count, end)[:, None] * height + top) * width + left).ravel()
        self._starts = torch.from_numpy(starts).to(device)
        lessons = np.stack([row[own.lessons] for row, own in zip(starts, draws, strict=True)], 1)
        self._lessons = torch.from_numpy(lessons).to(device)
        self._weights = [
            torch.from_numpy(np.stack(layer)).to(device).requires_grad_()
            for layer in zip(*(own.weights for own in draws), strict=True)
        ]

    @full_precision()
    def train(self) -> None:
        """Adam treats every weight apart, so one optimiser over summed losses keeps the tasks independent.

        Nothing here waits for the device.
        """
        optimiser = torch.optim.Adam(self._weights, LEARNING_RATE, fused=True)
        for step, starts in enumerate(self._lessons):
            # A rate that ends at zero lets the weights settle, so that the last crops do not decide.
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(1, 2 - 2 * step / len(self._lessons))
            optimiser.zero_grad()
            crops = self._crops(starts)
            (functional.mse_loss(self._reconstruct(crops), crops, reduction="sum") / STEP_CROPS).backward()
            optimiser.step()

    @full_precision()
    def errors(self) -> list[np.ndarray]:
        """For each task, the squared error of each crop's reconstruction, by photo and crop."""
        with torch.no_grad():
            batches = map(self._crops, self._starts.split(_SCORED_CROPS, 1))
            errors = torch.cat([(self._reconstruct(crops) - crops).square_().sum(-1) for crops in batches], 1)
        by_photo = errors.unflatten(1, (-1, CROPS_PER_PHOTO)).cpu().numpy()
        return [own[:count] for own, count in zip(by_photo, self._counts, strict=True)]

    def _crops(self, starts: torch.Tensor) -> torch.Tensor:
        return self._crop_at[starts].flatten(2).float().div_(255).sub_(0.5)

    def _reconstruct(self, crops: torch.Tensor) -> torch.Tensor:
        values = crops
        for layer, weight in enumerate(self._weights):
            # Unlike ReLU it has no kink, at which a rounding error would send training another way.
            values = functional.silu(values) if layer else values
            values = torch.bmm(values.view(len(weight), -1, weight.shape[1]), weight)
        return values.view(crops.shape)


def _every_crop(photos: torch.Tensor) -> torch.Tensor:
    """A view whose n-th item is the crop that starts at the n-th pixel, in the order that the layers read."""
    _, _, width, colours = photos.shape
    sizes, strides, span = [colours], [1], 1
    for kernel in (*KERNELS_PX, CROP_PX // int(np.prod(KERNELS_PX))):
        sizes = [kernel, kernel, *sizes]
        strides = [span * width * colours, span * colours, *strides]
        span *= kernel
    starts = photos.numel() // colours - (CROP_PX - 1) * (width + 1)
    return photos.as_strided((starts, *sizes), (colours, *strides))
