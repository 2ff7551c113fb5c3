"""The JSON API. docs/map.md describes it."""

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from ..models.errors import InputError
from ..models.event import Update
from . import details, views
from .backdrop import CellLayer, towns_in
from .follower import Follower
from .marks import Marks
from .photos import PhotoRelay
from .queries import (
    AreaQuery,
    Box,
    CellsQuery,
    Filter,
    ListQuery,
    MapQuery,
    PhotoQuery,
    PostsQuery,
    parse_query,
)

API_VERSION = 1


class _Verdict(msgspec.Struct, forbid_unknown_fields=True):
    right: bool


class Api:
    def __init__(
        self, run: Follower, marks: Marks, photos: PhotoRelay, cells: CellLayer | None, base_map: views.Answer
    ) -> None:
        self._run, self._marks, self._photos, self._cells, self._base_map = (
            run,
            marks,
            photos,
            cells,
            base_map,
        )

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/status", self._status),
            web.get("/api/events", self._events),
            web.get("/api/markers", self._markers),
            web.get("/api/timeline", self._timeline),
            web.get("/api/events/{id}", self._event),
            web.get("/api/events/{id}/posts", self._posts),
            web.get("/api/events/{id}/photo", self._photo),
            web.put("/api/events/{id}/mark", self._mark),
            web.get("/api/cells", self._cells_within),
            web.get("/api/towns", self._towns),
        ]

    async def _status(self, _: web.Request) -> web.Response:
        run = self._run
        extras = {"has_cells": self._cells is not None, "base_map": self._base_map}
        return _json({"version": run.version, "feed": run.health(), **views.overview(run.board), **extras})

    async def _events(self, request: web.Request) -> web.Response:
        query = parse_query(request.query, ListQuery)
        return _json(views.event_list(self._run.board, query, self._run.now_ms(), self._marks.labels))

    async def _markers(self, request: web.Request) -> web.Response:
        query = parse_query(request.query, MapQuery)
        return _json(views.markers(self._run.board, query, self._run.now_ms(), self._marks.labels))

    async def _timeline(self, request: web.Request) -> web.Response:
        return _json(views.timeline(self._run.board, parse_query(request.query, Filter), self._run.now_ms()))

    async def _event(self, request: web.Request) -> web.Response:
        event = self._named(request)
        return _json(details.event_page(event, self._run.board.posts(event), self._marks.labels))

    async def _posts(self, request: web.Request) -> web.Response:
        posts = self._run.board.posts(self._named(request))
        return _json(details.posts_page(posts, parse_query(request.query, PostsQuery)))

    async def _photo(self, request: web.Request) -> web.Response:
        event, link = self._named(request), parse_query(request.query, PhotoQuery).url
        if not details.has_photo(event, self._run.board.posts(event), link):
            raise web.HTTPNotFound(text="the event has no such photo")
        return await self._photos.respond(link)

    async def _mark(self, request: web.Request) -> web.Response:
        try:
            verdict = msgspec.json.decode(await request.read(), type=_Verdict)
        except ValueError:
            raise InputError('the body must be {"right": true} or {"right": false}') from None
        event = self._named(request)
        if event.id != request.match_info["id"]:
            raise web.HTTPConflict(text=f"this event has merged into {event.id}: mark that one")
        try:
            label = self._marks.mark(event, self._run.board.posts(event), verdict.right)
        except OSError as error:
            problem = f"cannot write to {self._marks.path}: {error.strerror or error}"
            raise web.HTTPInsufficientStorage(text=problem) from None
        self._run.touch()
        return _json({"id": event.id, "label": label})

    async def _cells_within(self, request: web.Request) -> web.Response:
        if self._cells is None:
            raise web.HTTPNotFound(text="there are no cells: start the server with --savepoint")
        query = parse_query(request.query, CellsQuery)
        return _json(self._cells.within(Box.parse(query.bbox), query.size))

    async def _towns(self, request: web.Request) -> web.Response:
        return _json(towns_in(Box.parse(parse_query(request.query, AreaQuery).bbox)))

    def _named(self, request: web.Request) -> Update:
        if (event := self._run.board.event(request.match_info["id"])) is None:
            raise web.HTTPNotFound(text="there is no such event")
        return event


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except InputError as error:
        return _json({"error": str(error)}, 400)
    except web.HTTPError as error:
        response = _json({"error": error.text}, error.status)
        response.headers.extend(
            {name: text for name, text in error.headers.items() if name != "Content-Type"}
        )
        return response


def _json(answer: views.Answer, status: int = 200) -> web.Response:
    return web.Response(
        body=msgspec.json.encode({"format_version": API_VERSION, **answer}),
        status=status,
        content_type="application/json",
        headers={"Cache-Control": "no-store"},
    )
