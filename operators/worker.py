"""What the operators in one Python worker process share."""

import gc
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..models.cache import built_file
from ..models.settings import Settings
from ..models.text.table import table_path

if TYPE_CHECKING:
    from ..models.pipeline import Pipeline

SWITCH_INTERVAL_S = 0.0002
"""A stage that comes back from a kernel waits this long for the GIL, hundreds of times in a batch."""


def load_pipeline(settings: Settings) -> "Pipeline":
    prepare_worker()
    from ..models.pipeline import Pipeline

    pipeline = Pipeline(settings)
    gc.freeze()  # or each full collection walks through every library
    return pipeline


def prepare_worker() -> None:
    """Models are imported after this, so the process that only builds the job graph never loads them."""
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    _install_shipped_table()
    from ..models.pipeline import warm_up

    warm_up()


def _install_shipped_table() -> None:
    """A submitted job brings the token table along, since a worker may have no internet to build one with.

    Flink puts each file that a job ships on the Python path.
    """
    cached = table_path()
    shipped = next((path for path in map(Path, sys.path) if path.name == cached.name), None)
    if shipped:
        built_file(cached, partial(shutil.copyfile, shipped))
