"""The one reader behind `convert`, `detect`, `fit`, `replay` and `evaluate`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import msgspec

from ...models.errors import InputError
from ...models.post import Post, Rejection
from ..lines import MAX_LINE_BYTES
from ..posts import parse_line
from .doubts import Doubts
from .order import sorted_by_time
from .records import Source, UnsettledError
from .settings import InputSettings
from .sources import Sources
from .tidy import Tidier

OwnLine = tuple[int, int, bytes]
"""A line in Quadwatch's own format, not yet validated: its source's index, its number, and itself."""
Entry = Post | Rejection | OwnLine

NO_LOCATION = ("missing_position", "vague_position")


@dataclass
class Tally:
    used: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    first: dict[str, Rejection] = field(default_factory=dict)
    """The first rejection for each reason."""

    @property
    def read(self) -> int:
        return self.used + self.rejected.total()

    @property
    def is_all_faulty(self) -> bool:
        """Posts with no location are normal, and no fault of the file's."""
        return not self.used and bool(self.rejected.keys() - {*NO_LOCATION, "not_a_post"})


class Reader:
    """Reads files, folders and standard input (`-`), once.

    A file that cannot be read, or can be read in two ways, raises InputError. A bad record is counted in
    `tally` and passed to `on_rejection`. With `live`, a pipe's posts come as soon as they arrive.
    """

    def __init__(
        self, files: Sequence[Path], settings: InputSettings, max_text_chars: int, *, live: bool = False
    ) -> None:
        self._settings = settings
        self._live = live
        self._sources = Sources(settings, live)
        self._opened: list[tuple[str, str]] = []
        self._unseen: set[str] = {*settings.fields} & {"id", "time", "lat", "lon", "position", "user", "text"}
        self.max_text_chars = max_text_chars
        self.files = self._sources.files(files)
        self.tally = Tally()
        self.on_rejection: Callable[[Rejection], object] = lambda _: None

    def posts(self) -> Iterator[Post]:
        """The valid posts, in the order of the files."""
        tally = self.tally
        for entry in self.entries():
            if isinstance(entry, tuple):
                entry = parse_line(entry[2], f"{entry[0]}:{entry[1]}", self.max_text_chars)
            if isinstance(entry, Post):
                tally.used += 1
                yield entry
            else:
                self.reject(entry)

    def sorted_chunks(self, size: int = 30_000) -> Iterator[list[Post]]:
        """The valid posts in order of time, in bounded memory. Those of one time keep their order."""
        encode, decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Post).decode
        ordered = sorted_by_time((post.time_ms, encode(post)) for post in self.posts())
        while chunk := [decode(data) for _, data in islice(ordered, size)]:
            yield chunk

    def entries(self) -> Iterator[Entry]:
        """For a caller that leaves own lines to be validated elsewhere, and so does its own counting."""
        return chain.from_iterable(self._entries_by_source())

    def entries_of(self, file: Path) -> Iterator[Entry]:
        """Of one of `files`. Several can be read side by side, and then `check_mapping` is due."""
        for source in self._sources.of_file(file):
            yield from self._entries(source, file)

    def check_mapping(self) -> None:
        """Once all is read: a path that led nowhere in any post is misspelt."""
        for name, path in self._settings.fields.items():
            if name in self._unseen and self._opened:
                raise InputError(
                    f"no post has a value for {name} at {path!r}: check --field, or input.fields"
                )

    def reject(self, rejection: Rejection) -> None:
        self.tally.rejected[rejection.reason] += 1
        self.tally.first.setdefault(rejection.reason, rejection)
        self.on_rejection(rejection)

    def place(self, origin: str) -> dict[str, str | int]:
        """The `file`, and the `line`, `row` or `record`; and the `item`, if the line holds several posts."""
        index, number, *item = origin_key(origin)
        name, unit = self._opened[index]
        return {"file": name, unit: number} | ({"item": item[0]} if item else {})

    def report(self) -> list[str]:
        """What became of the input, for a person."""
        tally = self.tally
        unplaced = sum(tally.rejected[reason] for reason in NO_LOCATION)
        counts = f"Read {tally.read:,} records: {tally.used:,} used, {tally.rejected.total():,} rejected"
        return [
            counts + (f", {unplaced:,} of them for want of a location" if unplaced else ""),
            *self.remarks(),
        ]

    def remarks(self) -> list[str]:
        """A line for each reason for rejection, and one for files that were passed over."""
        lines = [
            f"  {count:,} {why}, first at {self.example(why)}"
            for why, count in self.tally.rejected.most_common()
        ]
        if passed := self._sources.passed_over:
            lines.append(f"  Passed over {len(passed):,} files with unknown endings, such as {passed[0]}")
        return ["".join(char if char.isprintable() else "?" for char in line) for line in lines]

    def example(self, reason: str) -> str:
        first = self.tally.first[reason]
        where = ", ".join(f"{unit} {value}" for unit, value in self.place(first.origin).items())
        return f"{where.removeprefix('file ')}: {first.detail}"

    def _entries_by_source(self) -> Iterator[Iterator[Entry]]:
        for file in self.files:
            for source in self._sources.of_file(file):
                yield self._entries(source, file)
        self.check_mapping()

    def _entries(self, source: Source, file: Path) -> Iterator[Entry]:
        index = len(self._opened)
        self._opened.append((source.name, source.unit))
        if source.own_lines is not None:
            return self._own_lines(source.name, source.own_lines, index)
        look_ahead = not self._live or file.is_file()
        return Tidier(self._settings, self.max_text_chars, self._unseen).posts(source, index, look_ahead)

    def _own_lines(self, name: str, lines: Iterator[tuple[int, bytes]], index: int) -> Iterator[OwnLine]:
        doubts = Doubts(self._settings)
        try:
            for number, line in lines:
                if doubts.room and isinstance(post := parse_line(line, "", MAX_LINE_BYTES), Post):
                    doubts.add(post.id, post.user, post.lat, post.lon)
                yield index, number, line
            doubts.settle()
        except UnsettledError as error:
            raise InputError(f"{name}: {error}") from None


def origin_key(origin: str) -> tuple[int, ...]:
    """Sorts as the input is ordered."""
    return tuple(map(int, origin.split(":")))
