"""Events that a reader has marked right or wrong, kept as labelled groups for `quadwatch train`."""

import logging
import os
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..formats.groups import GROUPS_FORMAT_VERSION, read_groups
from ..formats.lines import MAX_LINE_BYTES
from ..models.errors import InputError
from ..models.event import CitedPost, Update
from ..models.topics.settings import NO_EVENT

MARKS_FILE = "labels.jsonl"

_log = logging.getLogger(__name__)


class Marks:
    """The file is only ever appended to. A later line for an event replaces an earlier one."""

    def __init__(self, path: Path) -> None:
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"--labels needs a file in a folder that exists, and {path} is none")
        self.path = path
        self.labels: dict[str, str] = {}
        if path.exists() and path.stat().st_size:
            groups = read_groups([path], MAX_LINE_BYTES, _log.warning, labelled=True)
            self.labels = {group.id: group.label for group in groups}

    def mark(self, event: Update, posts: list[CitedPost], right: bool) -> str:
        if not posts:
            raise InputError("the event has no posts to learn from")
        label = event.category if right else NO_EVENT
        line = _group_line(event.id, label, posts)
        with self.path.open("a+b", buffering=0) as file:
            size = file.tell()
            # An editor may have left the last line open.
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                line = b"\n" + line
            if file.write(line) != len(line):
                file.truncate(size)
                raise OSError("the disk is full")
            os.fsync(file.fileno())
        self.labels[event.id] = label
        return label


def _group_line(event_id: str, label: str, posts: list[CitedPost]) -> bytes:
    """A large event is thinned evenly, to a line that `train` takes."""
    now = datetime.now(UTC).replace(microsecond=0)
    group = {"format_version": GROUPS_FORMAT_VERSION, "id": event_id, "label": label, "marked_at": now}
    while len(line := msgspec.json.encode(group | {"posts": posts}) + b"\n") > MAX_LINE_BYTES:
        if len(posts) == 1:
            raise InputError("the event's post is too long to save")
        posts = posts[::2]
    return line
