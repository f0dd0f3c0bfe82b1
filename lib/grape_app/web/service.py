"""Makes and runs a service, with its guard, health, metrics and errors."""

import os
import signal
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, Literal

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Response
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from grape_app.credentials import Secret
from grape_app.processes import exit_with
from grape_app.settings import Settings
from grape_app.web.errors import Problem, answer_errors
from grape_app.web.guard import Guard, Rules
from grape_app.web.observer import Observer, log
from grape_app.web.routing import JsonRoute
from grape_vla.errors import GrapeError

_BEARER = HTTPBearer(auto_error=False)


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    service: str


def router(**options: Any) -> APIRouter:
    """Its routes are described as needing the token. The guard is what sees to that."""
    errors: dict[int | str, dict[str, Any]] = {"default": {"model": Problem, "description": "An error"}}
    usual: dict[str, Any] = {"route_class": JsonRoute, "dependencies": [Depends(_BEARER)]}
    return APIRouter(responses=errors, **(usual | options))


def make_service(
    name: str, settings: Settings, rules: Rules, check: Callable[[], object], prefix: str = "", **options: Any
) -> FastAPI:
    """`check` raises if the service can't do its work."""
    app = FastAPI(
        title=f"GRAPE {name}",
        version=version("grape-vla"),
        openapi_url=f"{prefix}/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,  # curl would take the empty redirect for success.
        generate_unique_id_function=lambda route: route.name,
        **options,
    )
    routes = router(tags=["service"])

    @routes.get(f"{prefix}/health", openapi_extra={"security": [{}]})
    def health() -> Health:
        try:
            check()
        except GrapeError as error:  # Anyone may ask, so the cause goes only to the log.
            log.warning("unhealthy", extra={"error": str(error)})
            raise HTTPException(503, "The service can't do its work. Its log has the cause.") from None
        return Health(service=name)

    @routes.get(f"{prefix}/metrics", response_class=Response)
    def metrics() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    token, robot_token = settings.secret(Secret.TOKEN), settings.secret(Secret.ROBOT_TOKEN)
    if token == robot_token:
        raise GrapeError("GRAPE_ROBOT_TOKEN must differ from GRAPE_TOKEN, or robots could do everything.")
    app.include_router(routes)
    answer_errors(app)
    app.add_middleware(Guard, rules, f"{prefix}/health", settings.hosts, token, robot_token)
    app.add_middleware(Observer)
    return app


def serve(app: ASGIApp, settings: Settings, host: str, port: int, ws: Any = "none", **options: Any) -> None:
    """Until SIGTERM or Ctrl-C. Requests in flight get a moment to finish. The options are uvicorn's."""
    if settings.supervisor:
        exit_with(settings.supervisor, lambda: os.kill(os.getpid(), signal.SIGTERM))
    log.info("listening", extra={"host": host, "port": port})
    uvicorn.run(
        app,
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        server_header=False,
        ws=ws,
        timeout_keep_alive=75,  # Longer than clients keep a connection, so none is closed as it is reused.
        timeout_graceful_shutdown=2,
        **options,
    )
