"""The one way in which this package compiles a function with numba."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config as numba_config

from .cache import edition_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def _sources_digest() -> str:
    digest = hashlib.sha256(f"{numba.__version__} {__file__}".encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"@compiled" in source:
            digest.update(b"%d %b" % (path.stat().st_mtime_ns, source))
    return digest.hexdigest()[:16]


# numba renews a cached function when its own file changes, but not when one that it calls does.
# A folder for each state of the sources keeps an upgrade from running old machine code.
# Their times count too, as they do for numba.
MACHINE_CODE_FOLDER = edition_folder("compiled", _sources_digest())


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later processes.

    A kernel lets go of the GIL, so the stages in one Flink worker run side by side.
    """
    config: Any = numba_config
    usual, config.CACHE_DIR = config.CACHE_DIR, os.fspath(MACHINE_CODE_FOLDER)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        config.CACHE_DIR = usual
