"""Opens a store, and reads and writes its rows."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Select, select
from sqlalchemy.exc import DatabaseError, IntegrityError
from sqlalchemy.orm import Session, sessionmaker

from grape_store.blobs import Blobs, FolderBlobs
from grape_store.databases import Database, Postgres, Sqlite, explained
from grape_store.tables import PairRow, PolicyRow, RecordingRow, Row, RunRow, StepRow, TrajectoryRow, Use
from grape_vla.errors import Conflict, GrapeError, NotFound, Unavailable

AnyRow = TypeVar("AnyRow", bound=Row)

_NOUNS: dict[type[Row], str] = {RunRow: "run", PolicyRow: "policy", TrajectoryRow: "trajectory"}


def found(session: Session, table: type[AnyRow], key: object, lock: bool = False) -> AnyRow:
    """Whoever changes a run, or its jobs, locks the run's row first."""
    row = session.get(table, key, with_for_update={"key_share": True} if lock else None)
    if row is None:
        raise NotFound(f"Unknown {_NOUNS.get(table, table.__tablename__.removesuffix('s'))} {key!r}.")
    return row


def ensure(session: Session, row: AnyRow, key: object) -> AnyRow:
    """The stored row with this key, which is `row` if there was none. Others may be adding it too."""
    if session.get(type(row), key) is None:
        with suppress(IntegrityError), session.begin_nested():
            session.add(row)
    return found(session, type(row), key)


def steps_of(session: Session, run_id: str) -> list[StepRow]:
    return list(session.scalars(select(StepRow).filter_by(run_id=run_id).order_by(StepRow.iteration)))


def named_blobs(session: Session) -> set[str]:
    """The keys of all checkpoints, trajectories and recordings."""
    keys = session.execute(
        select(TrajectoryRow.arrays_key, TrajectoryRow.frames_key, TrajectoryRow.sheet_key)
    )
    named = checkpoint_blobs(session) | {key for own in keys for key in " ".join(filter(None, own)).split()}
    return named | recording_blobs(session)


def recording_blobs(session: Session) -> set[str]:
    rows = session.scalars(select(RecordingRow).execution_options(yield_per=2000))
    return {key for row in rows for key in row.blob_keys}


def checkpoint_blobs(session: Session) -> set[str]:
    return {key for files in session.scalars(select(PolicyRow.files)) for key in files.values()}


class Store:
    """SQLite and a folder of blobs in `home`, unless given others. Its tables are migrated as it opens."""

    def __init__(self, home: Path, database: URL | None = None, blobs: Blobs | None = None) -> None:
        self.home, self.blobs = home, blobs or FolderBlobs(home / "blobs")
        try:
            self.database: Database = Postgres(database) if database else Sqlite(home)
            self._migrate()
        except OSError as error:
            raise GrapeError(f"Can't keep a store in {home}: {error.strerror}. Set GRAPE_HOME.") from None
        self._reading = sessionmaker(self.database.reader, expire_on_commit=False)
        self._writing = sessionmaker(self.database.writer, expire_on_commit=False)

    def _migrate(self) -> None:
        database = self.database
        try:
            with explained(database), database.lock("migrations", wait=600) as held:
                if not held:
                    raise Unavailable(f"Another process is still migrating {database.place}.")
                with database.writer.begin() as connection:
                    config = Config(attributes={"connection": connection})
                    config.set_main_option("script_location", "grape_store:migrations")
                    command.upgrade(config, "head")
        except DatabaseError as error:
            raise GrapeError(f"Can't open {database.place}: {error.orig}.") from None
        except CommandError as error:
            raise GrapeError(
                f"{database.place} was made by a newer GRAPE ({error}). Upgrade grape-vla."
            ) from None

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """All its queries see the store as it was at one moment."""
        with explained(self.database), self._reading() as session:
            yield session

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        with explained(self.database), self._writing.begin() as session:
            yield session

    def ping(self) -> None:
        with self.reading() as session:
            session.execute(select(RunRow.id).limit(1))

    def get(self, table: type[AnyRow], key: object) -> AnyRow:
        with self.reading() as session:
            return found(session, table, key)

    def all(self, query: Select[AnyRow]) -> list[AnyRow]:
        with self.reading() as session:
            return list(session.scalars(query))

    def runs(self) -> list[RunRow]:
        return self.all(select(RunRow).filter_by(evaluation_only=False).order_by(RunRow.created_at))

    def policies(self) -> list[PolicyRow]:
        return self.all(select(PolicyRow).order_by(PolicyRow.created_at))

    def steps(self, run_id: str) -> list[StepRow]:
        with self.reading() as session:
            return steps_of(session, run_id)

    def trajectories(self, run_id: str, use: Use, **equal: object) -> list[TrajectoryRow]:
        return self.all(
            select(TrajectoryRow).filter_by(run_id=run_id, use=use, **equal).order_by(TrajectoryRow.id)
        )

    def pairs(self, run_id: str, iteration: int) -> list[PairRow]:
        """Those to train on."""
        query = select(PairRow).filter_by(run_id=run_id, iteration=iteration, discarded=False)
        return self.all(query.order_by(PairRow.chosen_id, PairRow.rejected_id))

    @contextmanager
    def claim(self, run_id: str) -> Iterator[None]:
        """Keeps other processes from advancing a run inline. The claim is dropped if this one dies."""
        with explained(self.database), self.database.lock(run_id, wait=1) as held:
            if not held:
                raise Conflict(f"{run_id} is running in another process.")
            yield

    def is_claimed(self, run_id: str) -> bool:
        with explained(self.database), self.database.lock(run_id, wait=0) as held:
            return not held
