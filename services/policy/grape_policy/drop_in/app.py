"""OpenVLA's `POST /act`, and openpi's WebSocket and `/healthz`, each failing as the original does."""

import json
import time
from contextlib import suppress
from dataclasses import asdict

import msgpack
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from grape_app.web.observer import log
from grape_policy.drop_in import wire
from grape_policy.drop_in.access import Access
from grape_policy.drop_in.desk import Desk
from grape_vla.errors import GrapeError

SERVER_OPTIONS = {
    "ws": "auto",
    "ws_max_size": wire.MAX_BYTES,
    "ws_per_message_deflate": False,
    "proxy_headers": False,  # Or a header could stand in for the peer's address.
}


def _logged(error: Exception) -> str:
    """What the client is told."""
    expected = isinstance(error, GrapeError)
    log.warning("no action", extra={"error": str(error)}, exc_info=None if expected else error)
    return str(error) if expected else "Something went wrong in `grape drop-in`. Its log has the cause."


def _failure(status: int, error: Exception) -> Response:
    """The body is all that OpenVLA's clients know, so the cause goes in a header, escaped to fit one."""
    cause = json.dumps(_logged(error)[:1000].strip())[1:-1]
    return JSONResponse("error", status, {"Grape-Error": cause})


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for part in request.stream():
        if len(body) + len(part) > wire.MAX_BYTES:
            raise GrapeError(f"The body is over the limit of {wire.MAX_BYTES >> 20} MB.")
        body += part
    return bytes(body)


def make_app(desk: Desk, access: Access) -> ASGIApp:
    async def act(request: Request) -> Response:
        try:
            message = wire.read_json(await _body(request))
            if twice := "encoded" in message:
                if len(message) > 1 or not isinstance(message["encoded"], str):
                    raise GrapeError(
                        "`encoded` must be the only key, and hold the whole request as a string."
                    )
                message = wire.read_json(message["encoded"].encode())
            action = wire.as_json(await desk.for_openvla(message))
        except ClientDisconnect:
            return _failure(200, GrapeError("The client left before its request was whole."))
        except Exception as error:
            return _failure(200, error)
        return JSONResponse(json.dumps(action) if twice else action, headers={"Grape-Policy": desk.pinned.id})

    async def converse(socket: WebSocket) -> None:
        version = await desk.latest()
        log.info("connected", extra={"policy": version.id})
        metadata = {"policy": version.id, "action_spec": asdict(version.policy.action_spec)}
        await socket.send_bytes(msgpack.packb(metadata))
        while (frame := await socket.receive())["type"] == "websocket.receive":
            if frame.get("bytes") is None:
                raise GrapeError("Send each observation as MessagePack, in a binary frame.")
            began = time.monotonic()
            actions = wire.as_packed(await desk.for_openpi(version, wire.read_packed(frame["bytes"])))
            timing = {"infer_ms": 1000 * (time.monotonic() - began)}
            await socket.send_bytes(msgpack.packb({"actions": actions, "server_timing": timing}))

    async def connect(socket: WebSocket) -> None:
        with suppress(WebSocketDisconnect):
            await socket.accept()
            try:
                await converse(socket)
            except WebSocketDisconnect:
                raise
            except Exception as error:
                await socket.send_text(_logged(error))
                await socket.close(1011, "The previous frame has the cause.")

    async def health(_: Request) -> Response:
        return PlainTextResponse("OK\n")

    routes = Starlette(
        routes=[Route("/act", act, methods=["POST"]), WebSocketRoute("/", connect), Route("/healthz", health)]
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = scope["type"] != "lifespan" and access.refusal(HTTPConnection(scope))
        await (_failure(403, GrapeError(refusal)) if refusal else routes)(scope, receive, send)

    return guarded
