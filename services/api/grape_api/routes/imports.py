"""Brings datasets in, from a request's body or from the Hub."""

import asyncio
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Query, Request
from pydantic import BaseModel, Field
from sqlalchemy import select
from starlette.requests import ClientDisconnect

from grape_api.parameters import BYTES, Page, Paging, Platform, from_json
from grape_api.routes.datasets import LayoutChange
from grape_api.routes.policies import HubModel
from grape_api.transfers import Transferring, as_it_stands
from grape_app.datasets import uploads
from grape_app.web.service import router
from grape_store.blobs import RESERVE
from grape_store.tables import ImportRow
from grape_vla.errors import DiskFull, GrapeError

routes = router(prefix="/api", tags=["datasets"])

UPLOAD = "/api/datasets/upload"
MAX_BYTES = 256 << 30

_Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class HubDataset(HubModel):
    name: _Name | None = None
    layout: LayoutChange = LayoutChange()


class Import(BaseModel, use_attribute_docstrings=True):
    id: str
    name: str
    """Its dataset's, once it has succeeded."""
    status: Literal["queued", "running", "succeeded", "failed"]
    error: str | None
    done: int
    total: int
    """Episodes. It is 0 while the files are downloaded or unpacked."""
    dataset: str | None
    added: int | None
    """How many episodes were new."""
    warnings: list[str]


def _described(row: ImportRow) -> Import:
    own = {"error": None} | vars(row)
    return Import.model_validate(own | (row.result or {"dataset": None, "added": None, "warnings": []}))


def _check_room(folder: Path, size: int) -> None:
    if size + RESERVE > (free := shutil.disk_usage(folder).free):
        raise DiskFull(f"The upload doesn't fit on the platform's disk, which has {free >> 20:,} MB free.")


async def _receive(request: Request, path: Path) -> None:
    # It is there twice: as it came and unpacked, and then unpacked and as blobs.
    _check_room(path.parent, 2 * int(request.headers.get("content-length", 0)))
    with path.open("wb") as file:
        try:
            async for chunk in request.stream():
                _check_room(path.parent, len(chunk))
                await asyncio.to_thread(file.write, chunk)
        except ClientDisconnect:
            raise GrapeError("The upload was cut off.") from None
        if not file.tell():
            raise GrapeError("The body is empty. Send an archive, an HDF5 file or a video as the body.")


@routes.post(UPLOAD.removeprefix("/api"), status_code=202, openapi_extra=BYTES)
async def upload_dataset(
    platform: Platform,
    transfers: Transferring,
    request: Request,
    filename: Annotated[str, Query(max_length=1000, description="A label, and the default name.")] = "",
    name: _Name | None = None,
    layout: Annotated[str, Query(description="As JSON, what a PATCH of the dataset takes.")] = "{}",
) -> Import:
    """The body is a ZIP or tar archive, or one HDF5 or video file."""
    changes = await asyncio.to_thread(from_json(LayoutChange, layout, "layout").changes, platform.store)
    with ExitStack() as held:
        await _receive(request, (folder := transfers.reserve(held)) / uploads.BODY)
        order = uploads.Order(uploads.label_of(filename), name, changes)
        return _described(await transfers.queue(held, folder, order))


@routes.post("/datasets", status_code=202)
async def import_dataset(platform: Platform, transfers: Transferring, request: HubDataset) -> Import:
    """A LeRobot dataset on the Hugging Face Hub."""
    changes = await asyncio.to_thread(request.layout.changes, platform.store)
    order = uploads.Order(request.hub_id, request.name, changes, request.revision)
    with ExitStack() as held:
        return _described(await transfers.queue(held, transfers.reserve(held), order))


@routes.get("/imports")
def list_imports(platform: Platform, window: Paging) -> Page[Import]:
    """The newest first."""
    rows, total = window.rows(platform.store, select(ImportRow).order_by(ImportRow.created_at.desc()))
    return Page(items=[_described(as_it_stands(platform.store, row)) for row in rows], total=total)


@routes.get("/imports/{import_id}")
def get_import(platform: Platform, import_id: str) -> Import:
    return _described(as_it_stands(platform.store, platform.store.get(ImportRow, import_id)))
