"""Static multilingual embeddings: a text's vector is the sum of its word pieces' rows in a table.

Words are cut by longest match, which is many times as fast as the model's own tokeniser. Vectors
are whole numbers, so their products are exact and do not depend on what shared a batch.
"""

from functools import cache
from typing import Any

import numpy as np

from ..compiled import compiled
from ..hashing import EMPTY_HASH, extend, hash_strings, mix
from .glossary import GLOSSARY
from .table import DIMENSIONS, WORD_START, ensure_table
from .terms import HASHTAG, IDEOGRAPH, WORD, Tokens, character_classes

VECTOR_LENGTH = 127
"""The Euclidean length of every vector but that of a text with no words."""
MAX_PIECE_LENGTH = 16
INDEX_SLOTS = 1 << 19

_SLOT = np.dtype([("hash", "u8"), ("row", "i4")])
_WORD_START = ord(WORD_START)


def embed(tokens: Tokens) -> np.ndarray:
    """One int8 row for each text. Links and mentions carry no meaning, and are left out."""
    return _embed(*tokens, *_load_table())


@compiled
def cosine(one: np.ndarray, other: np.ndarray) -> float:
    total = 0
    for i in range(DIMENSIONS):
        total += np.int32(one[i]) * np.int32(other[i])
    return float(total / VECTOR_LENGTH**2)


@cache
def _load_table() -> tuple[np.ndarray, np.ndarray]:
    with np.load(ensure_table()) as table:
        hashes, rows = table["hashes"], table["rows"]
    index = _index(hashes)
    words, glosses = [], []
    for gloss, glossed in GLOSSARY.items():
        slots = [_slot_of(index, each) for each in _piece_hashes(gloss)]
        meaning = np.mean([rows[slot["row"]] for slot in slots if slot["hash"]], axis=0)
        words.append(_piece_hashes(glossed))
        glosses += [np.rint(meaning).astype(np.int8)] * len(words[-1])
    return _index(np.concatenate([hashes, *words])), np.concatenate([rows, glosses])


def _piece_hashes(words: str) -> np.ndarray:
    classes = character_classes()
    return hash_strings(
        [word if classes[ord(word[0])] >= IDEOGRAPH else WORD_START + word for word in words.split()]
    )


@compiled
def _slot_of(index: np.ndarray, piece_hash: Any) -> Any:
    """Linear probing: the slot that holds the hash, or the empty one where it would go."""
    slot = np.int64(piece_hash & np.uint64(INDEX_SLOTS - 1))
    while index[slot]["hash"] != 0 and index[slot]["hash"] != piece_hash:
        slot = (slot + 1) % INDEX_SLOTS
    return index[slot]


@compiled
def _index(hashes: np.ndarray) -> np.ndarray:
    index = np.zeros(INDEX_SLOTS, _SLOT)
    for row in range(len(hashes)):
        slot = _slot_of(index, hashes[row])
        slot["hash"], slot["row"] = hashes[row], row
    return index


@compiled
def _embed(
    code_points: np.ndarray,
    classes: np.ndarray,
    tokens: np.ndarray,
    bounds: np.ndarray,
    index: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    vectors = np.zeros((len(bounds) - 1, DIMENSIONS), np.int8)
    total, prefixes = np.empty(DIMENSIONS, np.int32), np.empty(MAX_PIECE_LENGTH, np.uint64)
    for text in range(len(vectors)):
        total[:] = 0
        for token in tokens[bounds[text] : bounds[text + 1]]:
            at, end = token["start"], token["end"]
            while at < end and (token["kind"] == WORD or token["kind"] == HASHTAG):
                begins_word = at == token["start"] and classes[at] < IDEOGRAPH
                state = extend(EMPTY_HASH, _WORD_START) if begins_word else EMPTY_HASH
                length = min(end - at, MAX_PIECE_LENGTH)
                for i in range(length):
                    prefixes[i] = state = extend(state, code_points[at + i])
                while length:
                    slot = _slot_of(index, mix(prefixes[length - 1]))
                    if slot["hash"] != 0:
                        row = slot["row"]
                        for i in range(DIMENSIONS):
                            total[i] += rows[row, i]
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
