"""A stage's keyed state, with coders that leave it decoded in the worker.

Beam's cache keeps the very objects that it is given, and encodes those that have changed when a bundle ends,
as one does before every checkpoint. So a state is decoded only after a restart, or if the cache has lost it.
"""

from typing import Any

from apache_beam.coders import Coder
from apache_beam.coders.coder_impl import StreamCoderImpl
from pyflink.datastream import RuntimeContext
from pyflink.datastream.state import ListState, ValueState

from .layout import INBOX, STATE, value_of, wake_of, with_time


def inbox_of(runtime_context: RuntimeContext) -> ListState:
    """Letters."""
    return _backend(runtime_context).get_list_state(INBOX, _Coder(_Bytes()))


def state_of(runtime_context: RuntimeContext, state_type: type[Any]) -> ValueState:
    """A state and its wake time. Whoever changes the state must `update` it."""
    return _backend(runtime_context).get_value_state(STATE, _Coder(_StateAndWake(state_type)))


def _backend(runtime_context: Any) -> Any:
    """The public methods take only PyFlink's own coders, which copy state a byte at a time."""
    return runtime_context._keyed_state_backend


class _Bytes(StreamCoderImpl):
    """Writes what PyFlink's coder for byte arrays writes."""

    def encode_to_stream(self, value: Any, stream: Any, nested: bool) -> None:
        stream.write_bigendian_int32(len(value))
        stream.write(value)

    def decode_from_stream(self, stream: Any, nested: bool) -> Any:
        return stream.read(stream.read_bigendian_int32())


class _StateAndWake(_Bytes):
    def __init__(self, state_type: type[Any]) -> None:
        self._state_type = state_type

    def encode_to_stream(self, value: Any, stream: Any, nested: bool) -> None:
        super().encode_to_stream(with_time(*value), stream, nested)

    def decode_from_stream(self, stream: Any, nested: bool) -> Any:
        stored = super().decode_from_stream(stream, nested)
        return value_of(stored, self._state_type), wake_of(stored)


class _Coder(Coder):
    def __init__(self, implementation: StreamCoderImpl) -> None:
        self._implementation = implementation

    def _create_impl(self) -> Any:
        return self._implementation
