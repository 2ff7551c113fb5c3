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
from .index import MISSING, build_index, row_of
from .table import DIMENSIONS, WORD_START, ensure_table
from .terms import HASHTAG, IDEOGRAPH, WORD, Tokens, tokenise

VECTOR_LENGTH = 127
"""The Euclidean length of every vector but that of a text with no words."""
MAX_PIECE_LENGTH = 16
MIN_FRAGMENT_LENGTH = 3
"""A shorter end of a word is left out."""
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
def _load_table() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    with np.load(ensure_table()) as table:
        index, rows = build_index(table["hashes"]), table["rows"]
    no_concepts, no_glosses = np.zeros((len(GLOSSES), 0), bool), np.zeros((0, DIMENSIONS), np.int8)
    return *index, rows, _embed(*tokenise(list(GLOSSES.values())), no_concepts, *index, rows, no_glosses)


@compiled
def _embed(
    code_points: np.ndarray,
    classes: np.ndarray,
    tokens: np.ndarray,
    bounds: np.ndarray,
    concepts: np.ndarray,
    sieve: np.ndarray,
    slots: np.ndarray,
    rows: np.ndarray,
    glosses: np.ndarray,
) -> np.ndarray:
    pieces, weights, piece_bounds = _cut(code_points, classes, tokens, bounds, sieve, slots)
    vectors, total = np.empty((len(bounds) - 1, DIMENSIONS), np.int8), np.empty(DIMENSIONS, np.int32)
    for text in range(len(vectors)):
        total[:] = 0
        for concept in range(len(glosses)):
            if concepts[text, concept]:
                for i in range(DIMENSIONS):
                    total[i] += GLOSS_WEIGHT * WHOLE_WORD * glosses[concept, i]
        for piece in range(piece_bounds[text], piece_bounds[text + 1]):
            row, weight = pieces[piece], weights[piece]
            for i in range(DIMENSIONS):
                total[i] += np.int16(weight * rows[row, i])
        squares = 0
        for i in range(DIMENSIONS):
            squares += np.int64(total[i]) * total[i]
        scale = np.float32(VECTOR_LENGTH / np.sqrt(max(squares, 1)))
        for i in range(DIMENSIONS):
            vectors[text, i] = np.int32(np.rint(np.float32(total[i]) * scale))
    return vectors


@compiled
def _cut(
    code_points: np.ndarray,
    classes: np.ndarray,
    tokens: np.ndarray,
    bounds: np.ndarray,
    sieve: np.ndarray,
    slots: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows and weights of all pieces, and the bounds between the texts."""
    pieces, weights = np.empty(len(code_points), np.uint32), np.empty(len(code_points), np.int8)
    piece_bounds, count = np.zeros(len(bounds), np.int64), 0
    prefixes = np.empty(MAX_PIECE_LENGTH, np.uint64)
    for text in range(len(bounds) - 1):
        for token in range(bounds[text], bounds[text + 1]):
            start, end, kind = tokens[token]["start"], tokens[token]["end"], tokens[token]["kind"]
            at = start if kind in (WORD, HASHTAG) else end
            while at < end:
                is_spaced = classes[at] < IDEOGRAPH
                if is_spaced and at > start and end - at < MIN_FRAGMENT_LENGTH:
                    break
                state = extend(EMPTY_HASH, _WORD_START) if is_spaced and at == start else EMPTY_HASH
                length = min(end - at, MAX_PIECE_LENGTH)
                for i in range(length):
                    prefixes[i] = state = extend(state, code_points[np.uint64(at + i)])
                while length:
                    row = row_of(sieve, slots, mix(prefixes[length - 1]))
                    if row != MISSING:
                        share = np.uint32(WHOLE_WORD * length) // np.uint32(end - start)
                        pieces[count], weights[count] = row, share if is_spaced else WHOLE_WORD
                        count += 1
                        break
                    length -= 1
                at += max(length, 1)
        piece_bounds[text + 1] = count
    return pieces, weights, piece_bounds
