"""The stages of detection, in order. Flink and the Python API drive the same objects."""

from typing import Any

from .cells.stage import Cells
from .compiled import MACHINE_CODE_FOLDER
from .context.stage import Context
from .parse import Terms
from .post import Post
from .settings import Settings
from .stage import STEP_MS, KeyedStage
from .tracking.stage import Track

_WARM_MARK = MACHINE_CODE_FOLDER / "complete"


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        self.terms = Terms(settings)
        self.stages: tuple[KeyedStage[Any, Any, Any], ...] = (
            Context(settings),
            Cells(settings),
            Track(settings),
        )


def is_warm() -> bool:
    return _WARM_MARK.exists()


def warm_up() -> None:
    """Compile every kernel into the cache once, so that no worker has to."""
    pipeline = Pipeline(Settings())
    posts = [Post(str(i), i, 1.0, 1.0, str(i), f"#fire w{i}") for i in range(20)]
    messages = pipeline.terms(posts).messages
    for stage in pipeline.stages:
        messages = [
            sent
            for key, each in messages
            for sent in stage.process(stage.start(key), [each], STEP_MS).messages
        ]
    _WARM_MARK.parent.mkdir(parents=True, exist_ok=True)
    _WARM_MARK.touch()
