"""What has to be on disk before the first run: the token table, the compiled kernels and the photo models."""

from ..models.errors import InputError
from ..models.settings import Settings
from .progress import Status


def set_up(status: Status) -> None:
    """`quadwatch setup`. A run fetches the photo models only when it meets its first photo."""
    from ..models.photos.examiner import Examiner

    prepare_models(status)
    status.begin("Checking the photo models, which the first run downloads")
    Examiner(Settings().photos.coherence)


def prepare_run(settings: Settings, status: Status) -> None:
    """A model that does not suit the settings is refused here, where it would otherwise fail the job."""

    from ..models.pipeline import check_settings

    prepare_models(status)
    check_settings(settings)
    if settings.model and settings.photos.enabled:
        from ..models.photos.review import Reviewer

        Reviewer(settings)


def prepare_models(status: Status) -> None:
    """Done here once, or every worker would download and compile the same things at the same time."""
    from ..models import pipeline
    from ..models.text.table import ModelUnavailableError, ensure_table

    status.begin("Checking the language model, which the first run downloads")
    try:
        ensure_table()
    except ModelUnavailableError as error:
        raise InputError(str(error)) from None
    if not pipeline.is_warm():
        status.begin("Compiling the detection code, on the first run only")
        pipeline.warm_up()
