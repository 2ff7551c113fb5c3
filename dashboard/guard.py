"""Who may ask the server, and what a browser may do with its answers."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from ..models.errors import InputError

TOKEN_VARIABLE = "QUADWATCH_TOKEN"
MIN_TOKEN_CHARACTERS = 16

_COOKIE = "quadwatch"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_exposure(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise InputError(
            f"others could read the events at {host!r}: set a token in {TOKEN_VARIABLE}, "
            "such as one from `openssl rand -hex 16`"
        )
    if token is not None and not (len(token) >= MIN_TOKEN_CHARACTERS and all("!" <= c <= "~" for c in token)):
        raise InputError(
            f"{TOKEN_VARIABLE} must be at least {MIN_TOKEN_CHARACTERS} ASCII characters, with no spaces"
        )


class Guard:
    """The page's own files are public. With a token, everything under /api needs it."""

    def __init__(self, token: str | None, tiles: str) -> None:
        self._token = token
        # A cookie goes to every port of its host, so it must not be the token itself.
        self._cookie = hmac.new((token or "").encode(), b"session", "sha256").hexdigest()
        tile_server = urlsplit(tiles.replace("{s}", "*"))
        self._headers = {
            "Content-Security-Policy": (
                "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                f"img-src 'self' data: {tile_server.scheme}://{tile_server.netloc}; "
                "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
            ),
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another site can point its own name at 127.0.0.1, but cannot change the Host that a browser sends.
        if self._token is None and not is_loopback(_host_name(request)):
            raise web.HTTPForbidden(text=f"open this page as localhost, or set {TOKEN_VARIABLE}")
        if request.path.startswith("/api/"):
            if _is_cross_site(request):
                raise web.HTTPForbidden(text="requests from other sites are refused")
            if self._token is not None and not self._is_known(request, self._token):
                raise web.HTTPUnauthorized(
                    text="this needs the token", headers={"WWW-Authenticate": "Bearer"}
                )
        return await handler(request)

    async def open_session(self, request: web.Request) -> web.Response:
        """For the page, whose images cannot carry a header."""
        response = web.Response(status=204)
        secure = request.headers.get("Origin", "").startswith("https:")
        response.set_cookie(_COOKIE, self._cookie, httponly=True, samesite="Strict", secure=secure)
        return response

    async def add_headers(self, _: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(self._headers)
        response.headers.setdefault("Cache-Control", "no-cache")

    def _is_known(self, request: web.Request, token: str) -> bool:
        bearer, cookie = request.headers.get("Authorization", ""), request.cookies.get(_COOKIE, "")
        return _same(bearer, f"Bearer {token}") or _same(cookie, self._cookie)


def _same(given: str, secret: str) -> bool:
    return given.isascii() and hmac.compare_digest(given, secret)


def _host_name(request: web.Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
    except ValueError:
        return ""


def _is_cross_site(request: web.Request) -> bool:
    """Sec-Fetch-Site stays right behind a proxy that changes Host, but plain HTTP has it only on loopback."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")
