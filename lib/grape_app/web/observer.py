"""Logs as JSON lines, and Prometheus metrics."""

import asyncio
import logging
import sys
import threading
import time

from prometheus_client import Histogram
from pythonjsonlogger.json import JsonFormatter
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grape_app.web.errors import problem

_SECONDS = Histogram("grape_request_seconds", "Time to a reply's first byte.", ["method", "route", "status"])
# Too frequent to log, unless they fail.
_QUIET = ("/health", "/metrics", "/v1/actions", "/turn", "/beat", "/orders", "/bookings", "/{booking}")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")

log = logging.getLogger("grape")


def log_as_json(service: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        JsonFormatter(
            ["levelname", "name", "message"],
            rename_fields={"levelname": "level", "name": "logger"},
            static_fields={"service": service},
            timestamp="time",
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    threading.excepthook = lambda raised: log.error("a thread broke", exc_info=raised.exc_value)
    log.setLevel(logging.INFO)


class Observer:
    """Records a request's route and not its URL, where a user may have put a token."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, recorded = time.monotonic(), False

        def record(status: int) -> None:
            seconds, route = time.monotonic() - began, getattr(scope.get("route"), "path", "")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            _SECONDS.labels(method, route, status).observe(seconds)
            if status >= 400 or not route.endswith(_QUIET):
                facts = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
                log.info("request", extra=facts)

        async def watched(message: Message) -> None:
            nonlocal recorded
            if message["type"] == "http.response.start":
                recorded = True
                record(message["status"])
            await send(message)

        try:
            await self.app(scope, receive, watched)
        except asyncio.CancelledError:  # The server is stopping, and would answer 500.
            if not recorded:
                await problem(503, "The service is stopping. Try again.")(scope, receive, watched)
        except Exception:
            if not recorded:
                record(500)
            raise
