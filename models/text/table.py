"""Finds the token table in the cache, and has it built there when it is missing."""

import tempfile
from pathlib import Path

from ..cache import cache_folder

MODEL_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TABLE_VERSION = 2
DIMENSIONS = 128
MANNER_DIMENSIONS = 3
"""The first ones tell small words from names and nouns, and formal from casual: not what a text is about."""
WORD_START = "▁"
"""What the model's vocabulary puts before a piece that begins a word."""


class ModelUnavailableError(RuntimeError):
    """The embedding model is not on this machine, and could not be fetched."""


def table_path() -> Path:
    return cache_folder() / f"token-table-v{TABLE_VERSION}.npz"


def ensure_table() -> Path:
    """The table's path. The first call on a machine downloads the model and takes a minute or two."""
    path = table_path()
    if not path.exists():
        from .distil import distil  # imports torch, which nothing else on the stream needs

        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            distil(draft)
            draft.replace(path)
    return path
