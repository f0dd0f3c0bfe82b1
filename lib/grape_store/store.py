"""Opens the store in a home folder, and reads and writes its rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock, Timeout
from sqlalchemy import URL, Select, create_engine, event, select
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session, sessionmaker

from grape_store.blobs import FolderBlobs
from grape_store.tables import PairRow, PolicyRow, Row, RunRow, StepRow, TrajectoryRow, Use
from grape_vla.errors import GrapeError

AnyRow = TypeVar("AnyRow", bound=Row)


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # The driver's own transactions leave schema changes out.
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")


class Store:
    def __init__(self, home: Path) -> None:
        self.home, self.blobs = home, FolderBlobs(home / "blobs")
        database = home / "grape.db"
        self.engine = create_engine(
            URL.create("sqlite", database=str(database)), connect_args={"timeout": 60}
        )
        event.listen(self.engine, "connect", _configure)
        # A writer takes the lock at once: SQLite won't wait for one that read first.
        event.listen(
            self.engine, "begin", lambda c: c.exec_driver_sql(c.get_execution_options().get("begin", "BEGIN"))
        )
        writer = self.engine.execution_options(begin="BEGIN IMMEDIATE")
        self._reading = sessionmaker(self.engine, expire_on_commit=False)
        self._writing = sessionmaker(writer, expire_on_commit=False)
        try:
            (home / "locks").mkdir(parents=True, exist_ok=True)
            with FileLock(home / "locks" / "migrations"), writer.begin() as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", "grape_store:migrations")
                command.upgrade(config, "head")
        except OSError as error:
            raise GrapeError(f"Can't keep a store in {home}: {error.strerror}. Set GRAPE_HOME.") from None
        except DatabaseError as error:
            raise GrapeError(f"Can't open {database}: {error.orig}.") from None
        except CommandError as error:
            raise GrapeError(f"{database} was made by a newer GRAPE ({error}). Upgrade grape-vla.") from None

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        with self._writing.begin() as session:
            yield session

    def get(self, table: type[AnyRow], key: object) -> AnyRow:
        with self._reading() as session:
            return session.get_one(table, key)

    def _all(self, query: Select[AnyRow]) -> list[AnyRow]:
        with self._reading() as session:
            return list(session.scalars(query))

    def runs(self) -> list[RunRow]:
        return self._all(select(RunRow).order_by(RunRow.created_at))

    def policies(self) -> list[PolicyRow]:
        return self._all(select(PolicyRow).order_by(PolicyRow.created_at))

    def steps(self, run_id: str) -> list[StepRow]:
        return self._all(select(StepRow).filter_by(run_id=run_id).order_by(StepRow.iteration))

    def trajectories(self, run_id: str, use: Use, **equal: object) -> list[TrajectoryRow]:
        return self._all(
            select(TrajectoryRow).filter_by(run_id=run_id, use=use, **equal).order_by(TrajectoryRow.id)
        )

    def pairs(self, run_id: str, iteration: int) -> list[PairRow]:
        query = select(PairRow).filter_by(run_id=run_id, iteration=iteration)
        return self._all(query.order_by(PairRow.chosen_id, PairRow.rejected_id))

    @contextmanager
    def claim(self, run_id: str) -> Iterator[None]:
        """Keeps other processes from advancing a run. The system drops the claim if this one dies."""
        try:
            held = FileLock(self.home / "locks" / run_id).acquire(timeout=1)
        except Timeout:
            raise GrapeError(f"{run_id} is running in another process.") from None
        with held:
            yield

    def is_claimed(self, run_id: str) -> bool:
        try:
            with FileLock(self.home / "locks" / run_id, blocking=False):
                return False
        except Timeout:
            return True
