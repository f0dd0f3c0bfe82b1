"""Queues imports and exports, and has children do them."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated

from fastapi import Depends, Request
from sqlalchemy import update

from grape_api.children import Children, Died, Stalled
from grape_app.datasets import downloads, uploads
from grape_app.datasets.leaving import Format
from grape_app.datasets.scratch import scratch, sweep, without_scratch
from grape_app.web.observer import log
from grape_store.store import Store
from grape_store.tables import UNDER_WAY, DatasetRow, ImportRow, Json, RunRow, Status, new_id
from grape_vla.errors import Busy, GrapeError, with_full_disk_named
from grape_vla.objectives import Objective

AT_ONCE, MAX_UNDER_WAY = 2, 10
"""Of imports, and again of exports."""
PATIENCE = 300
"""Seconds for which an import may neither finish an episode nor write a file."""


def _watch(folder: Path) -> Callable[[], bool]:
    """Tells whether an import has stalled. Once its files are read, none of them can hang it."""
    moved_at = time.time()

    def is_stalled() -> bool:
        nonlocal moved_at
        if time.time() < moved_at + PATIENCE or (folder / uploads.READ).exists():
            return False
        for path in folder.rglob("*"):
            with suppress(FileNotFoundError):
                moved_at = max(moved_at, path.stat().st_mtime)
        return time.time() >= moved_at + PATIENCE

    return is_stalled


def as_it_stands(store: Store, row: ImportRow) -> ImportRow:
    """One whose lock is free has nobody left to finish it."""
    if row.status not in UNDER_WAY or store.is_claimed(row.id):
        return row
    lost = update(ImportRow).filter_by(id=row.id).where(ImportRow.status.in_(UNDER_WAY))
    with store.transaction() as session:
        error = "The API stopped before it was done. Try again."
        session.execute(lost.values(status=Status.FAILED, error=error))
    return store.get(ImportRow, row.id)


class Transfers:
    def __init__(self, store: Store) -> None:
        self._store, self._children = store, Children()
        # A waiting import has a thread too, which holds its lock.
        self._imports, self._exports = ThreadPoolExecutor(MAX_UNDER_WAY), ThreadPoolExecutor(AT_ONCE)
        self._turns = threading.Semaphore(AT_ONCE)
        self._places = {kind: threading.Semaphore(MAX_UNDER_WAY) for kind in ("imports", "exports")}

    def start(self) -> None:
        self._exports.submit(sweep, self._store)

    def stop(self) -> None:
        self._children.stop()
        self._imports.shutdown()
        self._exports.shutdown()

    @contextmanager
    def _place(self, kind: str) -> Iterator[None]:
        if not self._places[kind].acquire(blocking=False):
            raise Busy(f"{MAX_UNDER_WAY} {kind} are under way, which is the limit.")
        try:
            yield
        finally:
            self._places[kind].release()

    def reserve(self, held: ExitStack) -> Path:
        """A place among the imports, and a folder, for as long as `held` lasts."""
        held.enter_context(self._place("imports"))
        return Path(held.enter_context(scratch(self._store)))

    async def queue(self, held: ExitStack, folder: Path, order: uploads.Order) -> ImportRow:
        """Takes over what `reserve` put into `held`."""
        (queued := Future[ImportRow]()).set_running_or_notify_cancel()
        self._imports.submit(self._see_through, held.pop_all(), folder, order, queued)
        return await asyncio.wrap_future(queued)

    def _see_through(
        self, held: ExitStack, folder: Path, order: uploads.Order, queued: Future[ImportRow]
    ) -> None:
        store = self._store
        row = ImportRow(id=new_id("import"), name=order.name or order.source, status=Status.QUEUED)
        try:
            with held, store.claim(row.id):
                with store.transaction() as session:
                    session.add(row)
                queued.set_result(row)
                with self._turns:
                    ending = self._import(row.id, folder, order)
                held.close()
                uploads.record(store, row.id, **ending)
        except Exception as error:
            if not queued.done():
                queued.set_exception(error)
            else:
                log.exception("an import's end was lost", extra={"import": row.id})

    def _import(self, import_id: str, folder: Path, order: uploads.Order) -> Json:
        """Its row's last values."""
        store, damaged = self._store, "One of its files may be damaged. Nothing was imported."
        try:
            uploads.record(store, import_id, status=Status.RUNNING)
            result = self._children.run(_watch(folder), uploads.carry_out, import_id, folder, order)
            return {"status": Status.SUCCEEDED, "name": result.pop("name"), "result": result}
        except Stalled:
            fault = f"It made no progress for {PATIENCE // 60} minutes, and was stopped. {damaged}"
        except Died as error:
            fault = f"{error} {damaged}"
        except Exception as error:
            if not isinstance(known := with_full_disk_named(error), GrapeError):
                log.exception("an import broke", extra={"import": import_id})
                known = GrapeError("Something went wrong in the import. The API's log has the cause.")
            fault = without_scratch(store, str(known))
        # Databases hold neither NUL nor half a surrogate pair.
        return {"status": Status.FAILED, "error": fault.replace("\0", "").encode(errors="replace").decode()}

    async def export(
        self, source: RunRow | DatasetRow, objective: Objective, iteration: int | None, form: Format
    ) -> tuple[IO[bytes], Json]:
        """The file is open and has no name any more, so nothing is left however the request ends."""

        def make() -> tuple[IO[bytes], Json]:
            try:
                with scratch(self._store) as name:
                    file = Path(name, "export")
                    result = self._children.run(
                        lambda: False, downloads.write, source, objective, iteration, form, file
                    )
                    return file.open("rb"), result
            except Died as error:
                raise GrapeError(f"The export failed. {error}") from None
            except (GrapeError, OSError) as error:
                if isinstance(known := with_full_disk_named(error), GrapeError):
                    raise type(known)(without_scratch(self._store, str(known))) from None
                raise

        with self._place("exports"):
            return await asyncio.wrap_future(self._exports.submit(make))


async def _transfers(request: Request) -> Transfers:
    transfers: Transfers = request.app.state.transfers
    return transfers


Transferring = Annotated[Transfers, Depends(_transfers)]
