"""The numbers and strings that Java's `DataOutput` and Flink's serializers write."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...models.errors import InputError


class UnsupportedError(ValueError):
    """The bytes are sound, but use something that this reader does not know. The message names it."""


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Turn whatever is wrong with a savepoint's bytes into one line for the user."""
    try:
        yield
    except UnsupportedError as error:
        raise InputError(f"cannot read {folder}: it has {error}") from None
    except (ValueError, struct.error) as error:
        raise InputError(f"{folder} is damaged: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {error.filename or folder}: {error.strerror}") from None


class Stream:
    """Reads forward without copying, and raises ValueError at the end of the data."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._rest = memoryview(data)

    def __bool__(self) -> bool:
        return len(self._rest) > 0

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self._rest):
            raise ValueError("its data is cut short")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def rest(self) -> memoryview:
        return self.take(len(self._rest))

    def byte(self) -> int:
        return self.take(1)[0]

    def short(self) -> int:
        return int.from_bytes(self.take(2))

    def int32(self) -> int:
        return int.from_bytes(self.take(4), signed=True)

    def int64(self) -> int:
        return int.from_bytes(self.take(8), signed=True)

    def times(self) -> range:
        """To loop over a list that starts with its length."""
        return range(self.int32())

    def blob(self) -> memoryview:
        return self.take(self.int32())

    def utf(self) -> str:
        """`writeUTF`, which encodes each half of a surrogate pair by itself."""
        return _join_surrogates(str(self.take(self.short()), errors="surrogatepass"))

    def string(self) -> str:
        """`StringValue.writeString`: one more than the length, then each UTF-16 unit, as varints."""
        return _join_surrogates("".join(chr(self.varint()) for _ in range(self.varint() - 1)))

    def varint(self) -> int:
        value = 0
        for shift in (0, 7, 14):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a length is out of range")


def _join_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16")
