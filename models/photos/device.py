"""Where the networks run, and how much they are given at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch

from ..errors import InputError
from .coherence_settings import DeviceName

CPU = torch.device("cpu")
Item = TypeVar("Item")
Result = TypeVar("Result")


def choose_device(name: DeviceName = "auto") -> torch.device:
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise InputError("the device cuda was asked for, but PyTorch finds no GPU: choose auto or cpu")
    return CPU


class Batcher:
    """Cuts work into batches. Running out of GPU memory halves the batch, for later calls too."""

    def __init__(self, size: int) -> None:
        self.size = size

    def map(self, work: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]) -> list[Result]:
        """`work` gives one result an item, and leaves nothing changed when it fails."""
        results: list[Result] = []
        while batch := items[len(results) : len(results) + self.size]:
            try:
                results.extend(work(batch))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise InputError("the GPU has too little free memory: choose the device cpu") from None
                self.size = len(batch) // 2
        return results


@contextmanager
def full_precision() -> Iterator[None]:
    """No TF32, which is cuDNN's default: with its ten bits, the batch would show in a score."""
    before = torch.get_float32_matmul_precision(), torch.backends.cudnn.allow_tf32
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.allow_tf32 = False
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before[0])
        torch.backends.cudnn.allow_tf32 = before[1]
