"""The value and list states of a PyFlink operator whose keys are strings and whose values are bytes.

To Java both are lists of byte arrays, under a row that holds the key. Each array has some of the values.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import pyarrow as pa

from .header import Header, python_name, read_header
from .metadata import Database, KeyGroups, Operator
from .rocksdb import read_database
from .stream import Stream

KeyedValues = dict[str, list[memoryview]]
"""One state: the values under each key."""

_Entry = tuple[str, str, list[memoryview]]
"""A state's name in Flink, a key, and its arrays."""

_END_OF_KEY_GROUP = 0xFFFF
_LAST_OF_STATE = 0x80
_ONE_BYTE_KEY_GROUPS = 128
_SNAPPY_COMPRESSED, _SNAPPY_STORED = 0, 1
_SNAPPY_CHECKSUM_BYTES = 4


def read_keyed_state(operator: Operator) -> dict[str, KeyedValues]:
    """By name, the operator's states over all its subtasks. Call it inside `reading`."""
    group_bytes = 1 if operator.max_parallelism <= _ONE_BYTE_KEY_GROUPS else 2
    states: dict[str, KeyedValues] = defaultdict(dict)
    for keyed in operator.keyed:
        entries = (
            _database(keyed, group_bytes) if isinstance(keyed, Database) else _groups(keyed, group_bytes)
        )
        for name, key, arrays in entries:
            if values := [value for array in arrays for value in _values(Stream(array))]:
                states[python_name(name)][key] = values
    return states


def _groups(keyed: KeyGroups, group_bytes: int) -> Iterator[_Entry]:
    data = keyed.data.read()
    header = read_header(Stream(data))
    # The canonical format gives an empty key group the offset 0.
    for start, end in pairwise([*filter(None, keyed.offsets), len(data)]):
        stream = Stream(data[start:end])
        if not keyed.is_canonical:
            stream.int32()  # the key group's number
        if header.is_compressed:
            stream = _decompress(stream)
        yield from _canonical(stream, header, group_bytes) if keyed.is_canonical else _heap(stream, header)


def _canonical(stream: Stream, header: Header, group_bytes: int) -> Iterator[_Entry]:
    """Mirrors `FullSnapshotAsyncWriter`."""
    while (number := stream.short()) != _END_OF_KEY_GROUP:
        name, is_last = _name(header, number), False
        while not is_last:
            key, value = Stream(stream.blob()), stream.blob()
            is_last = key.take(group_bytes)[0] & _LAST_OF_STATE
            if name is not None:
                yield name, _key(key), _joined_arrays(Stream(value))


def _heap(stream: Stream, header: Header) -> Iterator[_Entry]:
    """Mirrors `HeapSnapshotStrategy`. A namespace is one byte."""
    for _ in header.states:
        name = _name(header, stream.short())
        for _ in stream.times():
            if name is None:
                stream.int64()  # the timer's time
                _key(stream)
                stream.byte()
            else:
                stream.byte()
                yield name, _key(stream), [stream.blob() for _ in stream.times()]


def _database(database: Database, group_bytes: int) -> Iterator[_Entry]:
    names = [name for name in read_header(Stream(database.header.read())).states.values() if name is not None]
    for name, key, value in read_database(database.files, names):
        stream = Stream(key)
        if int.from_bytes(stream.take(group_bytes)) in database.key_groups:
            yield name, _key(stream), _joined_arrays(Stream(value))


def _name(header: Header, number: int) -> str | None:
    if number not in header.states:
        raise ValueError("it holds a state that it does not list")
    return header.states[number]


def _key(stream: Stream) -> str:
    stream.byte()  # which of the row's fields are null
    return stream.string()


def _joined_arrays(stream: Stream) -> list[memoryview]:
    """A list as RocksDB keeps it, with a comma between its items."""
    arrays = [stream.blob()] if stream else []
    while stream:
        stream.byte()
        arrays.append(stream.blob())
    return arrays


def _values(array: Stream) -> Iterator[memoryview]:
    while array:
        yield array.blob()


def _decompress(stream: Stream) -> Stream:
    """Snappy's framing format, which Arrow's codec does not unwrap."""
    blocks = []
    while stream:
        kind = stream.byte()
        block = stream.take(int.from_bytes(stream.take(3), "little"))[_SNAPPY_CHECKSUM_BYTES:]
        if kind == _SNAPPY_STORED:
            blocks.append(block)
        elif kind == _SNAPPY_COMPRESSED:
            try:
                blocks.append(pa.decompress(block, Stream(block).varint(), "snappy"))
            except OSError:
                raise ValueError("a compressed block cannot be unpacked") from None
    return Stream(b"".join(blocks))
