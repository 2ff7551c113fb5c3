"""Writes a simulated city to a folder."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import msgspec

from ..models.simulation import City, simulate

POSTS_FILE = "posts.jsonl"
TRUTH_FILE = "truth.jsonl"
LINES_PER_WRITE = 2_000


def write_city(city: City, out: Path) -> None:
    """Writes the posts and the known events into `out`, making it if need be."""
    simulation = simulate(city)
    out.mkdir(parents=True, exist_ok=True)
    _write_lines(simulation.posts(), out / POSTS_FILE)
    # Last, so that an interrupted run leaves no truth beside half of its posts.
    _write_lines(simulation.events, out / TRUTH_FILE)


def _write_lines(records: Iterable[object], path: Path) -> None:
    encoder, remaining = msgspec.json.Encoder(), iter(records)
    with path.open("wb") as file:
        while lines := list(islice(remaining, LINES_PER_WRITE)):
            file.write(encoder.encode_lines(lines))
