"""From the stages' notes to one line for each rejected post."""

from collections.abc import Iterator

import msgspec

from ..formats.notes import Note
from ..formats.results import topic_rejection_record


def rejected_lines(topic: str, note: str) -> Iterator[str]:
    for rejection in msgspec.json.decode(note, type=Note).rejections:
        yield msgspec.json.encode(topic_rejection_record(topic, rejection)).decode()
