"""What the operators in one Python worker process share."""

import builtins
from typing import TYPE_CHECKING

from ..models.settings import Settings

if TYPE_CHECKING:
    from ..models.pipeline import Pipeline


def load_pipeline(settings: Settings) -> "Pipeline":
    """Imported late, so that the process which only builds the job graph never loads the models."""
    _restore_print()
    from ..models.pipeline import Pipeline

    return Pipeline(settings)


def _restore_print() -> None:
    """PyFlink's worker swaps `print` for a method, which numba cannot load with. Output is still logged."""
    owner = getattr(builtins.print, "__self__", None)
    builtins.print = getattr(owner, "_print", builtins.print)
