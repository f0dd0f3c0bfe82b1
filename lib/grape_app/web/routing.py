"""How routes read a request's body and query."""

from collections.abc import Callable, Coroutine
from typing import Any, cast

import msgpack
from fastapi import Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from grape_app.web.client import MSGPACK
from grape_app.web.errors import EXPECTED, answer
from grape_vla.errors import GrapeError, unknown


class _JsonRequest(Request):
    async def json(self) -> Any:
        """Unlike Python's parser, this refuses NaN, half a surrogate pair, and nesting past 200."""
        try:
            return from_json((await self.body()).removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
        except ValueError as error:
            raise HTTPException(422, f"The body is not valid JSON: {error}.") from None


class _PackedRequest(Request):
    async def json(self) -> Any:
        try:
            return msgpack.unpackb(await self.body())
        except ValueError as error:
            raise HTTPException(422, f"The body is not valid MessagePack: {error!r}.") from None


def _query_names(dependant: Dependant) -> list[str]:
    inner = (name for each in dependant.dependencies for name in _query_names(each))
    return [*(field.alias for field in dependant.query_params), *inner]


class JsonRoute(APIRoute):
    """A body is JSON whatever its header says, as `curl -d` calls it a form."""

    def reader(self, content_type: str) -> type[Request]:
        return _JsonRequest

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, known = super().get_route_handler(), _query_names(self.dependant)

        async def as_json(request: Request) -> Response:
            for name in request.query_params:
                if name not in known:  # Ignored, a misspelt filter would pass for one that matched all.
                    raise GrapeError(unknown("query parameter", name, known))
            reader = self.reader(request.headers.get("content-type", ""))
            headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
            request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
            return await handle(reader(request.scope, request.receive))

        return as_json


class BinaryRoute(JsonRoute):
    """Also takes MessagePack, in which images need no Base64."""

    def reader(self, content_type: str) -> type[Request]:
        return _PackedRequest if content_type.lower() == MSGPACK else _JsonRequest


class Shortcut:
    """Answers a route of a body's model and a reply's as FastAPI would, at a fraction of the cost."""

    def __init__(self, app: ASGIApp, route: JsonRoute) -> None:
        self._app, self._route = app, route
        (body,) = route.dependant.body_params
        self._validate = TypeAdapter(cast(Any, body.field_info.annotation)).validate_python

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] != self._route.path or scope["query_string"]:
            return await self._app(scope, receive, send)
        scope["route"] = self._route
        request = self._route.reader(Headers(scope=scope).get("content-type", ""))(scope, receive)
        try:
            reply = await self._route.endpoint(await self._read(request))
            response = Response(reply.model_dump_json(), media_type="application/json")
        except EXPECTED as error:
            response = await answer(request, error)
        await response(scope, receive, send)

    async def _read(self, request: Request) -> Any:
        try:
            return self._validate(await request.json())
        except ValidationError as error:
            faults = [{**each, "loc": ("body", *each["loc"])} for each in error.errors()]
            raise RequestValidationError(faults) from None
        except ClientDisconnect:
            raise HTTPException(400, "The client left before its request was whole.") from None
