"""Distils the multilingual transformer into one static vector for each piece of its vocabulary.

Each piece goes through the model once, alone. The results are reduced by PCA, and frequent pieces
are weighted down by smooth inverse frequency (Arora, Liang and Ma, 2017), so that a post's vector
is just the sum of its pieces' rows.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sklearn.decomposition import PCA
from transformers.utils import logging

from ..hashing import hash_strings
from .table import DIMENSIONS, MODEL_NAME, WORD_START, ModelUnavailableError
from .terms import LETTER, character_classes, fold

PIECES_PER_ROW = 62
ROWS_PER_PASS = 24
HALF_WEIGHT_FREQUENCY = 1e-4
PCA_SAMPLE_STRIDE = 4


def distil(path: Path) -> None:
    logging.disable_progress_bar()
    try:
        model: Any = SentenceTransformer(MODEL_NAME, device="cpu")
    except OSError as error:
        raise ModelUnavailableError(
            f"could not fetch {MODEL_NAME}: connect to huggingface.co once, or copy {path.name} "
            f"from the cache of a machine that has it ({error})"
        ) from error
    vocabulary = json.loads(model.tokenizer.backend_tokenizer.to_str())["model"]["vocab"]
    log_frequency = np.array([score for _, score in vocabulary])
    # Text is case-folded, so each folded piece takes the vector of its commonest spelling.
    spellings = {fold(vocabulary[i][0]): i for i in np.argsort(log_frequency, kind="stable").tolist()}
    pieces = {piece: i for piece, i in spellings.items() if _is_part_of_a_word(piece)}
    ids = np.array(list(pieces.values()))

    vectors = _read_alone(model, ids)
    pca = PCA(DIMENSIONS, random_state=0).fit(vectors[::PCA_SAMPLE_STRIDE])
    vectors = pca.transform(vectors)
    vectors *= (HALF_WEIGHT_FREQUENCY / (HALF_WEIGHT_FREQUENCY + np.exp(log_frequency[ids])))[:, None]
    rows = np.rint(vectors * (127 / np.abs(vectors).max())).astype(np.int8)
    np.savez(path, hashes=hash_strings(list(pieces)), rows=rows)


def _is_part_of_a_word(piece: str) -> bool:
    code_points = [ord(character) for character in piece.removeprefix(WORD_START)]
    return bool(code_points) and character_classes().take(code_points, mode="clip").min() >= LETTER


def _read_alone(model: Any, ids: np.ndarray) -> np.ndarray:
    """The model's output for each piece as a sentence of its own.

    Many pieces share one pair of start and end marks and are masked from each other, which is three
    times as fast as a sentence each.
    """
    pieces = torch.from_numpy(np.pad(ids, (0, -len(ids) % PIECES_PER_ROW))).view(-1, PIECES_PER_ROW)
    marks = torch.tensor([model.tokenizer.cls_token_id, model.tokenizer.sep_token_id])
    positions = torch.tensor([[0, 2] + [1] * PIECES_PER_ROW])
    visible = torch.eye(PIECES_PER_ROW + 2, dtype=torch.bool)
    visible[:, :2] = True
    outputs = []
    with torch.inference_mode():
        for rows in torch.cat([marks.expand(len(pieces), 2), pieces], 1).split(ROWS_PER_PASS):
            states = model[0].auto_model(
                input_ids=rows,
                position_ids=positions,
                token_type_ids=torch.zeros_like(rows),
                attention_mask=visible.expand(len(rows), 1, -1, -1),
            )
            outputs.append(states.last_hidden_state[:, 2:].flatten(0, 1).numpy())
    return np.concatenate(outputs)[: len(ids)]
