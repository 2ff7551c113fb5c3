"""Sentence-BERT: the transformer's vector for a whole text. Only fitting uses it."""

import html
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import regex

from ..errors import InputError
from ..text.table import MODEL_NAME

MAX_PIECES = 64
"""The transformer reads this much of a text, about 250 characters, which bounds the time of a fit."""

_CLUTTER = regex.compile(r"(?:https?://|www\.)[!-~]*|@\w+|#")


def plain(text: str) -> str:
    """Without links and mentions, which cost the transformer a third of its time and mean nothing to it."""
    return " ".join(_CLUTTER.sub(" ", html.unescape(text)).split())


def encode_sentences(texts: Sequence[str]) -> np.ndarray:
    """A unit vector for each text."""
    model = _model()
    distinct, rows = np.unique(np.array(texts, object), return_inverse=True)
    pieces = model.tokenizer(distinct.tolist(), truncation=True, max_length=MAX_PIECES)["input_ids"]
    lengths = np.array(list(map(len, pieces)))
    # Texts of one length need no padding. The library would batch them by their characters.
    alike = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
    vectors = np.concatenate([model.encode(list(distinct[each]), show_progress_bar=False) for each in alike])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors[np.concatenate(alike).argsort()][rows]


@cache
def _model() -> Any:
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        model = SentenceTransformer(MODEL_NAME)
    except OSError as error:
        raise InputError(f"could not fetch {MODEL_NAME}: connect to huggingface.co once ({error})") from None
    model.max_seq_length = MAX_PIECES
    # Where the CPU has bfloat16 it is three times as fast, at a cosine of over 0.99 with the exact vectors.
    if model.device.type == "cpu" and getattr(torch.cpu, "get_capabilities", dict)().get("avx512_bf16"):
        model.to(torch.bfloat16)
    return model
