"""Writes a simulated city to a folder."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import msgspec

from ..formats.folders import files_aside
from ..formats.photo_folders import PhotoFolder
from ..models.errors import InputError
from ..models.simulation import City, Library, simulate

POSTS_FILE = "posts.jsonl"
TRUTH_FILE = "truth.jsonl"
PHOTO_FOLDER = "simulated-photos"
"""Not plain "photos": --overwrite deletes it, and a user may well have a folder of that name."""
LINES_PER_WRITE = 2_000
PHOTO_SHARE = 0.3
"""Of the posts, where folders of photos are given and no share."""


def simulate_into(
    city: City, out: Path, overwrite: bool, event_folders: Sequence[Path], other_folders: Sequence[Path]
) -> list[Path]:
    """`quadwatch simulate`. Returns what it wrote."""
    library = read_library(event_folders, other_folders)
    if (event_folders or other_folders) and not city.photos:
        city = replace(city, photos=PHOTO_SHARE)
    with city_aside(city, out, overwrite) as aside:
        write_city(city, aside, library)
    return [out / name for name in _names(city)]


def read_library(event_folders: Sequence[Path], other_folders: Sequence[Path]) -> Library:
    others = [file for folder in other_folders for file in _photos_in(folder)]
    return Library([_photos_in(folder) for folder in event_folders], others)


@contextmanager
def city_aside(city: City, out: Path, overwrite: bool, further_names: Sequence[str] = ()) -> Iterator[Path]:
    """`files_aside` for a city, and for whatever else is written beside it."""
    with files_aside(out, [*_names(city), *further_names], overwrite) as aside:
        yield aside
        if city.photos and (out / PHOTO_FOLDER).exists():
            shutil.rmtree(out / PHOTO_FOLDER)


def write_city(city: City, out: Path, library: Library | None = None) -> None:
    """Writes the posts, their photos and the known events into `out`, making it if need be."""
    simulation = simulate(city, library)
    (out / PHOTO_FOLDER if city.photos else out).mkdir(parents=True, exist_ok=True)
    _write_lines(simulation.posts(), out / POSTS_FILE)
    for source, name in simulation.photos.items():
        data = source.read_bytes() if isinstance(source, Path) else source.jpeg()
        (out / PHOTO_FOLDER / name).write_bytes(data)
    # Last, so that an interrupted run leaves no truth beside half of its posts.
    _write_lines(simulation.events, out / TRUTH_FILE)


def _names(city: City) -> list[str]:
    return [POSTS_FILE, *([PHOTO_FOLDER] if city.photos else []), TRUTH_FILE]


def _photos_in(folder: Path) -> list[Path]:
    if not (files := [file for file, _ in PhotoFolder(folder)]):
        raise InputError(f"{folder} holds no JPEG, PNG, WebP or GIF photo")
    return files


def _write_lines(records: Iterable[object], path: Path) -> None:
    encoder, remaining = msgspec.json.Encoder(), iter(records)
    with path.open("wb") as file:
        while lines := list(islice(remaining, LINES_PER_WRITE)):
            file.write(encoder.encode_lines(lines))
