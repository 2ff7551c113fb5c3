"""Generated pictures, and networks of the real kinds that are tiny, seeded and need no download."""

import io

import numpy as np
import torch
from PIL import Image
from quadwatch.models.photos.device import CPU
from quadwatch.models.photos.embedding import Embedder
from quadwatch.models.photos.examiner import Examiner
from quadwatch.models.photos.people import PersonDetector


def picture(seed, width=320, height=240):
    """Coloured clouds with detail at several scales. Two seeds give unrelated pictures."""
    random = np.random.default_rng(seed)
    layers = [random.integers(0, 256, (cells * 3, cells * 4, 3), np.uint8) for cells in (1, 3, 9)]
    return np.mean([Image.fromarray(layer).resize((width, height)) for layer in layers], 0).astype(np.uint8)


def encoded(pixels, kind="JPEG", **options):
    out = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(out, kind, **options)
    return out.getvalue()


def tiny_dinov2():
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    return Dinov2Model(
        Dinov2Config(hidden_size=16, num_hidden_layers=3, num_attention_heads=2, image_size=168)
    )


def tiny_detr():
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    torch.manual_seed(0)
    backbone = ResNetConfig(embedding_size=4, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"])
    sizes = {"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "num_queries": 4}
    labels = {"id2label": {0: "other", 1: "person"}, "label2id": {"other": 0, "person": 1}}
    config = DetrConfig(backbone_config=backbone, encoder_layers=1, decoder_layers=1, **sizes, **labels)
    return DetrForObjectDetection(config)


def tiny_examiner(settings):
    """It sees nobody in any picture, and its embeddings tell little but colour."""
    return Examiner(settings, Embedder(CPU, tiny_dinov2()), PersonDetector(CPU, tiny_detr()))
