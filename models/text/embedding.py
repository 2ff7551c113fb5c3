"""Static multilingual embeddings: a text's vector is the sum of its word pieces' rows in a table.

Words are cut by longest match, which is many times as fast as the model's own tokeniser. A piece
counts by its share of its word, since names and rare words fall into fragments that mean nothing.
Concepts from the glossary are added. Vectors are whole numbers, so their products are exact and do
not depend on what shared a batch.
"""

from functools import cache

import numpy as np

from ..compiled import compiled
from ..hashing import EMPTY_HASH, extend, mix
from .glossary import GLOSSES, find_concepts
from .index import build_index, slot_of
from .table import DIMENSIONS, WORD_START, ensure_table
from .terms import HASHTAG, IDEOGRAPH, WORD, Tokens, tokenise

VECTOR_LENGTH = 127
"""The Euclidean length of every vector but that of a text with no words."""
MAX_PIECE_LENGTH = 16
WHOLE_WORD = 16
"""The weight of a piece that is a word."""
GLOSS_WEIGHT = 3
"""In lengths of a vector. A concept then counts about as much as two telling words."""

_WORD_START = ord(WORD_START)


def embed(tokens: Tokens) -> np.ndarray:
    """One int8 row for each text. Links and mentions carry no meaning, and are left out."""
    return _embed(*tokens, find_concepts(tokens), *_load_table())


@compiled
def cosine(one: np.ndarray, other: np.ndarray) -> float:
    total = 0
    for i in range(DIMENSIONS):
        total += np.int32(one[i]) * np.int32(other[i])
    return float(total / VECTOR_LENGTH**2)


@cache
def _load_table() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    with np.load(ensure_table()) as table:
        index, rows = build_index(table["hashes"]), table["rows"]
    no_concepts, no_glosses = np.zeros((len(GLOSSES), 0), bool), np.zeros((0, DIMENSIONS), np.int32)
    glosses = _embed(*tokenise(list(GLOSSES.values())), no_concepts, index, rows, no_glosses)
    return index, rows, glosses.astype(np.int32) * (GLOSS_WEIGHT * WHOLE_WORD)


@compiled
def _embed(
    code_points: np.ndarray,
    classes: np.ndarray,
    tokens: np.ndarray,
    bounds: np.ndarray,
    concepts: np.ndarray,
    index: np.ndarray,
    rows: np.ndarray,
    glosses: np.ndarray,
) -> np.ndarray:
    vectors = np.zeros((len(bounds) - 1, DIMENSIONS), np.int8)
    total, prefixes = np.empty(DIMENSIONS, np.int32), np.empty(MAX_PIECE_LENGTH, np.uint64)
    for text in range(len(vectors)):
        total[:] = 0
        for concept in range(len(glosses)):
            if concepts[text, concept]:
                total += glosses[concept]
        for token in tokens[bounds[text] : bounds[text + 1]]:
            at, end = token["start"], token["end"]
            while at < end and (token["kind"] == WORD or token["kind"] == HASHTAG):
                begins_word = at == token["start"] and classes[at] < IDEOGRAPH
                state = extend(EMPTY_HASH, _WORD_START) if begins_word else EMPTY_HASH
                length = min(end - at, MAX_PIECE_LENGTH)
                for i in range(length):
                    prefixes[i] = state = extend(state, code_points[at + i])
                while length:
                    slot = slot_of(index, mix(prefixes[length - 1]))
                    if slot["hash"] != 0:
                        row, weight = slot["row"], np.int32(WHOLE_WORD)
                        if classes[at] < IDEOGRAPH:
                            weight = np.int32(WHOLE_WORD * length // (end - token["start"]))
                        for i in range(DIMENSIONS):
                            total[i] += weight * rows[row, i]
                        break
                    length -= 1
                at += max(length, 1)
        squares = 0
        for i in range(DIMENSIONS):
            squares += np.int64(total[i]) ** 2
        scale = VECTOR_LENGTH / np.sqrt(max(squares, 1))
        for i in range(DIMENSIONS):
            vectors[text, i] = np.rint(total[i] * scale)
    return vectors
