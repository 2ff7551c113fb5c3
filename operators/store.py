"""A stage's keyed state: written through to Flink at every change, and read from the worker's memory."""

from typing import Any

from apache_beam.coders import Coder
from apache_beam.coders.coder_impl import StreamCoderImpl
from pyflink.datastream import RuntimeContext

from .layout import INBOX, STATE, value_of, wake_of, with_time

CACHE_BYTES = 256 << 20
"""Of encoded state, for each subtask of a stage. Keys that do not fit are read from Flink at each call."""


class _BytesCoderImpl(StreamCoderImpl):
    def encode_to_stream(self, value: Any, stream: Any, nested: bool) -> None:
        stream.write_bigendian_int32(len(value))
        stream.write(value)

    def decode_from_stream(self, stream: Any, nested: bool) -> bytes:
        return stream.read(stream.read_bigendian_int32())


class BytesCoder(Coder):
    """Writes what PyFlink's coder for byte arrays writes. That one copies state a byte at a time."""

    def _create_impl(self) -> Any:
        return _BytesCoderImpl()


class Store:
    """A restart makes a new one, so its memory can never be ahead of Flink's state.

    Every `key` must be Flink's current one.
    """

    def __init__(self, runtime_context: RuntimeContext, state_type: type[Any]) -> None:
        backend = runtime_context._keyed_state_backend  # pyright: ignore[reportAttributeAccessIssue]
        self._inbox = backend.get_list_state(INBOX, BytesCoder())
        self._state = backend.get_value_state(STATE, BytesCoder())
        self._state_type = state_type
        self._letters: dict[str, list[bytes]] = {}
        self._states: dict[str, tuple[Any, int | None]] = {}
        self._sizes: dict[str, int] = {}
        self._cached_bytes = 0

    def letters(self, key: str) -> list[bytes]:
        if key not in self._letters:
            self._letters[key] = list(self._inbox.get())
        return self._letters[key]

    def add_letter(self, key: str, letter: bytes) -> None:
        self.letters(key).append(letter)
        self._inbox.add(letter)

    def keep_letters(self, key: str, letters: list[bytes]) -> None:
        self._letters[key] = letters
        self._inbox.update(letters)

    def load(self, key: str) -> tuple[Any, int | None]:
        """The state and the wake time. Whoever changes the state must `save` it."""
        if key in self._states:
            return self._states[key]
        stored = self._state.value()
        return (None, None) if stored is None else (value_of(stored, self._state_type), wake_of(stored))

    def save(self, key: str, state: object, wake_ms: int | None) -> None:
        self._states.pop(key, None)
        self._cached_bytes -= self._sizes.pop(key, 0)
        if state is None:
            self._state.clear()
            return
        data = with_time(state, wake_ms)
        self._state.update(data)
        if self._cached_bytes + len(data) <= CACHE_BYTES:
            self._states[key], self._sizes[key] = (state, wake_ms), len(data)
            self._cached_bytes += len(data)
