"""Makes and runs a service, with its guard, health, metrics and errors."""

import os
import signal
from collections.abc import Callable, Coroutine
from importlib.metadata import version
from typing import Any, Literal

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from grape_app.credentials import Secret
from grape_app.processes import exit_with
from grape_app.settings import Settings
from grape_app.web.errors import Problem, answer_errors
from grape_app.web.guard import Guard, Rules
from grape_app.web.observer import Observer, log
from grape_vla.errors import GrapeError

_BEARER = HTTPBearer(auto_error=False)


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    service: str


class _JsonRequest(Request):
    async def json(self) -> Any:
        """Unlike Python's parser, this refuses NaN, half a surrogate pair, and nesting past 200."""
        try:
            return from_json((await self.body()).removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
        except ValueError as error:
            raise HTTPException(422, f"The body is not valid JSON: {error}.") from None


class _JsonRoute(APIRoute):
    """A body is JSON whatever its header says, as `curl -d` calls it a form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def as_json(request: Request) -> Response:
            headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
            request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
            return await handle(_JsonRequest(request.scope, request.receive))

        return as_json


def router(**options: Any) -> APIRouter:
    """Its routes are described as needing the token. The guard is what sees to that."""
    errors: dict[int | str, dict[str, Any]] = {"default": {"model": Problem, "description": "An error"}}
    return APIRouter(
        route_class=_JsonRoute, responses=errors, **{"dependencies": [Depends(_BEARER)], **options}
    )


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


def serve(app: FastAPI, settings: Settings, host: str, port: int) -> None:
    """Until SIGTERM or Ctrl-C. Requests in flight get a moment to finish."""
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
        ws="none",
        timeout_keep_alive=75,  # Longer than clients keep a connection, so none is closed as it is reused.
        timeout_graceful_shutdown=2,
    )
