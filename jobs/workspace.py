"""The scratch folder of one run, through which the command and its Flink job talk."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.settings = root / "settings.json"
        self.options = root / "options.json"
        self.photo_options = root / "photo-options.json"
        self.photo_input = root / "photo-input.jsonl"
        self.spool = root / "spool"
        self.updates = root / "updates"
        self.notes = root / "notes"
        self.checkpoints = root / "checkpoints"
        self.scratch = root / "tmp"
        self.log = root / "flink.log"
        self.finished = root / "finished"
        self.photos_pending = root / "photos-pending"


@contextmanager
def temporary_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="quadwatch-", ignore_cleanup_errors=True) as folder:
        yield Workspace(Path(folder).absolute())
