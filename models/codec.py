"""State and messages as versioned plain bytes: MessagePack, with NumPy arrays as raw buffers."""

from functools import cache
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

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
    """The inverse of `encode`."""
    if data[0] != STATE_VERSION:
        raise StateVersionError(
            f"the state has format version {data[0]}, and this release reads version {STATE_VERSION}"
        )
    return unpack(memoryview(data)[1:], kind)


def pack(value: object) -> bytes:
    """The value alone, for a container that states a version of its own."""
    return _ENCODER.encode(value)


def unpack(data: bytes | memoryview, kind: type[Value]) -> Value:
    """It builds only the declared types, and runs no code from the data."""
    return _decoder(kind).decode(data)


def _pack_array(array: np.ndarray) -> tuple[object, tuple[int, ...], memoryview]:
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
    return _describe(array.dtype), array.shape, data


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    description, shape, data = packed
    return np.frombuffer(bytearray(data), _dtype(bytes(description))).reshape(shape)


@cache
def _describe(dtype: np.dtype) -> bytes:
    return msgspec.json.encode(dtype_to_descr(dtype))


@cache
def _dtype(description: bytes) -> np.dtype:
    return descr_to_dtype(msgspec.json.decode(description))


@cache
def _decoder(kind: type) -> msgspec.msgpack.Decoder:
    return msgspec.msgpack.Decoder(kind, dec_hook=_unpack_array)


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_pack_array)
