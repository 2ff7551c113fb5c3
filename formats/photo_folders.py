"""The photos in a user's folder."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..models.errors import InputError
from ..models.photos.image import MAX_BYTES, PhotoError, Picture, decode


class PhotoFolder:
    """The files directly in a folder, in order of name. Content decides what is a photo, not the ending.

    Iterating decodes one photo at a time, and counts the other files in `skipped`, by reason.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.skipped: Counter[str] = Counter()
        try:
            self.files = sorted(file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
        except OSError as error:
            raise InputError(f"cannot read the folder {path}: {error.strerror}") from None

    def __iter__(self) -> Iterator[tuple[Path, Picture]]:
        self.skipped.clear()
        for file in self.files:
            try:
                yield file, read_photo(file)
            except PhotoError as error:
                self.skipped[error.reason] += 1
            except OSError:
                self.skipped["unreadable"] += 1

    def note(self) -> str | None:
        """A line for the user, if any file was skipped."""
        counts = ", ".join(f"{reason.replace('_', ' ')}: {n}" for reason, n in sorted(self.skipped.items()))
        total = self.skipped.total()
        return f"{self.path}: skipped {total} of {len(self.files)} files ({counts})" if total else None


def read_photo(file: Path) -> Picture:
    """Raises PhotoError or OSError."""
    with file.open("rb") as stream:
        return decode(stream.read(MAX_BYTES + 1))
