"""Refuses a request, before its body is read, unless its host, origin, token and size are right."""

import hmac
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grape_app.web.client import LOOPBACK
from grape_app.web.errors import problem

_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([^:]+))(?::\d+)?")
_KEY = re.compile(r"([0-9]{1,12})\.[0-9a-f]{32}")
_KEY_LASTS = 24 * 3600

SESSION = "/api/session"


def session_cookie(token: str) -> tuple[str, str]:
    """Its name and value. A browser sends it to every port of a host, so neither gives the token away."""
    name, value = (hmac.digest(token.encode(), use, "sha256").hex() for use in (b"name", b"value"))
    return f"grape-{name[:8]}", value


def sign_in_link(url: str, token: str) -> str:
    """Opens the dashboard, signed in. It may end up in a log, so it expires and doesn't hold the token."""
    return f"{url}/#key={_key(token, int(time.time()) + _KEY_LASTS)}"


def _key(token: str, expiry: int) -> str:
    return f"{expiry}.{hmac.digest(token.encode(), f'key {expiry}'.encode(), 'sha256').hex()[:32]}"


def host_name(header: str) -> str:
    """A `Host` header without its port and brackets. Empty if it is malformed."""
    parts = _HOST.fullmatch(header.lower())
    return (parts[1] or parts[2]) if parts else ""


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is over this route's limit of {limit >> 20} MB.")


@dataclass(frozen=True)
class Rules:
    max_body: int
    larger: Mapping[str, int] = field(default_factory=dict)
    """Limits for single paths, in which `*` stands for a name."""
    for_robots: tuple[str, ...] = ()
    """The paths, with those under them, that the robots' token opens."""
    for_browsers: bool = False
    """A sign-in link's key gets a cookie, which stands for the token. Pages outside /api need neither."""

    def limit(self, path: str) -> int:
        return next((size for each, size in self.larger.items() if fnmatchcase(path, each)), self.max_body)


@dataclass
class Guard:
    app: ASGIApp
    rules: Rules
    health: str
    hosts: tuple[str, ...]
    token: str = field(repr=False)
    robot_token: str = field(repr=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, limit = HTTPConnection(scope), self.rules.limit(scope["path"])
        received = 0
        refusal = self._check_site(request) or self._check_token(request)
        if not refusal and int(request.headers.get("content-length", 0)) > limit:
            refusal = _too_large(limit)
        if refusal:
            return await problem(refusal.status_code, refusal.detail)(scope, receive, send)

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            return message

        await self.app(scope, counted, send)

    def _check_site(self, request: HTTPConnection) -> HTTPException | None:
        """A web page can make a browser call loopback, under the page's own name or from its origin."""
        host = request.headers.get("host", "").lower()
        if host_name(host) not in (*LOOPBACK, *map(str.lower, self.hosts)):
            return HTTPException(
                403, f"This service doesn't answer to {host!r}. Add the name to GRAPE_HOSTS."
            )
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return HTTPException(403, "Pages from other origins may not call this service.")
        return None

    def _check_token(self, request: HTTPConnection) -> HTTPException | None:
        path = request.scope["path"]
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        given = given.strip() if scheme.lower() == "bearer" else ""
        if path == self.health or _same(given, self.token):
            return None
        if _same(given, self.robot_token):
            allowed = any(f"{path}/".startswith(f"{each}/") for each in self.rules.for_robots)
            return (
                None
                if allowed
                else HTTPException(
                    403, "The robots' token can only act and report, at the policy service's port."
                )
            )
        if self.rules.for_browsers and self._admits_browser(request, given):
            return None
        fault = (
            "That is not this platform's token" if given else "Send the header `Authorization: Bearer TOKEN`"
        )
        return HTTPException(401, f"{fault}. `grape token` prints it, when run with the services' settings.")

    def _admits_browser(self, request: HTTPConnection, given: str) -> bool:
        path, method = request.scope["path"], request.scope.get("method")
        if not f"{path}/".startswith("/api/"):
            return method in ("GET", "HEAD")
        if path == SESSION and given:
            key = _KEY.fullmatch(given)
            return bool(key and int(key[1]) > time.time() and _same(given, _key(self.token, int(key[1]))))
        name, value = session_cookie(self.token)
        own_page = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        return own_page and _same(request.cookies.get(name, ""), value)
