"""The command `quadwatch serve`."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from ..models.errors import InputError
from .feed_options import add_feed_flags

PORT = 8470
SILENCE_MINUTES = 15.0
OPENSTREETMAP = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"

# The server's name goes into a header, so it may hold nothing but a name.
_TILES = re.compile(r"https?://(\{s\}\.)?[A-Za-z0-9.-]+(:\d+)?/(?=.*\{z\})(?=.*\{x\})(?=.*\{-?y\})\S+")


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    serve = add("serve", _serve, "show a run's events on a map, in the browser")
    add_feed_flags(serve)
    flag = serve.add_argument
    flag("--group", metavar="NAME", help="the job's, if it was given one: shows whether it reads its posts")
    flag("--host", default="127.0.0.1", help="default: %(default)s. Others need a token in QUADWATCH_TOKEN")
    flag("--port", type=int, default=PORT, metavar="P", help="default: %(default)s; 0 takes a free one")
    flag("--savepoint", type=Path, metavar="DIR", help="adds a layer of its cells and baselines")
    flag("--photo-folder", metavar="DIR", help="where photos are whose links are paths")
    flag("--labels", type=Path, metavar="FILE", help="where marks go (default: labels.jsonl in DIR, or here)")
    flag(
        "--silence-minutes",
        type=float,
        default=SILENCE_MINUTES,
        metavar="N",
        help="how long a live feed may be silent before a banner says so (default: %(default)g)",
    )
    flag("--tiles", default=OPENSTREETMAP, metavar="URL", help="the base map that a reader may turn on")
    flag("--tiles-credit", default="© OpenStreetMap contributors", metavar="TEXT", help="shown with it")


def _serve(options: argparse.Namespace) -> None:
    if not 0 <= options.port <= 65_535:
        raise InputError("--port goes from 0 to 65535")
    if not 0.01 <= options.silence_minutes <= 100_000:
        raise InputError("--silence-minutes goes from 0.01 to 100000")
    if not _TILES.fullmatch(options.tiles):
        raise InputError(f"--tiles must be an address such as {OPENSTREETMAP}")

    from .serve_run import serve

    serve(options)
