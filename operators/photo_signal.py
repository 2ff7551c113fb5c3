"""How the job for the text tells an embedded run that the photo job is needed."""

from collections.abc import Iterator

from ..models.event import Update
from ..models.photos.album import has_photos
from ..models.stage import Output
from .records import PROGRESS, json_lines


def update_lines(output: Output[Update], stamp_ms: int) -> Iterator[object]:
    """The updates as they leave the job, and beside them the stamp, if any brings a photo."""
    yield from json_lines(output, stamp_ms)
    if any(has_photos(update) for _, update in output.messages):
        yield PROGRESS, str(stamp_ms)
