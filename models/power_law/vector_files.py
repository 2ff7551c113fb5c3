"""Reads a user's fastText model."""

import mmap
import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

import fasttext
import numpy as np

from ..errors import InputError
from ..text.terms import fold
from .embedding import Words

MAX_STARTING_WORDS = 50_000
MAX_DIMENSIONS = 1000

_MAGIC = struct.pack("<i", 793712314)
_HEADER = struct.Struct("<64xi16xq")
"""Past the version and the options: the dictionary's entries, and how many n-grams pruning left."""
_ENTRY_END_BYTES = 10
"""After a word: a zero, its count and its kind."""
_MATRIX = struct.Struct("<BQQ")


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
    _check_whole(path)
    model = fasttext.load_model(str(path))
    return ((str(word), model.get_word_vector(word)) for word in model.get_words(on_unicode_error="replace"))


def _check_whole(path: Path) -> None:
    """Given half a download, fastText reads on for ever or takes the missing numbers to be zeros."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[: len(_MAGIC)] != _MAGIC:
            raise ValueError("it does not begin as a .bin file does")
        try:
            entries, pruned = _HEADER.unpack_from(data)
            at = _HEADER.size
            for _ in range(entries):
                if (at := data.find(b"\0", at)) < 0:
                    raise ValueError("it is cut short")
                at += _ENTRY_END_BYTES
            at += 8 * max(pruned, 0)
            for _ in ("input", "output"):
                quantised, rows, columns = _MATRIX.unpack_from(data, at)
                if quantised:
                    raise ValueError("it is quantised")
                at += _MATRIX.size + 4 * rows * columns
        except struct.error:
            raise ValueError("it is cut short") from None
        if at > len(data):
            raise ValueError("it is cut short")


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
