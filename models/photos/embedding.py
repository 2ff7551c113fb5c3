"""What a photo shows, as a vector from DINOv2 (Oquab et al., 2023). One pass serves every use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from .device import Batcher, full_precision
from .image import Picture
from .pretrained import load_pretrained, network_input

MODEL_NAME = "facebook/dinov2-small"
SIDE_PX = 168
EMBEDDING_ID = f"{MODEL_NAME}@{SIDE_PX}"
"""Whatever is fitted on these vectors stores this, and is of no use under another."""
LAYERS = 3
"""The last says what is shown. Those before it keep more of the light and the weather."""
_BATCH_PHOTOS = {"cpu": 8, "cuda": 128}


class Embedder:
    def __init__(self, device: torch.device, network: Any = None) -> None:
        """`network` is a Dinov2Model to use in place of the pretrained one."""
        self._device = device
        self._network = (network or load_pretrained("Dinov2Model", MODEL_NAME)).to(device).eval()
        self._batcher = Batcher(_BATCH_PHOTOS[device.type])

    def embed(self, pictures: Sequence[Picture]) -> np.ndarray:
        """One float32 row of unit length a picture."""
        return self.layers(pictures)[:, -1]

    def layers(self, pictures: Sequence[Picture]) -> np.ndarray:
        """By picture, the unit summary of each of the last layers. The very last is the embedding."""
        rows = self._batcher.map(self._layers, pictures)
        return np.array(rows, np.float32).reshape(len(pictures), LAYERS, self._network.config.hidden_size)

    def _layers(self, pictures: Sequence[Picture]) -> list[np.ndarray]:
        with torch.inference_mode(), full_precision():
            found = self._network(network_input(pictures, SIDE_PX, self._device), output_hidden_states=True)
            summaries = torch.stack([tokens[:, 0] for tokens in found.hidden_states[-LAYERS:]], 1)
            return list(functional.normalize(self._network.layernorm(summaries), dim=-1).cpu().numpy())
