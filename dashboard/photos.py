"""Photos by way of the server, so that a reader's browser never contacts a stranger's link."""

import asyncio

from aiohttp import web

from ..models.photos.fetch import Fetcher
from ..models.photos.image import PhotoError, as_jpeg, decode
from ..models.photos.settings import PhotoSettings

JPEG_QUALITY = 85
DECODING_THREADS = 2
KEPT_BY_BROWSER_S = 3600


class PhotoRelay:
    def __init__(self, settings: PhotoSettings) -> None:
        self._settings = settings
        self._fetcher = Fetcher(settings)
        self._turns = asyncio.Semaphore(DECODING_THREADS)

    async def respond(self, link: str) -> web.Response:
        if not self._settings.enabled:
            raise web.HTTPNotFound(text="photos are turned off")
        fetched = (await self._fetcher.fetch([link]))[link]
        if isinstance(fetched, str):
            raise web.HTTPBadGateway(text=f"the photo cannot be had: {fetched}")
        try:
            async with self._turns:
                jpeg = await asyncio.to_thread(self._redraw, fetched)
        except PhotoError as error:
            raise web.HTTPBadGateway(text=f"the photo cannot be had: {error.reason}") from None
        headers = {"Cache-Control": f"private, max-age={KEPT_BY_BROWSER_S}"}
        return web.Response(body=jpeg, content_type="image/jpeg", headers=headers)

    def _redraw(self, data: bytes) -> bytes:
        """Only the pixels go on: no script, and no metadata about the photographer."""
        return as_jpeg(decode(data, len(data), self._settings.max_pixels), JPEG_QUALITY)
