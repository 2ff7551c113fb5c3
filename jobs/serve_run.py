"""Putting the map's server together, and running it until it is stopped."""

import argparse
import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from ..dashboard.api import Api
from ..dashboard.backdrop import CellLayer, town_table
from ..dashboard.follower import Follower
from ..dashboard.guard import TOKEN_VARIABLE, Guard, check_exposure
from ..dashboard.marks import MARKS_FILE, Marks
from ..dashboard.photos import PhotoRelay
from ..dashboard.server import listening
from .feed_options import feed_source, open_feed
from .options import run_settings
from .progress import Status
from .serve_signs import RunWatch


def serve(options: argparse.Namespace) -> None:
    asyncio.run(_serve(options))


async def _serve(options: argparse.Namespace) -> None:
    async with serving(options) as address:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        print("The map is at this address. Ctrl-C stops it.", file=sys.stderr)
        print(address, flush=True)
        await stop.wait()


@asynccontextmanager
async def serving(options: argparse.Namespace) -> AsyncIterator[str]:
    """Gives the page's address, once all that the run has written so far is on it."""
    token = os.environ.get(TOKEN_VARIABLE) or None
    check_exposure(options.host, token)
    settings, silence_s = run_settings(options), 60 * options.silence_minutes
    source = feed_source(options, settings)
    with (
        closing(open_feed(source, settings)) as feed,
        closing(RunWatch(source, settings.kafka, silence_s)) as watch,
    ):
        marks = Marks(options.labels or (source if isinstance(source, Path) else Path()) / MARKS_FILE)
        run = Follower(feed, watch.look, silence_s)
        with Status() as status:
            status.begin(f"Reading {feed.name}")
            cells = options.savepoint and _read_cells(options.savepoint)
            await run.catch_up()
            town_table()
        base_map = {"tiles": options.tiles, "credit": options.tiles_credit}
        api = Api(run, marks, PhotoRelay(settings.photos), cells, base_map)
        guard = Guard(token, options.tiles)
        async with listening(api, guard, options.host, options.port) as address, run.following():
            yield address


def _read_cells(savepoint: Path) -> CellLayer:
    from ..models.boxes import cell_box
    from .saved_state import SavedState

    return CellLayer(
        [row | {"bbox": cell_box(row["cell"])} for row in SavedState(savepoint).cells(None).rows]
    )
