"""Every error leaves a service in one shape."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy.exc import IntegrityError
from starlette.exceptions import HTTPException

from grape_app.web.client import STATUSES
from grape_vla.errors import GrapeError, with_full_disk_named

EXPECTED = (GrapeError, HTTPException, RequestValidationError, IntegrityError)

_CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "wrong_method",
    409: "conflict",
    413: "too_large",
    424: "model_failed",
    429: "busy",
    500: "internal",
    503: "unavailable",
    507: "disk_full",
}
_REASONS = {
    "missing": "is missing",
    "extra_forbidden": "is not a field of this request",
    "model_type": "should be a JSON object",
    "model_attributes_type": "should be a JSON object",
    "tuple_type": "should be a list",
    "union_tag_not_found": "needs a `kind`",
}


class Fault(BaseModel):
    code: str
    message: str


class Problem(BaseModel):
    error: Fault


def problem(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    usual = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 503: {"Retry-After": "5"}}
    body = {"error": {"code": _CODES.get(status, "invalid"), "message": message}}
    return JSONResponse(body, status, {**usual.get(status, {}), **(headers or {})})


def _explain(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
    return f"{place}: {_REASONS.get(fault['type']) or fault['msg'].removeprefix('Value error, ')}"


async def answer(request: Request, error: Exception) -> JSONResponse:
    error = with_full_disk_named(error)
    if isinstance(error, GrapeError):
        return problem(next(STATUSES[kind] for kind in type(error).mro() if kind in STATUSES), str(error))
    if isinstance(error, HTTPException):
        message = error.detail
        if error.status_code in (404, 405):
            message = (
                f"{request.app.title} has no route {request.method} {request.scope['path']}. "
                f"{request.app.openapi_url} lists those that it has."
            )
        return problem(error.status_code, message, error.headers)
    if isinstance(error, RequestValidationError):
        return problem(422, "; ".join(map(_explain, error.errors()[:10])))
    if isinstance(error, IntegrityError):
        return problem(409, "Another request changed the same records. Try again.")
    return problem(500, f"Something went wrong in {request.app.title}. Its log has the cause.")


def answer_errors(app: FastAPI) -> None:
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, answer)
