"""The asynchronous operator that fetches the photos of a request."""

import zlib
from collections.abc import Sequence

from pyflink.common import Row
from pyflink.datastream import RuntimeContext
from pyflink.datastream.functions import AsyncFunction

from ..models.codec import decode, encode
from ..models.photos.album import Request
from ..models.settings import Settings
from .worker import prepare_worker

REQUESTS_IN_FLIGHT = 8


class FetchPhotos(AsyncFunction):
    """Flink waits for the requests in flight before each checkpoint, and each link has a time limit."""

    def __init__(self, settings: Settings, keys: Sequence[str]) -> None:
        """An event always goes on under the same one of `keys`, to where its photos have been examined."""
        self._settings = settings
        self._keys = keys

    def open(self, runtime_context: RuntimeContext) -> None:
        prepare_worker()
        from ..models.photos.fetch import Fetcher

        self._fetcher = Fetcher(self._settings.photos)

    async def async_invoke(self, value: bytes) -> list[Row]:
        from ..models.photos.collect import Collected, choose_for, shots_of

        request = decode(value, Request)
        picks = choose_for(request, self._settings)
        shots = shots_of(picks, await self._fetcher.fetch(pick.link for pick in picks))
        key = self._keys[zlib.crc32(request.update.id.encode()) % len(self._keys)]
        return [Row(key, bytes(encode(Collected(request.update, request.number, shots))))]
