"""A savepoint's `_metadata`: its operators, and where their state lies. Mirrors `MetadataV6Serializer`."""

import mmap
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ...models.errors import InputError
from .stream import Stream, UnsupportedError, reading

METADATA_FILE = "_metadata"
METADATA_VERSION = 6

_MAGIC = bytes.fromhex("4960672d")
_NONE, _INLINE, _FILE, _OPERATOR_STATE, _RELATIVE_FILE, _CANONICAL, _ROCKSDB, _HEAP = 0, 1, 2, 4, 6, 7, 11, 12
# The file ends with a serialised Java object, which is never built. Its last field is one of these names.
_SAVEPOINT_ENDINGS = (b"NONE", b"SUSPEND", b"TERMINATE")
_CHECKPOINT_ENDINGS = (b"FORWARD_BACKWARD", b"FORWARD", b"NO_SHARING")


@dataclass(frozen=True)
class Part:
    """Bytes of state: a file, or if they are few, a piece of `_metadata`."""

    source: Path | memoryview
    size_bytes: int

    def read(self) -> memoryview:
        if not isinstance(self.source, Path):
            return self.source
        with self.source.open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


@dataclass(frozen=True)
class KeyGroups:
    """One subtask's keyed state, in Flink's canonical format or else in the hashmap back end's own."""

    is_canonical: bool
    offsets: list[int]
    data: Part


@dataclass(frozen=True)
class Database:
    """One subtask's keyed state as the files of a RocksDB, by name. It may also hold others' key groups."""

    key_groups: range
    header: Part
    files: dict[str, Part]


@dataclass
class Operator:
    name: str
    uid: str
    parallelism: int
    max_parallelism: int
    size_bytes: int = 0
    keyed: list[KeyGroups | Database] = field(default_factory=list)


@dataclass(frozen=True)
class Savepoint:
    folder: Path
    is_checkpoint: bool
    operators: list[Operator]


def read_savepoint(path: Path) -> Savepoint:
    """A savepoint or a retained checkpoint, by its folder or its `_metadata`, with all its files there."""
    folder = path.parent if path.name == METADATA_FILE else path
    with reading(folder):
        if not (folder / METADATA_FILE).is_file():
            raise InputError(_why_no_savepoint(folder))
        data = (folder / METADATA_FILE).read_bytes()
        if not _MAGIC.startswith(data[: len(_MAGIC)]):
            raise InputError(f"{folder} is not a savepoint: Flink did not write its {METADATA_FILE}")
        return _Metadata(folder, Stream(data)).savepoint()


def _why_no_savepoint(folder: Path) -> str:
    if not folder.exists():
        is_remote = folder.parts[0].endswith(":")
        return f"{folder} does not exist" + (": give a folder on this machine" if is_remote else "")
    inside = [file for depth in range(1, 4) for file in folder.glob("*/" * depth + METADATA_FILE)]
    if not inside:
        return f"{folder} is not a savepoint: that is a folder with a file named {METADATA_FILE}"
    newest = max(inside, key=lambda file: file.stat().st_mtime).parent
    return f"{folder} is not a savepoint itself: the newest inside it is {newest}"


