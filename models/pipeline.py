"""The stages of detection, in order. Flink and the Python API drive the same objects."""

import pkgutil
from itertools import product
from typing import Any

from filelock import FileLock

from .compiled import MACHINE_CODE_FOLDER
from .parse import Terms
from .post import Post
from .privacy_settings import PrivacySettings
from .settings import Settings
from .stage import STEP_MS, KeyedStage

_WARM_MARK = MACHINE_CODE_FOLDER / "complete"
_STAGE_CLASSES = {
    "context": "context.stage:Context",
    "cells": "cells.stage:Cells",
    "grids": "convtree.stage:Grids",
    "verify": "power_law.stage:Verify",
    "gate": "photos.gate:Gate",
    "track": "tracking.stage:Track",
}
_CHECKED_BY_STAGES = ("method", "categories", "semantic")


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        warm_up()
        self.terms = Terms(settings)
        self.stages = _stages(settings)


def stage_class(name: str) -> Any:
    """Imported on demand, so that no method pays for the libraries of another."""
    return pkgutil.resolve_name(f"{__package__}.{_STAGE_CLASSES[name]}")


def check_settings(settings: Settings) -> None:
    """Raise now the `InputError` that a wrong model or category would raise inside a job."""
    plain = Settings()
    if settings.model or any(getattr(settings, name) != getattr(plain, name) for name in _CHECKED_BY_STAGES):
        Pipeline(settings)


def is_warm() -> bool:
    return _WARM_MARK.exists()


def warm_up() -> None:
    """Compile every kernel into the cache, once. Processes that did so side by side could corrupt it."""
    if is_warm():
        return
    with FileLock(_WARM_MARK.with_name("lock")):
        if not is_warm():
            _run_every_kernel()
            _WARM_MARK.touch()


def _stages(settings: Settings) -> tuple[KeyedStage[Any, Any, Any], ...]:
    return tuple(stage_class(name)(settings) for name in settings.stage_names)


def _run_every_kernel() -> None:
    from .power_law.stage import warm_up as warm_up_power_law

    texts = (f"#fire w{i} x{i} y{i}" for i in range(100))
    posts = [Post(str(i), i**2 * 3000, 1.0, 1.0 + i / 10_000, str(i), text) for i, text in enumerate(texts)]
    warm_up_power_law()
    # numba compiles apart for a column of one row, since it is contiguous.
    for method, some in product(("default", "convtree", "semconvtree"), (posts, posts[:1])):
        messages = Terms(Settings())(some).messages
        for stage in _stages(Settings(method=method, privacy=PrivacySettings(pseudonyms=False))):
            outputs = [stage.process(stage.start(key), [each], STEP_MS) for key, each in messages]
            messages = [sent for output in outputs for sent in output.messages]
