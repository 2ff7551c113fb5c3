"""Following a folder that Flink's file sink writes to, with a memory that does not grow."""

from pathlib import Path

import msgspec

from ..models.units import HOUR_S

SETTLE_NS = HOUR_S * 10**9
"""Sink files appear out of order by at most the length of a checkpoint, which is far less than this."""


class SinkCursor(msgspec.Struct):
    settled_ns: int = 0
    """Every file up to this time has been read..."""
    recent: dict[str, int] = {}
    """...and so have these later ones. A reader adds each file's name and time."""

    def unread(self, folder: Path) -> list[tuple[int, str]]:
        """Times and names, in order of writing: the names are random, and the hours follow the job's zone."""
        found = []
        for hour in folder.glob("*/"):
            if _changed_ns(hour) > self.settled_ns:
                names = (f"{hour.name}/{part.name}" for part in hour.glob("part-*"))
                found += [(_changed_ns(folder / name), name) for name in names if name not in self.recent]
        unread = sorted(each for each in found if each[0] > self.settled_ns)
        read_until_ns = unread[0][0] if unread else max(self.recent.values(), default=0)
        self.settled_ns = max(self.settled_ns, read_until_ns - SETTLE_NS)
        self.recent = {name: time_ns for name, time_ns in self.recent.items() if time_ns > self.settled_ns}
        return unread


def _changed_ns(path: Path) -> int:
    """0 for what the job has just deleted for its age."""
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return 0
