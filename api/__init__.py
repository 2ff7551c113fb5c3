"""Quadwatch from Python: the same detection as the Flink job, in a plain loop that needs no Java."""

from ..formats.errors import InputError
from ..formats.results import Results
from .detection import RejectedPostsWarning, detect, run

__all__ = ["InputError", "RejectedPostsWarning", "Results", "detect", "run"]
