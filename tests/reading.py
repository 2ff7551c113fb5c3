"""Made-up posts, and reading them back."""

import csv
import io
import json
from pathlib import Path

import msgspec
from quadwatch.formats.readers.reader import Reader
from quadwatch.formats.readers.settings import InputSettings
from quadwatch.models.post import Post

NOON_MS = 1_427_457_600_000  # 2015-03-27T12:00:00Z
ROWS = [
    {"id": "581234567890123457", "time": "2015-03-27T13:00:00+01:00", "lat": 52.37, "lon": 4.89}
    | {"user": "anna", "text": 'Power is out; "café", 火'},
    {"id": "007", "time": "2015-03-27T12:01:00Z", "lat": -33.87, "lon": 151.21, "user": "bo", "text": "a\nb"},
]
POSTS = [
    Post("581234567890123457", NOON_MS, 52.37, 4.89, "anna", 'Power is out; "café", 火'),
    Post("007", NOON_MS + 60_000, -33.87, 151.21, "bo", "a\nb"),
]


def table(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([list(rows[0]), *(row.values() for row in rows)])
    return text.getvalue()


def json_lines(rows=ROWS):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def changed(field, *values):
    """A table with one row for each value."""
    return table([ROWS[0] | {"id": f"p{index}", field: value} for index, value in enumerate(values)])


def read(content, **settings):
    """The posts without their origins, and each rejection as a line of rejected.jsonl would have it.

    It writes to the working folder.
    """
    path = content if isinstance(content, Path) else Path("input")
    if path is not content:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    reader, rejections = Reader([path], msgspec.convert(settings, InputSettings), 10_000), []
    reader.on_rejection = lambda rejection: rejections.append(
        msgspec.structs.asdict(rejection) | reader.place(rejection.origin)
    )
    posts = [msgspec.structs.replace(post, origin="") for post in reader.posts()]
    assert reader.tally.read == len(posts) + len(rejections)
    return posts, rejections


def reasons(rejections):
    return [rejection["reason"] for rejection in rejections]
