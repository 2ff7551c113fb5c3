"""The stages of detection, in order. Flink and the Python API drive the same objects."""

from typing import Any

from filelock import FileLock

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
        warm_up()
        self.terms = Terms(settings)
        self.stages = _stages(settings)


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
    return Context(settings), Cells(settings), Track(settings)


def _run_every_kernel() -> None:
    texts = (f"#fire w{i} x{i} y{i}" for i in range(20))
    posts = [Post(str(i), i, 1.0, 1.0 + i / 10_000, str(i), text) for i, text in enumerate(texts)]
    # numba compiles apart for a column of one row, since it is contiguous.
    for some in (posts, posts[:1]):
        messages = Terms(Settings())(some).messages
        for stage in _stages(Settings()):
            outputs = [stage.process(stage.start(key), [each], STEP_MS) for key, each in messages]
            messages = [sent for output in outputs for sent in output.messages]
