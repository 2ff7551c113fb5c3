"""Quadwatch from Python, with no Java: the Flink job's detection in a plain loop, and its saved state."""

from ..formats.results import Results
from ..models.errors import InputError
from .detection import RejectedPostsWarning, detect, run
from .state import State, read_state

__all__ = ["InputError", "RejectedPostsWarning", "Results", "State", "detect", "read_state", "run"]
