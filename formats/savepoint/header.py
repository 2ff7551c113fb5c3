"""The list of states that begins a subtask's keyed state. Mirrors `KeyedBackendSerializationProxy`."""

from typing import NamedTuple

from .stream import Stream, UnsupportedError

_VERSION = 6
_PYTHON_PREFIX = "python-state-"
_TIMERS = 3

# A snapshot does not give its length, so only those of known classes can be stepped over.
_PLAIN_SNAPSHOTS = {
    "BytePrimitiveArraySerializerSnapshot",
    "StringSerializerSnapshot",
    "VoidNamespaceSerializerSnapshot",
}
_OWN_BYTES_OF_NESTING_SNAPSHOTS = {
    "ListSerializerSnapshot": 0,
    "RowSerializerSnapshot": 1,
    "TimerSerializerSnapshot": 0,
}


class Header(NamedTuple):
    is_compressed: bool
    states: dict[int, str | None]
    """By number, the name in Flink of each PyFlink state, or None for timers."""


def read_header(stream: Stream) -> Header:
    if (version := stream.int32()) != _VERSION:
        raise UnsupportedError(f"Flink's keyed state version {version}, and this release reads {_VERSION}")
    is_compressed = bool(stream.byte())
    _skip_serializer(stream)  # the key's
    return Header(is_compressed, {number: _state(stream) for number in range(stream.short())})


def python_name(name: str) -> str:
    """The name that a state has in its PyFlink descriptor."""
    return name.removeprefix(_PYTHON_PREFIX)


def _state(stream: Stream) -> str | None:
    name, kind = stream.utf(), stream.int32()
    if not name.isprintable():  # rocksdict would panic on a NUL
        raise ValueError("the name of a state is not text")
    for _ in stream.times():  # options
        stream.utf()
        stream.utf()
    for _ in stream.times():
        stream.utf()  # what the serializer is for
        _skip_serializer(stream)
    return None if kind == _TIMERS else name


def _skip_serializer(stream: Stream) -> None:
    stream.int32()  # a version
    snapshots = 1
    while snapshots > 0:
        name = stream.utf().replace("$", ".").rpartition(".")[2]
        stream.int32()  # a version
        snapshots -= 1
        if name in _OWN_BYTES_OF_NESTING_SNAPSHOTS:
            # Its own bytes lie between two pairs of a magic number and a version.
            stream.take(8 + _OWN_BYTES_OF_NESTING_SNAPSHOTS[name] + 8)
            snapshots += stream.int32()
        elif name not in _PLAIN_SNAPSHOTS:
            raise UnsupportedError(f"state that Quadwatch does not write, in the form {name!r}")
