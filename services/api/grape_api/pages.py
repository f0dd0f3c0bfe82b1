"""Serves the dashboard, which the package's build puts beside this file."""

from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BUNDLE = Path(__file__).with_name("dashboard")

# The editor and the charts write their own styles.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


@dataclass
class _Headers:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                # An asset's name changes with its content.
                lasting = scope["path"].startswith("/assets/") and message["status"] == 200
                caching = "max-age=31536000, immutable" if lasting else "private, no-cache"
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": caching})
            await send(message)

        await self.app(scope, receive, with_headers)


def serve(app: FastAPI) -> None:
    app.frontend("/", directory=BUNDLE, fallback="index.html")
    app.add_middleware(_Headers)
