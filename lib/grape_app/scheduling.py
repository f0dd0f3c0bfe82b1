"""Turns a run's next steps into jobs. A result commits together with the jobs that follow from it."""

from collections.abc import Sequence

from pydantic import TypeAdapter
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from grape_app import runs
from grape_app.batches import batches_of
from grape_app.context import Done
from grape_app.episodes import Batch
from grape_app.suites import find_suite
from grape_store.jobs import Lease, Queue, holding
from grape_store.store import Store, steps_of
from grape_store.tables import UNDER_WAY, JobRow, RunRow, Status
from grape_store.trajectories import StoredTrajectory
from grape_vla.loop import Kind, Step

BATCH = TypeAdapter(Batch)
_TRAJECTORIES = TypeAdapter(list[StoredTrajectory])


def step_of(job: JobRow) -> Step:
    return Step(Kind(job.kind), job.iteration, job.task)


def _add(session: Session, run: RunRow, step: Step, shard: int = 0, batch: Batch | None = None) -> None:
    loads_policy = step.kind is Kind.TRAIN or (run.dataset and step.kind is not Kind.RANK)
    queue = Queue.GPU if loads_policy else Queue.CPU
    work = batch and BATCH.dump_python(batch, mode="json")
    session.add(JobRow(run_id=run.id, **vars(step), shard=shard, queue=queue, batch=work))


def schedule(session: Session, run: RunRow) -> None:
    """Queues what a locked run can do now and has no jobs for, or else says why there is nothing."""
    finished = steps_of(session, run.id)
    waiting = runs.waiting(run, finished)
    if not waiting:
        run.status = Status.SUCCEEDED
        return
    first = waiting[0]
    if first.kind is Kind.TRAIN and run.reviewed is not None and run.reviewed < first.iteration:
        run.status = Status.PAUSED
        return
    phase = select(JobRow.task).filter_by(run_id=run.id, iteration=first.iteration, kind=first.kind)
    begun = set(session.scalars(phase.distinct()))
    for step in (step for step in waiting if step.task not in begun):
        suite = None if run.dataset else find_suite(run.config["suite"], session)
        batches = batches_of(run, step, finished, suite) if suite else []
        for shard, batch in enumerate(batches, 1):
            _add(session, run, step, shard, batch)
        if not batches:
            _add(session, run, step)


def unschedule_evaluation(session: Session, run: RunRow) -> None:
    """Drops the jobs of a final evaluation that another iteration would make stale."""
    if any(step.kind is Kind.EVALUATE for step in runs.waiting(run, steps_of(session, run.id))):
        session.execute(delete(JobRow).filter_by(run_id=run.id, iteration=run.iterations, kind=Kind.EVALUATE))


def reschedule(session: Session, run: RunRow) -> None:
    """Sets a locked run going again. Shards that finished are kept."""
    stopped = (
        update(JobRow).filter_by(run_id=run.id).where(JobRow.status.in_((Status.FAILED, Status.CANCELLED)))
    )
    session.execute(stopped.values(status=Status.QUEUED, crashes=0, error=None, due_at=0, sent_at=None))
    run.as_jobs, run.status, run.error = True, Status.QUEUED, None
    schedule(session, run)


def _succeed(store: Store, session: Session, job: JobRow) -> float:
    job.status, job.error, job.finished_at = Status.SUCCEEDED, None, (now := store.database.now(session))
    return now


def commit_shard(store: Store, lease: Lease, made: list[StoredTrajectory]) -> None:
    with holding(store, lease) as (session, run, job):
        job.result = {"trajectories": _TRAJECTORIES.dump_python(made, mode="json")}
        _succeed(store, session, job)
        siblings = select(JobRow.id).filter_by(run_id=run.id, **vars(step_of(job)))
        if not session.scalar(siblings.where(JobRow.status.in_(UNDER_WAY)).limit(1)):
            _add(session, run, step_of(job))


def played_for(store: Store, job: JobRow) -> list[runs.Played]:
    """What the shards of this job's step made."""
    shards = select(JobRow.batch, JobRow.result).filter_by(run_id=job.run_id, **vars(step_of(job)))
    with store.reading() as session:
        return [
            (BATCH.validate_python(batch), _TRAJECTORIES.validate_python(result["trajectories"]))
            for batch, result in session.execute(shards.order_by(JobRow.shard))
            if result
        ]


def commit_step(store: Store, lease: Lease, played: Sequence[runs.Played], done: Done) -> None:
    with holding(store, lease) as (session, run, job):
        step = step_of(job)
        ours = {"run_id": run.id, **vars(step)}
        # Steps overlap, and their seconds must add up to the run's.
        began = session.scalar(select(func.min(JobRow.started_at)).filter_by(**ours)) or 0
        previous = session.scalar(select(func.max(JobRow.finished_at)).filter_by(run_id=run.id, shard=0)) or 0
        runs.commit(session, run, step, played, done, _succeed(store, session, job) - max(began, previous))
        session.execute(update(JobRow).filter_by(**ours).values(batch=None, result=None))
        schedule(session, run)
