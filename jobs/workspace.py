"""The scratch folder of one run, through which the command and its Flink job talk."""

from pathlib import Path


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.settings = root / "settings.json"
        self.spool = root / "spool"
        self.updates = root / "updates"
        self.notes = root / "notes"
        self.checkpoints = root / "checkpoints"
        self.scratch = root / "tmp"
        self.log = root / "flink.log"
        self.finished = root / "finished"
