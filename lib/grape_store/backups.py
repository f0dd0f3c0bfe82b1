"""A backup of either size is an embedded store. It opens as it is, and restores to either size."""

import shutil
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import insert, select

from grape_store.blobs import FolderBlobs, owner_of
from grape_store.store import Store, named_blobs
from grape_store.tables import PolicyRow, Row, RunRow, in_utc
from grape_vla.errors import GrapeError


def _portable(value: object) -> object:
    return in_utc(value) if isinstance(value, datetime) else value


def _copy_rows(source: Store, target: Store) -> None:
    with source.reading() as reading, target.transaction() as writing:
        for table in Row.metadata.sorted_tables:
            query = select(table)
            if table is PolicyRow.__table__:
                query = query.order_by(PolicyRow.created_at)  # Parents first.
            for rows in reading.execute(query.execution_options(yield_per=2000)).mappings().partitions():
                writing.execute(
                    insert(table), [{name: _portable(value) for name, value in row.items()} for row in rows]
                )
            target.database.continue_ids(writing, table)


def _copy_blobs(source: Store, target: Store, records: Store) -> None:
    """All that `records` names, and all that its runs own, which includes what finished shards made."""
    with records.reading() as session:
        runs = set(session.scalars(select(RunRow.id)))
        named = named_blobs(session)
    for key in named | {blob.key for blob in source.blobs.list() if owner_of(blob.key) in runs}:
        target.blobs.put(source.blobs.get(key), owner_of(key))


def _copy_objectives(source: Path, target: Path) -> None:
    if (source / "objectives").is_dir():
        shutil.copytree(source / "objectives", target / "objectives", dirs_exist_ok=True)


def back_up(store: Store, folder: Path) -> None:
    """Of one moment, even while jobs run. `folder` appears only when it is whole."""
    if folder.exists():
        raise GrapeError(f"{folder} already exists. Choose a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".backup-") as name:
        copy = Store(Path(name, "store"))
        _copy_rows(store, copy)
        _copy_blobs(store, copy, records=copy)
        _copy_objectives(store.home, copy.home)
        copy.database.reader.dispose()  # The last connection to close folds SQLite's log into its file.
        copy.home.rename(folder)


def restore(store: Store, folder: Path) -> None:
    """Into an empty store. The backup is only read."""
    if not (folder / "grape.db").is_file():
        raise GrapeError(f"{folder} is not a backup: it has no grape.db.")
    with store.reading() as session:
        used = any(session.execute(select(table).limit(1)).first() for table in Row.metadata.sorted_tables)
    if used or any((store.home / "objectives").glob("*")):
        raise GrapeError(f"The store in {store.database.place} isn't empty. Restore into a new one.")
    with TemporaryDirectory() as name:
        for path in folder.glob("grape.db*"):
            shutil.copyfile(path, Path(name, path.name))
        backup = Store(Path(name), blobs=FolderBlobs(folder / "blobs"))
        _copy_blobs(backup, store, records=backup)
        _copy_rows(backup, store)
    _copy_objectives(folder, store.home)
