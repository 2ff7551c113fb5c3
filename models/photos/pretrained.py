"""What the pretrained networks share: how they are fetched, and what they are fed."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional

from ..errors import InputError
from .image import Picture

_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def load_pretrained(kind: str, name: str) -> Any:
    """`kind` is a model class of transformers, and `name` a model on Hugging Face or a folder."""
    import transformers

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        return getattr(transformers, kind).from_pretrained(name, use_safetensors=True, dtype=torch.float32)
    except OSError as error:
        raise InputError(
            f"could not fetch {name}: connect to huggingface.co once, or copy the Hugging Face cache "
            f"of a machine that has it ({str(error).splitlines()[0]})"
        ) from error


def resized(picture: Picture, size: tuple[int, int], device: torch.device) -> torch.Tensor:
    """Channels first, from 0 to 1. It is resized on the device, or a GPU would wait for the CPU."""
    pixels = torch.from_numpy(picture.copy()).to(device)[None].permute(0, 3, 1, 2).float()
    return functional.interpolate(pixels, size, mode="bilinear", antialias=True)[0] / 255


def network_input(pictures: Sequence[Picture], side_px: int, device: torch.device) -> torch.Tensor:
    """Whole pictures squeezed into one square, so that nothing is cut off and no batch needs padding."""
    batch = torch.stack([resized(picture, (side_px, side_px), device) for picture in pictures])
    mean, deviation = torch.tensor([_IMAGENET_MEAN, _IMAGENET_DEVIATION], device=device)[..., None, None]
    return (batch - mean) / deviation
