"""Calls a service, and raises the error that it raised."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel

from grape_vla.errors import Broken, Busy, Conflict, DiskFull, GrapeError, NotFound, Unavailable
from grape_vla.models.chat import ModelError

STATUSES: dict[type[GrapeError], int] = {
    NotFound: 404,
    Conflict: 409,
    GrapeError: 422,
    ModelError: 424,
    Busy: 429,
    Broken: 500,
    Unavailable: 503,
    DiskFull: 507,
}
LOOPBACK = ("127.0.0.1", "localhost", "::1")
MSGPACK = "application/msgpack"

Reply = TypeVar("Reply", bound=BaseModel)


class Client:
    def __init__(self, name: str, url: str, token: str) -> None:
        self.name, self.url = name, url.rstrip("/")
        self._http = httpx2.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx2.Timeout(600, connect=5),
            trust_env=self.url.startswith("https:"),  # A proxy would read the token.
        )

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        try:
            with self._http.stream(method, path, **options) as reply:
                if not reply.is_success:
                    reply.read()
                    raise self._error(reply)
                yield reply
        except httpx2.TransportError as error:
            raise Unavailable(
                f"Can't reach {self.name} at {self.url}: {error or type(error).__name__}"
            ) from None

    def send(self, method: str, path: str, **options: Any) -> httpx2.Response:
        with self.stream(method, path, **options) as reply:
            reply.read()
            return reply

    def call(self, path: str, request: BaseModel, reply: type[Reply], **options: Any) -> Reply:
        sent = self.send("POST", path, content=request.model_dump_json(), **options)
        return reply.model_validate_json(sent.content)

    def _error(self, reply: httpx2.Response) -> Exception:
        try:
            message = reply.json()["error"]["message"]
        except (ValueError, KeyError, TypeError):  # Not one of ours: a proxy, or the wrong address.
            message = f"{self.url} answered {reply.status_code}, and not as GRAPE does."
        if reply.status_code in (502, 504):
            return Unavailable(message)
        kinds = {status: kind for kind, status in STATUSES.items()}
        return kinds.get(reply.status_code, GrapeError)(message)
