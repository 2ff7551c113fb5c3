"""What has to be on disk before the first run: the token table, and the compiled kernels."""

from ..models.errors import InputError
from .progress import Status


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
