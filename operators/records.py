"""What travels between the operators, and into the sinks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
from pyflink.common import Row, Types
from pyflink.common.typeinfo import TypeInformation
from pyflink.datastream import DataStream, KeyedStream, OutputTag
from pyflink.java_gateway import get_gateway

from ..formats.notes import Note
from ..models.codec import encode
from ..models.stage import Output

Letter = tuple[int, bytes]
"""A stamp, and the encoded list of one key's messages. An envelope is a row of that key and a letter."""

NOTES = OutputTag("notes", Types.STRING())
"""Each stage's counts and rejections, as lines of JSON."""
PROGRESS = OutputTag("progress", Types.STRING())
"""The stamp of each part of a batch, once it is parsed."""


def envelope_type() -> TypeInformation:
    """A new one each time: a type keeps its Java twin, and can then no longer be sent to a worker."""
    return Types.ROW([Types.STRING(), _letter_type()])


def bytes_type() -> TypeInformation:
    return Types.PRIMITIVE_ARRAY(Types.BYTE())


def _letter_type() -> TypeInformation:
    return Types.TUPLE([Types.LONG(), bytes_type()])


def by_key(stream: DataStream, value_type: TypeInformation | None = None) -> KeyedStream:
    """The values of a stream of (key, value) rows, keyed in the JVM. They are letters unless stated.

    `key_by` builds the same rows, but in one more Python operator, which every batch would be copied through.
    """
    jvm: Any = get_gateway().jvm
    java_stream: Any = stream._j_data_stream
    key_type = Types.ROW([Types.STRING()]).get_java_type_info()
    return KeyedStream(
        java_stream.keyBy(jvm.KeyByKeySelector(), key_type), value_type or _letter_type(), stream
    )


def envelopes(output: Output[Any], stamp_ms: int) -> Iterator[Row]:
    """One record for each key, however many messages it is sent: every record has a cost in PyFlink."""
    grouped = defaultdict(list)
    for key, message in output.messages:
        grouped[key].append(message)
    for key, messages in grouped.items():
        yield Row(key, (stamp_ms, bytes(encode(messages))))


def json_lines(output: Output[Any], stamp_ms: int) -> Iterator[str]:
    """The messages as they leave the job."""
    for _, message in output.messages:
        yield msgspec.json.encode(message).decode()


def notes(stage: str, output: Output[Any]) -> Iterator[tuple[OutputTag, str]]:
    if output.rejections or +output.counts:
        yield NOTES, msgspec.json.encode(Note(stage, output.counts, output.rejections)).decode()
