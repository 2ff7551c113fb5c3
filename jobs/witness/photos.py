"""From a user's folders to labelled examples, with an account of every file that is left out."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...formats.photo_folders import PhotoFolder
from ...models.errors import InputError
from ...models.photos.coherence_settings import DeviceName
from ...models.photos.device import choose_device
from ...models.photos.duplicates import fingerprint
from ...models.photos.embedding import Embedder
from ...models.photos.image import Picture
from ...models.photos.witness.descriptors import describe
from ...models.photos.witness.training import Examples, sift

MIN_PHOTOS = 10
"""Of each label, so that each of five folds tests two."""
MAX_FILES = 2000
"""In all. The search for near-duplicates compares every pair, and descriptors take 250 kB a photo."""
BATCH_PHOTOS = 64

Extractor = Callable[[Sequence[Picture]], Sequence[np.ndarray]]


class Labelled(NamedTuple):
    examples: Examples
    files: list[Path]


def extractor(uses_words: bool, device: DeviceName) -> Extractor:
    """The network loads at the first picture, so a wrong folder is refused without that wait."""
    if uses_words:
        return lambda pictures: [describe(picture) for picture in pictures]
    embedder = cache(lambda: Embedder(choose_device(device)))
    return lambda pictures: list(embedder().embed(pictures))


def batches(photos: Iterable[tuple[Path, Picture]]) -> Iterator[tuple[list[Path], list[Picture]]]:
    photos = iter(photos)
    while batch := list(islice(photos, BATCH_PHOTOS)):
        yield [file for file, _ in batch], [picture for _, picture in batch]


def open_folder(path: Path) -> PhotoFolder:
    folder = PhotoFolder(path)
    if not folder.files:
        raise InputError(f"{path} holds no files (folders inside it are not read)")
    return folder


def note(line: str | None) -> None:
    if line:
        print(line, file=sys.stderr)


def read_labelled(paths: Sequence[Path], extract: Extractor) -> list[Labelled]:
    """`paths` are pairs of a witness folder and an other folder: one to learn from, and any to test on."""
    folders = [open_folder(path) for path in paths]
    least = [MIN_PHOTOS if at < 2 else 1 for at in range(len(folders))]
    _check_folders(folders, least)
    files, source, fingerprints, photos = [], [], [], []
    for at, folder in enumerate(folders):
        note(f"Reading {folder.path}")
        for names, pictures in batches(folder):
            files += names
            source += [at] * len(names)
            fingerprints += map(fingerprint, pictures)
            photos += extract(pictures)
        note(folder.note())
        _check_enough(folder, source.count(at), least[at], "readable photos")

    source = np.array(source)
    everything = Examples(photos, source % 2 == 0)
    repeats, disputed = sift(fingerprints, everything.witness)
    kept = ~(repeats | disputed)
    for at, folder in enumerate(folders):
        for left_out, why in (
            (repeats, "as copies of an earlier photo"),
            (disputed, "for having both labels"),
        ):
            if len(rows := np.flatnonzero(left_out & (source == at))):
                note(f"{folder.path}: left out {len(rows)} {why}, such as {files[rows[0]].name}")
    for at, folder in enumerate(folders):
        _check_enough(folder, int(kept[source == at].sum()), least[at], "distinct photos")
    pairs = [np.flatnonzero(kept & (source // 2 == pair)) for pair in range(len(folders) // 2)]
    return [Labelled(everything.take(rows), [files[row] for row in rows]) for rows in pairs]


def _check_folders(folders: Sequence[PhotoFolder], least: Sequence[int]) -> None:
    for at, folder in enumerate(folders):
        if any(folder.path.samefile(earlier.path) for earlier in folders[:at]):
            raise InputError(f"{folder.path} is given twice: each kind of photo needs a folder of its own")
        _check_enough(folder, len(folder.files), least[at], "files")
    if (total := sum(len(folder.files) for folder in folders)) > MAX_FILES:
        raise InputError(f"the folders hold {total:,} files, and the limit is {MAX_FILES:,}: take a sample")


def _check_enough(folder: PhotoFolder, count: int, least: int, what: str) -> None:
    if count < least:
        advice = ", and about 50 are best" if least > 1 else ""
        raise InputError(f"{folder.path} has too few {what} ({count}): it needs at least {least}{advice}")
