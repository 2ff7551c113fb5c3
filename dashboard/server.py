"""The web server: the page's files, Leaflet's, and the API."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from xstatic.pkg import leaflet

from ..models.errors import InputError
from .api import Api, errors_as_json
from .guard import Guard

MAX_BODY_BYTES = 1024
SHUTDOWN_S = 1.0

_PAGE = Path(__file__).with_name("page")


@asynccontextmanager
async def listening(api: Api, guard: Guard, host: str, port: int) -> AsyncIterator[str]:
    """Gives the page's address."""
    app = web.Application(middlewares=[errors_as_json, guard.admit], client_max_size=MAX_BODY_BYTES)
    app.on_response_prepare.append(guard.add_headers)
    app.add_routes([web.get("/", _index), web.post("/api/session", guard.open_session), *api.routes()])
    app.add_routes([web.static("/page", _PAGE), web.static("/leaflet", leaflet.BASE_DIR)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=SHUTDOWN_S)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
            raise InputError(
                f"cannot listen on {host}, port {port} ({cause}): change --port or --host"
            ) from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


async def _index(_: web.Request) -> web.FileResponse:
    return web.FileResponse(_PAGE / "index.html")
