"""State and messages as versioned plain bytes: MessagePack, with NumPy arrays as raw buffers."""

from functools import cache
from typing import Any, TypeVar

import msgspec
import numpy as np

STATE_VERSION = 1

Value = TypeVar("Value")


class StateVersionError(ValueError):
    """The bytes were written in a layout that this release does not know."""


def encode(value: object) -> bytearray:
    """One byte of version, then the value."""
    data = bytearray([STATE_VERSION])
    _ENCODER.encode_into(value, data, 1)
    return data


def decode(data: bytes | bytearray, kind: type[Value]) -> Value:
    """The inverse of `encode`. It builds only the declared types, and runs no code from the data."""
    if data[0] != STATE_VERSION:
        raise StateVersionError(
            f"the state has format version {data[0]}, and this release reads version {STATE_VERSION}"
        )
    return _decoder(kind).decode(memoryview(data)[1:])


def _pack_array(array: np.ndarray) -> tuple[str, tuple[int, ...], memoryview]:
    return array.dtype.str, array.shape, np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype).reshape(shape).copy()


@cache
def _decoder(kind: type) -> msgspec.msgpack.Decoder:
    return msgspec.msgpack.Decoder(kind, dec_hook=_unpack_array)


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_pack_array)
