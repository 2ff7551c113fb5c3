"""What travels between the operators, and into the sinks."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from pyflink.common import Row, Types
from pyflink.common.typeinfo import TypeInformation
from pyflink.datastream import DataStream, KeyedStream, OutputTag
from pyflink.java_gateway import get_gateway

from ..formats.notes import Note
from ..models.stage import Output
from .layout import with_time

Send = Callable[[Output[Any], int], Iterator[object]]
"""Makes records of what a stage produced at a stamp."""
Wrap = Callable[[bytes], bytes]
"""What bytes travel as: `bytes` for themselves, or `tickets.deposit`."""

NOTES = OutputTag("notes", Types.STRING())
"""Each stage's counts and rejections, as lines of JSON."""
PROGRESS = OutputTag("progress", Types.STRING())
"""The stamp of each part of a batch, once it is parsed."""


def envelope_type() -> TypeInformation:
    """A key and a letter. A new one each time: a type that has a Java twin cannot be sent to a worker."""
    return Types.ROW([Types.STRING(), bytes_type()])


def bytes_type() -> TypeInformation:
    return Types.PRIMITIVE_ARRAY(Types.BYTE())


def by_key(stream: DataStream) -> KeyedStream:
    """The values of a stream of (key, bytes) rows, keyed in the JVM.

    `key_by` builds the same rows, but in one more Python operator, which every batch would be copied through.
    """
    jvm: Any = get_gateway().jvm
    java_stream: Any = stream._j_data_stream
    key_type = Types.ROW([Types.STRING()]).get_java_type_info()
    return KeyedStream(java_stream.keyBy(jvm.KeyByKeySelector(), key_type), bytes_type(), stream)


def envelopes(wrap: Wrap, output: Output[Any], stamp_ms: int) -> Iterator[Row]:
    """One record for each key, however many messages it is sent: every record has a cost in PyFlink."""
    grouped = defaultdict(list)
    for key, message in output.messages:
        grouped[key].append(message)
    for key, messages in grouped.items():
        yield Row(key, wrap(with_time(messages, stamp_ms)))


def json_lines(output: Output[Any], stamp_ms: int) -> Iterator[str]:
    """The messages as they leave the job."""
    for _, message in output.messages:
        yield msgspec.json.encode(message).decode()


def notes(stage: str, output: Output[Any]) -> Iterator[tuple[OutputTag, str]]:
    if output.rejections or +output.counts:
        yield NOTES, msgspec.json.encode(Note(stage, output.counts, output.rejections)).decode()
