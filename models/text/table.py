"""Finds the token table in the cache, and has it built there when it is missing."""

from pathlib import Path

from ..cache import built_file, cache_folder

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
    return built_file(table_path(), _distil)


def _distil(path: Path) -> None:
    from .distil import distil  # imports torch, which nothing else on the stream needs

    distil(path)
