"""What travels between the operators, and into the sinks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
from pyflink.common import Types
from pyflink.common.typeinfo import TypeInformation
from pyflink.datastream import OutputTag

from ..formats.notes import Note
from ..models.codec import encode
from ..models.stage import Output

Envelope = tuple[str, int, bytes]
"""A key, a stamp, and the encoded list of that key's messages."""

NOTES = OutputTag("notes", Types.STRING())
"""Each stage's counts and rejections, as lines of JSON."""
PROGRESS = OutputTag("progress", Types.STRING())
"""The stamp of each part of a batch, once it is parsed."""


def envelope_type() -> TypeInformation:
    """A new one each time: a type keeps its Java twin, and can then no longer be sent to a worker."""
    return Types.TUPLE([Types.STRING(), Types.LONG(), bytes_type()])


def bytes_type() -> TypeInformation:
    return Types.PRIMITIVE_ARRAY(Types.BYTE())


def envelope_key(envelope: Envelope) -> str:
    return envelope[0]


def envelopes(output: Output[Any], stamp_ms: int) -> Iterator[Envelope]:
    """One record for each key, however many messages it is sent: every record has a cost in PyFlink."""
    by_key = defaultdict(list)
    for key, message in output.messages:
        by_key[key].append(message)
    for key, messages in by_key.items():
        yield key, stamp_ms, bytes(encode(messages))


def json_lines(output: Output[Any], stamp_ms: int) -> Iterator[str]:
    """The messages as they leave the job."""
    for _, message in output.messages:
        yield msgspec.json.encode(message).decode()


def notes(stage: str, output: Output[Any]) -> Iterator[tuple[OutputTag, str]]:
    if output.rejections or +output.counts:
        yield NOTES, msgspec.json.encode(Note(stage, output.counts, output.rejections)).decode()
