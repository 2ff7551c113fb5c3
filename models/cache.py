"""Where files that can be rebuilt are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """`QUADWATCH_CACHE`, or else the user's cache folder."""
    return Path(os.environ.get("QUADWATCH_CACHE") or user_cache_path("quadwatch"))
