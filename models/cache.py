"""Where files that can be rebuilt are kept."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from .units import DAY_S

UNUSED_S = 30 * DAY_S
"""An edition is deleted after this long with no use: installs that share a cache each have their own."""

_DIGEST = re.compile(r"[0-9a-f]{16}")


def cache_folder() -> Path:
    """`QUADWATCH_CACHE`, or else the user's cache folder."""
    return Path(os.environ.get("QUADWATCH_CACHE") or user_cache_path("quadwatch"))


def built_file(path: Path, build: Callable[[Path], object]) -> Path:
    """Have the file built if it is missing. No reader sees a part of it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            build(draft)
            draft.replace(path)
    return path


def edition_folder(kind: str, digest: str) -> Path:
    """The folder for what is built from sources with this digest of 16 hex digits. It may not exist yet.

    Asking counts as a use. Asking for a new one clears out the editions that nobody uses.
    """
    folder = cache_folder().absolute() / kind / digest
    with suppress(OSError):  # the cache may be read-only, or another process may be at the same work
        if folder.exists():
            os.utime(folder)
        else:
            for other in folder.parent.iterdir():
                if _DIGEST.fullmatch(other.name) and other.stat().st_mtime < time.time() - UNUSED_S:
                    shutil.rmtree(other)
    return folder