class _Metadata:
    def __init__(self, folder: Path, stream: Stream) -> None:
        self._folder = folder
        self._stream = stream
        self._size_bytes = 0

    def savepoint(self) -> Savepoint:
        stream = self._stream
        stream.take(len(_MAGIC))
        if (version := stream.int32()) != METADATA_VERSION:
            raise UnsupportedError(
                f"Flink's metadata version {version}, and this release reads version {METADATA_VERSION}"
            )
        stream.int64()  # the checkpoint's number
        for _ in stream.times():  # the state of master hooks
            stream.int32()
            stream.blob()
        operators = [self._operator() for _ in stream.times()]
        properties = bytes(stream.rest())
        if not properties.endswith(tuple(map(_as_utf, _SAVEPOINT_ENDINGS + _CHECKPOINT_ENDINGS))):
            raise ValueError("its data is cut short")
        return Savepoint(self._folder, properties.endswith(_CHECKPOINT_ENDINGS), operators)

    def _operator(self) -> Operator:
        stream, size_before = self._stream, self._size_bytes
        name, uid = stream.utf(), stream.utf()
        stream.take(16)  # the hash of the uid
        operator = Operator(name, uid, stream.int32(), stream.int32())
        self._part()  # the coordinator's state
        for _ in stream.times():
            has_finished = stream.int32() < 0
            if not has_finished:
                self._subtask(operator)
        operator.size_bytes = self._size_bytes - size_before
        return operator

    def _subtask(self, operator: Operator) -> None:
        for _ in ("managed", "raw"):
            for _ in self._stream.times():
                self._operator_state()
        if keyed := self._keyed_state():
            operator.keyed.append(keyed)
        self._keyed_state()  # raw: timers that are kept outside the back end
        if self._stream.int32() or self._stream.int32():
            raise UnsupportedError("records in flight, from an unaligned checkpoint: take a savepoint")

    def _operator_state(self) -> None:
        stream = self._stream
        if (kind := stream.byte()) != _OPERATOR_STATE:
            raise _unknown_handle(kind)
        for _ in stream.times():
            stream.utf()  # the state's name
            stream.byte()  # how it is redistributed
            stream.take(8 * stream.int32())  # the offsets of its entries
        self._part()

    def _keyed_state(self) -> KeyGroups | Database | None:
        stream = self._stream
        if (kind := stream.byte()) == _NONE:
            return None
        if kind in (_CANONICAL, _HEAP):
            stream.int32()  # the first key group
            state = KeyGroups(kind == _CANONICAL, [stream.int64() for _ in stream.times()], self._part())
        elif kind == _ROCKSDB:
            stream.int64()  # the checkpoint's number
            stream.utf()  # the back end's id
            first, count = stream.int32(), stream.int32()
            stream.int64()  # the size of the increment
            header = self._part()
            files = {stream.utf(): self._part() for _ in ("shared", "private") for _ in stream.times()}
            state = Database(range(first, first + count), header, files)
        else:
            raise _unknown_handle(kind)
        if kind != _CANONICAL:
            stream.utf()  # the handle's id
        return state

    def _part(self) -> Part:
        stream = self._stream
        if (kind := stream.byte()) == _NONE:
            part = Part(memoryview(b""), 0)
        elif kind == _INLINE:
            stream.utf()  # the name that it would have had as a file
            data = stream.blob()
            part = Part(data, len(data))
        elif kind == _RELATIVE_FILE:
            part = self._file(name=stream.utf(), size_bytes=stream.int64())
        elif kind == _FILE:
            part = self._file(size_bytes=stream.int64(), name=stream.utf())
        else:
            raise _unknown_handle(kind)
        self._size_bytes += part.size_bytes
        return part

    def _file(self, name: str, size_bytes: int) -> Part:
        """A checkpoint names files by where they were written. It may have been copied since.

        So a file is looked for only around the folder: in it, in the job's `shared` folder, and in that
        of an earlier job whose checkpoint this one took over. No name leads anywhere else.
        """
        steps = [step for step in PurePosixPath(name).parts if step.strip("/") not in ("", "..")]
        folder = self._folder.resolve()
        places = [folder.joinpath(*steps[-1:])]
        if steps[-2:-1] == ["shared"]:
            places += [folder.parent.joinpath(*steps[-2:]), folder.parent.parent.joinpath(*steps[-3:])]
        file = next((place for place in places if place.is_file()), None)
        if file is None:
            raise ValueError(f"its file {'/'.join(steps[-2:])!r} is missing")
        if (found_bytes := file.stat().st_size) != size_bytes:
            raise ValueError(
                f"its file {file.name!r} has {found_bytes:,} bytes, and should have {size_bytes:,}"
            )
        return Part(file, size_bytes)


def _as_utf(text: bytes) -> bytes:
    return len(text).to_bytes(2) + text


def _unknown_handle(kind: int) -> UnsupportedError:
    return UnsupportedError(
        f"state of Flink's kind {kind}, as from a changelog or merged files: take a savepoint of the job"
    )
