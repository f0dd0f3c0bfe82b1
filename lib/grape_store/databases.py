"""All that differs between SQLite and PostgreSQL."""

import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import URL, Engine, Table, create_engine, event, func, select
from sqlalchemy.exc import DataError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.orm import Session

from grape_vla.errors import DiskFull, GrapeError, Unavailable

_POOL = {"pool_size": 5, "max_overflow": 45}  # One for each thread of a service.


class Database(ABC):
    reader: Engine
    writer: Engine
    place: str
    """For messages. It holds no password."""

    @abstractmethod
    def now(self, session: Session) -> float:
        """Seconds, on a clock that every user of the database shares."""

    @abstractmethod
    def lock(self, name: str, wait: float) -> AbstractContextManager[bool]:
        """Yields whether it is held. It is dropped if this process dies."""

    @abstractmethod
    def continue_ids(self, session: Session, table: Table) -> None:
        """After rows were added with ids of their own, makes new ones start above them."""


class Sqlite(Database):
    def __init__(self, home: Path) -> None:
        self.place, self._locks = str(home / "grape.db"), home / "locks"
        self._locks.mkdir(parents=True, exist_ok=True)
        self.reader = create_engine(
            URL.create("sqlite", database=self.place), connect_args={"timeout": 60}, **_POOL
        )
        event.listen(self.reader, "connect", self._configure)
        # A writer takes the lock at once: SQLite won't wait for one that read first.
        event.listen(
            self.reader, "begin", lambda c: c.exec_driver_sql(c.get_execution_options().get("begin", "BEGIN"))
        )
        self.writer = self.reader.execution_options(begin="BEGIN IMMEDIATE")

    @staticmethod
    def _configure(connection: Any, _: object) -> None:
        connection.isolation_level = None  # The driver's own transactions leave schema changes out.
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA foreign_keys=ON")

    def now(self, session: Session) -> float:
        return time.time()

    def continue_ids(self, session: Session, table: Table) -> None:
        """SQLite always does."""

    @contextmanager
    def lock(self, name: str, wait: float) -> Iterator[bool]:
        try:
            held = FileLock(self._locks / name).acquire(timeout=wait)
        except Timeout:
            yield False
            return
        with held:
            yield True


class Postgres(Database):
    def __init__(self, url: URL) -> None:
        self.place = f"PostgreSQL at {url.host}:{url.port or 5432}"
        self.writer = create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            connect_args={
                "connect_timeout": 5,
                "tcp_user_timeout": 30_000,
                # A process that freezes in a transaction would otherwise keep its run locked.
                "options": "-c idle_in_transaction_session_timeout=30s",
            },
            **_POOL,
        )
        self.reader = self.writer.execution_options(isolation_level="REPEATABLE READ")

    def now(self, session: Session) -> float:
        return float(session.execute(select(func.date_part("epoch", func.clock_timestamp()))).scalar_one())

    def continue_ids(self, session: Session, table: Table) -> None:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            session.execute(select(func.setval(sequence, func.max(column))))

    @contextmanager
    def lock(self, name: str, wait: float) -> Iterator[bool]:
        key, deadline = zlib.crc32(name.encode()), time.monotonic() + wait
        with self.writer.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            while not connection.scalar(select(func.pg_try_advisory_lock(key))):
                if time.monotonic() > deadline:
                    yield False
                    return
                time.sleep(0.1)
            try:
                yield True
            finally:
                connection.invalidate()  # Closing the connection drops the lock.


@contextmanager
def explained(database: Database) -> Iterator[None]:
    """Turns what a database reports into what users are told."""
    try:
        yield
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        if "disk is full" in cause or getattr(error.orig, "sqlstate", None) == "53100":
            raise DiskFull.under(database.place) from None
        if isinstance(error, OperationalError | InterfaceError) or error.connection_invalidated:
            raise Unavailable(f"Can't use {database.place}: {cause}") from None
        if isinstance(error, DataError):
            raise GrapeError(f"The database can't hold that value: {cause}.") from None
        raise
