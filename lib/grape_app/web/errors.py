"""Every error leaves a service in one shape."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy.exc import IntegrityError
from starlette.exceptions import HTTPException

from grape_app.web.client import STATUSES
from grape_vla.errors import GrapeError, with_full_disk_named

_CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "wrong_method",
    409: "conflict",
    413: "too_large",
    429: "busy",
    500: "internal",
    503: "unavailable",
    507: "disk_full",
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


async def _answer(request: Request, error: Exception) -> JSONResponse:
    error = with_full_disk_named(error)
    if isinstance(error, GrapeError):
        return problem(next(STATUSES[kind] for kind in type(error).mro() if kind in STATUSES), str(error))
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        faults = (
            ".".join(map(str, fault["loc"][1:] or fault["loc"]))
            + ": "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()[:10]
        )
        return problem(422, "; ".join(faults))
    if isinstance(error, IntegrityError):
        return problem(409, "Another request changed the same records. Try again.")
    return problem(500, f"Something went wrong in {request.app.title}. Its log has the cause.")


def answer_errors(app: FastAPI) -> None:
    for kind in (GrapeError, HTTPException, RequestValidationError, IntegrityError, Exception):
        app.add_exception_handler(kind, _answer)
