"""The job table, which alone says who may do what. A message on a queue is only a reason to look here."""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from grape_store.store import Store, found
from grape_store.tables import UNDER_WAY, JobRow, RunRow, Status
from grape_vla.errors import NotFound

MAX_CRASHES = 8
"""Attempts that may die or go silent before the job is blamed. Waiting for a server isn't counted."""
_MAX_DELAY = 15  # Seconds between attempts.
_RESEND_AFTER = 3


class Queue(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


@dataclass(frozen=True)
class Lease:
    run_id: str
    job_id: int
    secret: str


class LeaseLost(Exception):
    """The job was cancelled, deleted or given to another attempt."""


@contextmanager
def _locked(store: Store, run_id: str, job_id: int) -> Iterator[tuple[Session, RunRow, JobRow]]:
    with store.transaction() as session:
        try:
            run, job = found(session, RunRow, run_id, lock=True), found(session, JobRow, job_id, lock=True)
        except NotFound:
            raise LeaseLost from None
        if job.run_id != run_id:  # SQLite gives a deleted row's id to another.
            raise LeaseLost
        yield session, run, job


@contextmanager
def holding(store: Store, lease: Lease) -> Iterator[tuple[Session, RunRow, JobRow]]:
    """A transaction that happens only if the lease is still this attempt's."""
    with _locked(store, lease.run_id, lease.job_id) as (session, run, job):
        if (job.status, job.lease) != (Status.RUNNING, lease.secret):
            raise LeaseLost
        yield session, run, job


def oldest_due(store: Store, queues: Collection[Queue]) -> int | None:
    with store.reading() as session:
        due = (JobRow.status == Status.QUEUED) & (JobRow.due_at <= store.database.now(session))
        return session.scalar(
            select(JobRow.id).where(due, JobRow.queue.in_(queues)).order_by(JobRow.id).limit(1)
        )


def claim(store: Store, job_id: int, worker: str, seconds: float) -> Lease | None:
    """None if the job isn't waiting, so it does no harm to be told of one twice."""
    try:
        with _locked(store, store.get(JobRow, job_id).run_id, job_id) as (session, run, job):
            now = store.database.now(session)
            if job.status != Status.QUEUED or job.due_at > now:
                return None
            run.status = job.status = Status.RUNNING
            job.worker, job.lease, job.attempts = worker, secrets.token_hex(8), job.attempts + 1
            job.started_at, job.due_at = now, now + seconds
            return Lease(run.id, job.id, job.lease)
    except (NotFound, LeaseLost):
        return None


def renew(store: Store, lease: Lease, seconds: float) -> bool:
    """False if the attempt is no longer wanted."""
    with store.transaction() as session:
        ours = update(JobRow).filter_by(id=lease.job_id, lease=lease.secret)
        renewed = ours.values(due_at=store.database.now(session) + seconds).returning(JobRow.id)
        return session.scalar(renewed) is not None


def stop(session: Session, run: RunRow, status: Status, error: str | None = None) -> None:
    """Ends a locked run. Its workers find out at their next heartbeat."""
    run.status, run.error = status, error
    unfinished = update(JobRow).where(JobRow.run_id == run.id, JobRow.status.in_(UNDER_WAY))
    session.execute(unfinished.values(status=Status.CANCELLED, lease=None))


def _fail(session: Session, run: RunRow, job: JobRow, error: str) -> None:
    job.status, job.error, job.lease = Status.FAILED, error, None
    session.flush()
    stop(session, run, Status.FAILED, error)


def _requeue(
    session: Session, run: RunRow, job: JobRow, error: str | None, crashed: bool, now: float
) -> None:
    job.crashes += crashed
    if job.crashes >= MAX_CRASHES:
        _fail(session, run, job, f"A {job.kind} job broke off {job.crashes} times. The last time: {error}")
        return
    job.status, job.error, job.lease, job.sent_at = Status.QUEUED, error, None, None
    job.due_at = now + (min(job.attempts, _MAX_DELAY) if error else 0)


def fail(store: Store, lease: Lease, error: str) -> None:
    """For a fault that another attempt would meet too. The run fails with it."""
    with holding(store, lease) as held:
        _fail(*held, error)


def release(store: Store, lease: Lease, error: str | None, crashed: bool = False) -> None:
    """Hands the job back, to be tried again."""
    with holding(store, lease) as (session, run, job):
        _requeue(session, run, job, error, crashed, store.database.now(session))


def expire(store: Store) -> None:
    """Takes back the jobs of workers that have gone silent."""
    with store.reading() as session:
        now = store.database.now(session)
        late = select(JobRow.run_id, JobRow.id).where(JobRow.status == Status.RUNNING, JobRow.due_at < now)
        suspects = session.execute(late).all()
    for run_id, job_id in suspects:
        with suppress(LeaseLost), _locked(store, run_id, job_id) as (session, run, job):
            if job.status == Status.RUNNING and job.due_at < now:
                _requeue(session, run, job, f"The worker {job.worker} stopped answering.", True, now)


def take_unsent(store: Store, queue: Queue, again: bool) -> list[int]:
    """Marks due jobs as sent, and returns them. `again` adds those whose message may have been lost."""
    with store.transaction() as session:
        now = store.database.now(session)
        unsent = JobRow.sent_at.is_(None) | (JobRow.sent_at < (now - _RESEND_AFTER if again else 0))
        due = (
            select(JobRow.id).filter_by(status=Status.QUEUED, queue=queue).where(JobRow.due_at <= now, unsent)
        )
        free = due.order_by(JobRow.id).limit(1000).with_for_update(skip_locked=True)
        return sorted(
            session.scalars(
                update(JobRow).where(JobRow.id.in_(free)).values(sent_at=now).returning(JobRow.id)
            )
        )
