"""From links to the bytes of photos, many at a time and within limits. No link can raise an error."""

import asyncio
import socket
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

import aiohttp
from cachetools import TTLCache

from .addresses import may_connect, path_inside
from .image import PhotoError, as_jpeg, decode
from .settings import PhotoSettings

Fetched = bytes | str
"""A photo's file, or the reason why there is none."""
Refusal = Literal["address", "scheme", "outside_folder", "too_many_bytes", "dead_link"]

CACHE_S = 900
"""After this long a link is fetched again, so one that was dead gets another chance."""
KEPT_AS_IS_BYTES = 256_000
"""A larger file is shrunk at once, since photos travel between operators and wait in their state."""
SHRUNK_QUALITY = 90
SHRINKING_THREADS = 2
"""A picture at the limit of pixels takes hundreds of megabytes while it is decoded."""

_CACHE_ENTRY_BYTES = 2500  # the longest link, and the bookkeeping
_CHUNK_BYTES = 1 << 16
_HEADERS = {"User-Agent": "Quadwatch", "Accept": "image/jpeg,image/png,image/webp,image/gif"}


class _RefusedError(Exception):
    """Not an OSError, which would only make the client try the host's next address."""

    def __init__(self, reason: Refusal) -> None:
        self.reason = reason


class Fetcher:
    """Its cache lasts from call to call. Calls that overlap must share one event loop."""

    def __init__(self, settings: PhotoSettings) -> None:
        self._settings = settings
        self._max_bytes = round(settings.max_mb * 1e6)
        self._cache: TTLCache[str, Fetched] = TTLCache(
            settings.cache_mb << 20, CACHE_S, getsizeof=lambda value: len(value) + _CACHE_ENTRY_BYTES
        )
        self._loop: asyncio.AbstractEventLoop | None = None

    async def fetch(self, links: Iterable[str]) -> dict[str, Fetched]:
        if self._loop is not (loop := asyncio.get_running_loop()):
            self._loop = loop
            self._turns = asyncio.Semaphore(self._settings.connections)
            self._shrinking = asyncio.Semaphore(SHRINKING_THREADS)
        distinct = list(dict.fromkeys(links))
        # No proxy or .netrc is taken from the environment: `trust_env` is off.
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=self._checked_socket),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=_HEADERS,
        ) as session:
            fetched = await asyncio.gather(*(self._cached(session, link) for link in distinct))
        return dict(zip(distinct, fetched, strict=True))

    def fetch_now(self, links: Iterable[str]) -> dict[str, Fetched]:
        """It waits in a thread, since the caller's may be running an event loop, as a notebook's is."""
        if not (links := list(links)):
            return {}
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, self.fetch(links)).result()

    async def _cached(self, session: aiohttp.ClientSession, link: str) -> Fetched:
        if (fetched := self._cache.get(link)) is None:
            async with self._turns:
                fetched = self._cache[link] = await self._attempt(session, link)
        return fetched

    async def _attempt(self, session: aiohttp.ClientSession, link: str) -> Fetched:
        try:
            async with asyncio.timeout(self._settings.timeout_s):
                data = await self._read(session, link)
            if len(data) <= KEPT_AS_IS_BYTES:
                return data
            async with self._shrinking:
                return await asyncio.to_thread(self._shrink, data)
        except (_RefusedError, PhotoError) as error:
            return error.reason
        except TimeoutError:
            return "timeout"
        except aiohttp.TooManyRedirects:
            return "too_many_redirects"
        except aiohttp.NonHttpUrlClientError:
            return "scheme"
        except Exception:  # besides the client's own errors, odd links raise many built-in ones
            return "dead_link"

    async def _read(self, session: aiohttp.ClientSession, link: str) -> bytes:
        parts = urlsplit(link)
        if parts.scheme in ("http", "https"):
            return await self._download(session, link)
        if parts.scheme not in ("", "file") or parts.netloc:
            raise _RefusedError("scheme")
        return await asyncio.to_thread(self._read_file, unquote(parts.path) if parts.scheme else link)

    async def _download(self, session: aiohttp.ClientSession, link: str) -> bytes:
        # The client gives up at the redirect with this number.
        async with session.get(link, max_redirects=self._settings.max_redirects + 1) as response:
            if response.status != 200:
                raise _RefusedError("dead_link")
            self._check_size(response.content_length or 0)
            data = bytearray()
            async for chunk in response.content.iter_chunked(_CHUNK_BYTES):  # already decompressed
                data += chunk
                self._check_size(len(data))
            return bytes(data)

    def _checked_socket(self, target: tuple[Any, ...]) -> socket.socket:
        """Every connection starts here, with the very address that it goes to: after DNS and redirects."""
        family, kind, protocol, _, (address, *_) = target
        if not may_connect(address, self._settings.allow_networks):
            raise _RefusedError("address")
        return socket.socket(family, kind, protocol)

    def _read_file(self, link: str) -> bytes:
        if (path := path_inside(self._settings.folder, link)) is None:
            raise _RefusedError("outside_folder")
        if not path.is_file():  # opening a pipe would block for ever
            raise _RefusedError("dead_link")
        with path.open("rb") as file:
            data = file.read(self._max_bytes + 1)
        self._check_size(len(data))
        return data

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise _RefusedError("too_many_bytes")

    def _shrink(self, data: bytes) -> bytes:
        return as_jpeg(decode(data, self._max_bytes, self._settings.max_pixels), SHRUNK_QUALITY)
