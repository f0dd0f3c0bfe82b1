"""Episodes, pairs and scores as one file."""

import asyncio
import json
import os
import re
from collections.abc import Iterator
from typing import IO, Annotated, Any

from fastapi import Depends, Query
from fastapi.responses import StreamingResponse

from grape_api.drafts import Draft, objective_in
from grape_api.parameters import Iteration, NamedRun, Platform, from_json
from grape_api.routes.datasets import NamedDataset
from grape_api.transfers import Transferring
from grape_app import runs
from grape_app.datasets.leaving import Format
from grape_app.web.service import router
from grape_store.tables import Json
from grape_vla.objectives import DEFAULT, Objective

routes = router(prefix="/api", tags=["datasets"], default_response_class=StreamingResponse)

_TYPES = {"zip": "application/zip", "csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {each: {} for each in _TYPES.values()}}}


def _objective(
    platform: Platform,
    objective: Annotated[str | None, Query(description="A name, a version, or itself as JSON.")] = None,
) -> Objective | None:
    if not objective:
        return None
    is_draft = objective.startswith("{")
    return objective_in(platform.store, from_json(Draft, objective, "objective") if is_draft else objective)


_Objective = Annotated[Objective | None, Depends(_objective)]
_Format = Annotated[Format, Query(alias="format")]


def _sent(name: str, file: IO[bytes], result: Json) -> StreamingResponse:
    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(1 << 20), b"")

    form, stem = result["format"], re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-.") or "recordings"
    saved_as = f"{stem}.{form}" if form in _TYPES else f"{stem}-{form}.zip"
    headers = {
        "Content-Disposition": f'attachment; filename="{saved_as}"',
        "Content-Length": str(os.fstat(file.fileno()).st_size),
        "Grape-Export": json.dumps(result),
    }
    return StreamingResponse(chunks(), 200, headers, _TYPES.get(form, _TYPES["zip"]))


@routes.get("/datasets/{dataset}/export", responses=_FILE)
async def export_dataset(
    platform: Platform,
    transfers: Transferring,
    found: NamedDataset,
    objective: _Objective,
    form: _Format = "lerobot",
) -> StreamingResponse:
    """Episodes (`lerobot`) or pairs (`rlds`) as a ZIP file, or scores. By default under `completion`."""
    objective = objective or await asyncio.to_thread(objective_in, platform.store, DEFAULT)
    return _sent(found.name, *await transfers.export(found, objective, None, form))


@routes.get("/runs/{run_id}/export", responses=_FILE)
async def export_run(
    platform: Platform,
    transfers: Transferring,
    run: NamedRun,
    objective: _Objective,
    form: _Format = "lerobot",
    iteration: Iteration = None,
) -> StreamingResponse:
    """Its sampled attempts, as for a dataset. By default under its own objective."""
    objective = objective or await asyncio.to_thread(runs.objective_of, platform.store, run)
    return _sent(run.id, *await transfers.export(run, objective, iteration, form))
