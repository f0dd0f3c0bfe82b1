"""What many routes take."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Header, Path, Query, Request
from pydantic import BaseModel, TypeAdapter, ValidationError
from sqlalchemy import Select, func, select

from grape_app.control import Idempotency
from grape_app.web.peers import Peers
from grape_store.store import AnyRow, Store
from grape_store.tables import RunRow
from grape_vla.documents import Model, validate
from grape_vla.errors import GrapeError, unknown

Item = TypeVar("Item")

MAX_INTEGER = 2**31 - 1
BINARY = {"schema": {"type": "string", "format": "binary"}}
BYTES = {"requestBody": {"content": {"application/octet-stream": BINARY}}}
"""Describes a route whose body is a file."""


async def _peers(request: Request) -> Peers:
    peers: Peers = request.app.state.peers
    return peers


Platform = Annotated[Peers, Depends(_peers)]


def _run(
    platform: Platform, run_id: Annotated[str, Path(description="A run's or an evaluation's.")]
) -> RunRow:
    return platform.store.get(RunRow, run_id)


NamedRun = Annotated[RunRow, Depends(_run)]
Iteration = Annotated[int | None, Query(ge=0, le=MAX_INTEGER)]
IdempotencyKey = Annotated[
    str | None,
    Header(min_length=1, max_length=200, description="A repeat with the same key launches nothing new."),
]


def idempotency(key: str | None, request: BaseModel) -> Idempotency | None:
    content = f"{type(request).__name__} {request.model_dump_json()}"
    return Idempotency(key, hashlib.sha256(content.encode()).hexdigest()) if key else None


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int


@dataclass(frozen=True)
class Window:
    offset: int
    limit: int

    def rows(self, store: Store, query: Select[AnyRow]) -> tuple[list[AnyRow], int]:
        """The window's rows, and how many there are in all."""
        with store.reading() as session:
            total = session.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
            return list(session.scalars(query.offset(self.offset).limit(self.limit))), total or 0

    def of(self, items: list[Item]) -> Page[Item]:
        return Page(items=items[self.offset : self.offset + self.limit], total=len(items))


async def _window(
    offset: Annotated[int, Query(ge=0, le=MAX_INTEGER)] = 0, limit: Annotated[int, Query(ge=1, le=1000)] = 100
) -> Window:
    return Window(offset, limit)


Paging = Annotated[Window, Depends(_window)]


def given(**filters: object) -> dict[str, object]:
    return {name: value for name, value in filters.items() if value is not None}


def from_json(model: type[Model], text: str, name: str) -> Model:
    """A query parameter that holds an object."""
    try:
        content = TypeAdapter(dict[str, Any]).validate_json(text)
    except ValidationError:
        raise GrapeError(f"`{name}` is not a JSON object.") from None
    return validate(model, content, f"`{name}`")


def check_task(run: RunRow, task: str | None) -> None:
    """A misspelt task would look like one with no attempts."""
    if task is not None and task not in run.config["tasks"]:
        raise GrapeError(unknown("task", task, run.config["tasks"]))
