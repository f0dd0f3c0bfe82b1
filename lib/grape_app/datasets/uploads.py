"""What a child of the API does to import an upload, or a dataset on the Hub."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import update

from grape_app.progress import Progress
from grape_store.store import Store
from grape_store.tables import ImportRow, Json
from grape_vla.datasets import unpacking

BODY, BEAT, READ = "body", "beat", "read"
"""Files in an import's folder: the upload; one touched at each episode; one made once all are read."""

_TELL_EVERY = 0.5  # Seconds.


@dataclass(frozen=True)
class Order:
    source: str
    """An upload's label, or an id on the Hub."""
    name: str | None
    changes: Json
    revision: str | None = None
    """Only for the Hub."""


def label_of(filename: str) -> str:
    """Its last part, without what a file's name can't hold."""
    last = "".join(filter(str.isprintable, re.split(r"[/\\]", filename)[-1]))
    return last.encode()[-200:].decode(errors="ignore").lstrip(". ").strip() or "recordings"


def record(store: Store, import_id: str, **values: object) -> None:
    with store.transaction() as session:
        session.execute(update(ImportRow).filter_by(id=import_id).values(**values))


@dataclass
class _Recorded(Progress):
    store: Store
    import_id: str
    folder: Path

    @contextmanager
    def bar(self, description: str, total: int) -> Iterator[Callable[[], None]]:
        done, told_at = 0, 0.0

        def advance(by: int = 1) -> None:
            nonlocal done, told_at
            done += by
            if time.monotonic() > told_at + _TELL_EVERY:
                (self.folder / BEAT).touch()
                record(self.store, self.import_id, done=done, total=min(max(done, total or 0), 2**31 - 1))
                told_at = time.monotonic()

        advance(0)
        yield advance
        (self.folder / READ).touch()
        record(self.store, self.import_id, done=done, total=done)


def _with_suffix(label: str, body: Path) -> str:
    """The readers go by it, and a label may have none."""
    with body.open("rb") as file:
        head = file.read(8)
    if head.startswith(b"\x89HDF") and not label.lower().endswith((".hdf5", ".h5")):
        return f"{label}.hdf5"
    return f"{label}.mp4" if head[4:] == b"ftyp" and "." not in label else label


def carry_out(store: Store, import_id: str, folder: Path, order: Order) -> Json:
    """All that it writes, but for blobs, is in `folder`, where the API sees that it is getting on."""
    from grape_app.datasets import importing  # The formats' libraries are slow to load.
    from grape_vla.datasets import lerobot

    (around := folder / "recordings").mkdir()
    body, path = folder / BODY, around / importing.name_from(order.source)
    if order.revision:
        lerobot.download(order.source, order.revision, path)
    elif unpacking.is_archive(body):
        unpacking.unpack(body, path, order.source)
        body.unlink()
    else:
        path = body.rename(around / _with_suffix(order.source, body))
    dataset, added = importing.import_path(
        store, path, _Recorded(store, import_id, folder), name=order.name, changes=order.changes
    )
    return {"dataset": dataset.id, "name": dataset.name, "added": added, "warnings": dataset.warnings}
