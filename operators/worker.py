"""What the operators in one Python worker process share."""

from typing import TYPE_CHECKING

from ..models.settings import Settings

if TYPE_CHECKING:
    from ..models.pipeline import Pipeline


def load_pipeline(settings: Settings) -> "Pipeline":
    """Imported late, so that the process which only builds the job graph never loads the models."""
    from ..models.pipeline import Pipeline

    return Pipeline(settings)
