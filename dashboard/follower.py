"""Keeping the board up to date with a run."""

import asyncio
import gc
import logging
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from ..formats.feed import Feed, Page
from ..models.errors import InputError
from ..models.units import DAY_MS
from .board import Board
from .health import Signs, judge
from .views import Answer

READ_INTERVAL_S = 0.5
LOOK_INTERVAL_S = 10.0
PRESENT_MS = DAY_MS
"""A live run whose newest event is older than this is taken for a replay, and keeps its own time."""

_log = logging.getLogger(__name__)


class Follower:
    """The board is only touched on the event loop. The feed and the signs block, and are read in threads."""

    def __init__(self, feed: Feed, look: Callable[[], Signs], silence_s: float) -> None:
        self.board = Board()
        self._feed, self._look, self._silence_s = feed, look, silence_s
        self._signs = Signs()
        self._started_s = time.time()
        self._update_s: float | None = None
        self._failure: str | None = None
        self._skipped = 0
        self._stop = asyncio.Event()
        self.touch()

    def touch(self) -> None:
        """Tells every open page to ask again. A counter would repeat itself after a restart."""
        self.version = uuid.uuid4().hex

    async def catch_up(self) -> None:
        """Before the server listens, so that a run that cannot be read is refused."""
        while page := self._feed.read():
            self._take(page)
            gc.freeze()  # or half the time goes on searching the same posts for cycles, again and again
            await asyncio.sleep(0)  # lets Ctrl-C in

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        """It ends by waiting for its threads, since Kafka's clients cannot be closed while in use."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_reading())
            tasks.create_task(self._keep_looking())
            yield
            self._stop.set()

    def now_ms(self) -> int:
        """The end of "the last hour": the wall clock for a run in the present, or else the newest event."""
        rows, wall_ms = self.board.rows, int(time.time()) * 1000
        if not rows["shown"].any():
            return wall_ms
        # Rounded up, since times are served to the second and come back as `until`.
        newest_ms = -(-int(rows["active_ms"][rows["shown"]].max()) // 1000) * 1000
        return max(newest_ms, wall_ms) if self._feed.live and wall_ms - newest_ms < PRESENT_MS else newest_ms

    def health(self) -> Answer:
        now_s = time.time()
        state, since_s = judge(self._signs, self._update_s or self._started_s, now_s, self._silence_s)
        if self._failure or not self._feed.live:
            state, since_s = "unreadable" if self._failure else "finished", None
        return {
            "source": self._feed.name,
            "state": state,
            "for_s": since_s and round(now_s - since_s),
            "error": self._failure,
            "skipped": self._skipped,
        }

    async def _keep_reading(self) -> None:
        while not self._stop.is_set():
            try:
                page, self._failure = await asyncio.to_thread(self._feed.read), None
            except InputError as error:
                page, self._failure = Page(), str(error)
            if page:
                self._take(page)
            else:
                await self._pause(READ_INTERVAL_S)

    async def _keep_looking(self) -> None:
        while not self._stop.is_set():
            self._signs = await asyncio.to_thread(self._look)
            await self._pause(min(LOOK_INTERVAL_S, self._silence_s / 4))

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stop.wait(), seconds)

    def _take(self, page: Page) -> None:
        if page.restarted:
            self.board, self._skipped = Board(), 0
        for problem in page.problems + self.board.add(page.updates):
            _log.warning("Skipped: %s", problem)
            self._skipped += 1
        self._update_s = max(self._update_s or 0, page.written_s or 0) or None
        self.touch()
