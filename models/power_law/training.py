"""Where word vectors come from: a user's fastText model, history, and training that continues from either."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import fasttext
import numpy as np

from ..errors import InputError
from ..fitted import read_part
from ..settings import Settings
from ..text.terms import fold
from .embedding import MAX_GRAM, MIN_GRAM, Words, as_lines, grams_of

WORDS_PART = "words"
MAX_STARTING_WORDS = 50_000
MAX_DIMENSIONS = 1000
MAX_HISTORY_POSTS = 60_000
MIN_TRAINING_POSTS = 100
MIN_WORD_USES = 3
FASTTEXT_OPTIONS = {
    "model": "skipgram",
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
    chosen = np.linspace(0, len(texts), min(len(texts), MAX_HISTORY_POSTS), endpoint=False).astype(int)
    words = train(as_lines([texts[i] for i in chosen.tolist()]), start).over(start, MAX_STARTING_WORDS)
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
    scales = _STARTING_LENGTH * (1 + np.diff(grams_of(words).indptr))
    numbers = " %.3f" * start.vectors.shape[1]
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{len(words)} {start.vectors.shape[1]}\n")
        for word, vector in zip(words, start.vectors[rows] * scales[:, None], strict=True):
            file.write(f"{word}{numbers % tuple(vector.tolist())}\n")


def read_word_vectors(path: str) -> Words:
    """The first words of a .bin or .vec file, which fastText lists commonest first."""
    try:
        return _read_word_vectors(Path(path), Path(path).stat().st_mtime_ns)
    except OSError as error:
        raise InputError(f"power_law.word_vectors: {path}: {error.strerror}") from None
    except (ValueError, RuntimeError, MemoryError) as error:
        raise InputError(f"power_law.word_vectors: {path} is not a usable fastText model: {error}") from None


@lru_cache(maxsize=1)
def _read_word_vectors(path: Path, _changed_ns: int) -> Words:
    """Every operator in a worker builds every stage, and a published model takes long to read."""
    readers = {".bin": _binary_rows, ".vec": _text_rows}
    if path.suffix not in readers:
        raise ValueError("its name must end in .bin or .vec")
    found: dict[str, np.ndarray] = {}
    for word, vector in islice(readers[path.suffix](path), MAX_STARTING_WORDS):
        found.setdefault(fold(word).lstrip("#@"), vector)
    vectors = np.array(list(found.values()))
    if len(found) < 2 or not 2 <= vectors.shape[1] <= MAX_DIMENSIONS or not np.isfinite(vectors).all():
        raise ValueError(f"it must hold at least two words, each with 2 to {MAX_DIMENSIONS} finite numbers")
    return Words.of(list(found), vectors)


def _binary_rows(path: Path) -> Iterable[tuple[str, np.ndarray]]:
    model = fasttext.load_model(str(path))
    return ((word, model.get_word_vector(word)) for word in model.get_words(on_unicode_error="replace"))


def _text_rows(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    with path.open("rb") as file:
        header = file.readline(100).split()
        if len(header) != 2 or not all(map(bytes.isdigit, header)):
            raise ValueError("its first line must give the number of words and of dimensions")
        count, dimensions = map(int, header)
        for number in range(2, count + 2):
            fields = file.readline().split()
            if len(fields) != dimensions + 1:
                raise ValueError(f"line {number} is not a word and {dimensions} numbers")
            yield fields[0].decode(errors="replace"), np.array(fields[1:], np.float32)
