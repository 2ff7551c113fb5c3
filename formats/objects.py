"""Posts that arrive as Python objects, turned into the values that JSON would have held."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..models.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Posts: TypeAlias = "Iterable[Mapping[str, Any]] | pd.DataFrame"

_REQUIRED_FIELDS = ("id", "time", "lat", "lon", "user", "text")
_PLAIN_TYPES = frozenset((str, float, int))


def as_json_fields(posts: Posts) -> Iterator[object]:
    """One value for each post. Whatever is no mapping passes through, for validation to reject."""
    # Whoever holds a DataFrame has loaded pandas, and nobody else should wait for it.
    pandas = sys.modules.get("pandas")
    missing = (pandas.NA, pandas.NaT) if pandas else ()
    if pandas and isinstance(posts, pandas.DataFrame):
        posts = _rows(posts)
    elif isinstance(posts, str | bytes | os.PathLike | Mapping):
        raise InputError(f"expected an iterable of post dicts or a DataFrame, not a {type(posts).__name__}")
    for post in posts:
        if isinstance(post, Mapping):
            yield {
                name: value if type(value) in _PLAIN_TYPES and value == value else _json_value(value, missing)
                for name, value in post.items()
            }
        else:
            yield post


def _rows(frame: Any) -> Iterator[dict[str, Any]]:
    if any(name in _REQUIRED_FIELDS and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if len(frame) and (absent := [name for name in _REQUIRED_FIELDS if name not in frame.columns]):
        raise InputError(f"the DataFrame has no column {', '.join(absent)}")
    names = list(frame.columns)
    return (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def _json_value(value: object, missing: tuple[object, ...]) -> object:
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")  # in finer units it would become an integer
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if value == value else None
    if any(value is mark for mark in missing):
        return None
    return value.isoformat() if isinstance(value, datetime) else value
