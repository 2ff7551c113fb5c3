"""Trains word vectors with fastText, from nothing or continuing from a user's model or from history."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import fasttext
import numpy as np

from ..fitted import read_part
from ..settings import Settings
from .embedding import MAX_GRAM, MIN_GRAM, Words, as_lines, grams_of
from .vector_files import MAX_STARTING_WORDS, read_word_vectors

WORDS_PART = "words"
MAX_HISTORY_POSTS = 60_000
MIN_TRAINING_POSTS = 100
MIN_WORD_USES = 3
FASTTEXT_OPTIONS = {
    # Three times as fast as skip-gram, and it brings an event's posts about as close together.
    "model": "cbow",
    "loss": "hs",  # negative sampling fills a 40 MB table for every training, however small
    "thread": 1,  # on more, no two runs give the same vectors
    "minCount": MIN_WORD_USES,
    "minn": MIN_GRAM,
    "maxn": MAX_GRAM,
    # The defaults of these three suit billions of words. On one day's posts they learn next to nothing.
    "lr": 0.1,
    "t": 1e-3,
    "bucket": 50_000,
    "label": " ",  # no word starts with it, so none is taken for a label
    "verbose": 0,
}
_STARTING_LENGTH = 2.0
"""About that of a trained vector, so that a known word is neither frozen nor forgotten."""


def fit_words(texts: Sequence[str], settings: Settings) -> Words | None:
    """The model folder's part, from an even sample of history. None if there is nothing to learn from."""
    path = settings.power_law.word_vectors
    start = Words.empty() if path is None else read_word_vectors(path)
    count = min(len(texts), MAX_HISTORY_POSTS)
    lines = as_lines([texts[i * len(texts) // count] for i in range(count)])
    words = train(lines, start).over(start, MAX_STARTING_WORDS)
    return words if words.words else None


def starting_words(settings: Settings) -> Words:
    """The user's model, or else the model folder's, or else none."""
    if (path := settings.power_law.word_vectors) is not None:
        return read_word_vectors(path)
    return read_part(settings.model, WORDS_PART, Words) or Words.empty()


def train(lines: Sequence[str], start: Words) -> Words:
    """New vectors for the words that these lines use often enough. It releases the GIL as it trains."""
    uses = Counter(word for line in lines for word in line.split())
    frequent = {word for word, count in uses.items() if count >= MIN_WORD_USES}
    dimensions = start.vectors.shape[1]
    if len(lines) < MIN_TRAINING_POSTS or len(frequent) < 2:
        return Words.empty(dimensions)
    with tempfile.TemporaryDirectory(prefix="quadwatch-words-") as folder:
        corpus, known = Path(folder, "posts.txt"), Path(folder, "known.vec")
        corpus.write_bytes("".join(f"{line}\n" for line in lines).encode())
        _write_starting_rows(known, start, [i for i, word in enumerate(start.words) if word in frequent])
        try:
            model = fasttext.train_unsupervised(
                str(corpus), dim=dimensions, pretrainedVectors=str(known), **FASTTEXT_OPTIONS
            )
        except RuntimeError as error:
            # It would diverge again after every restart, so the old vectors have to serve.
            if "NaN" in str(error):
                return Words.empty(dimensions)
            raise
    words = sorted(frequent, key=lambda word: (-uses[word], word))
    return Words.of(words, np.array([model.get_word_vector(word) for word in words]))


def _write_starting_rows(path: Path, start: Words, rows: list[int]) -> None:
    """fastText averages a word's row with those of its n-grams, which start near zero: make up for that."""
    words = [start.words[row] for row in rows]
    scales = _STARTING_LENGTH * (1 + np.bincount(grams_of(words)[1], minlength=len(words)))
    numbers = " %.3f" * start.vectors.shape[1]
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{len(words)} {start.vectors.shape[1]}\n")
        for word, vector in zip(words, start.vectors[rows] * scales[:, None], strict=True):
            file.write(f"{word}{numbers % tuple(vector.tolist())}\n")
