"""Deleting output files once they are old. Flink's file sink keeps them for ever."""

import contextlib
import time
from pathlib import Path

from pyflink.datastream import ProcessFunction

from ..models.units import DAY_S

_SWEEP_EVERY_S = 600


class Expire(ProcessFunction):
    """Takes any stream as its pulse, and sends nothing."""

    def __init__(self, folders: list[Path], retention_days: float) -> None:
        self._folders = folders
        self._retention_s = retention_days * DAY_S
        self._swept_s = 0.0

    def process_element(self, value: object, ctx: ProcessFunction.Context) -> None:
        if (now_s := time.time()) - self._swept_s >= _SWEEP_EVERY_S:
            self._swept_s = now_s
            for folder in self._folders:
                delete_older(folder, now_s - self._retention_s)


def delete_older(folder: Path, limit_s: float) -> None:
    """Only files that a sink has committed, and the hourly folders that this leaves empty."""
    for part in list(folder.glob("*/part-*")):
        if part.stat().st_mtime < limit_s:
            part.unlink()
            with contextlib.suppress(OSError):
                part.parent.rmdir()
