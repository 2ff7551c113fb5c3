"""How a key's state lies in Flink. It has no Flink import, so that savepoints can be read without one.

A key has two pieces of state, since each costs a round trip to the JVM whenever it changes.
"""

import struct
from typing import Any

from ..models.codec import decode, encode

INBOX = "inbox"
"""A list of letters. A letter is the encoded list of one key's messages, followed by their stamp."""
STATE = "state"
"""The stage's encoded state, followed by its wake time."""

_TIME = struct.Struct(">q")
_NO_TIME = -1


def with_time(value: object, time_ms: int | None) -> bytes:
    return b"".join((encode(value), _TIME.pack(_NO_TIME if time_ms is None else time_ms)))


def time_of(data: bytes) -> int:
    return _TIME.unpack_from(data, -_TIME.size)[0]


def wake_of(stored: bytes) -> int | None:
    return None if time_of(stored) == _NO_TIME else time_of(stored)


def value_of(data: bytes, kind: type[Any]) -> Any:
    view: Any = memoryview(data)  # a state can be tens of megabytes, which a plain slice would copy
    return decode(view[: -_TIME.size], kind)
