"""What a user can do to a run that workers advance."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from grape_app import reports, runs, scheduling
from grape_app.suites import find_suite
from grape_store import jobs
from grape_store.store import Store, found, steps_of
from grape_store.tables import UNDER_WAY, JobRow, RunRow, Status, StepRow
from grape_vla.config import Config
from grape_vla.documents import validate
from grape_vla.errors import Busy, Conflict, GrapeError
from grape_vla.loop import Kind
from grape_vla.objectives import Objective

MAX_UNDER_WAY = 100
"""Runs and evaluations that are queued or running."""
MAX_ATTEMPTS_AN_ITERATION = 50_000
MAX_ATTEMPTS_A_RUN = 1_000_000


@dataclass(frozen=True)
class Idempotency:
    key: str
    request_hash: str


def check_size(run: RunRow) -> None:
    config = validate(Config, run.config, "The run")
    each = len(config.tasks) * config.groups * config.group_size
    if (
        run.iterations
        and not run.dataset
        and (each > MAX_ATTEMPTS_AN_ITERATION or each * run.iterations > MAX_ATTEMPTS_A_RUN)
    ):
        raise GrapeError(
            f"That is {each:,} attempts an iteration (tasks × groups × group_size) and "
            f"{each * run.iterations:,} in all. The limits are {MAX_ATTEMPTS_AN_ITERATION:,} and "
            f"{MAX_ATTEMPTS_A_RUN:,}."
        )


def _check_room(session: Session) -> None:
    under_way = select(func.count(RunRow.id)).filter_by(as_jobs=True).where(RunRow.status.in_(UNDER_WAY))
    if (session.scalar(under_way) or 0) >= MAX_UNDER_WAY:
        raise Busy(
            f"{MAX_UNDER_WAY} runs and evaluations are under way, which is the limit. Wait, or cancel one."
        )


def launched_before(store: Store, idempotency: Idempotency | None) -> RunRow | None:
    if idempotency is None:
        return None
    for run in store.all(select(RunRow).filter_by(idempotency_key=idempotency.key)):
        if run.request_hash != idempotency.request_hash:
            raise Conflict(
                f"That Idempotency-Key launched {run.id}, from a different request. Use a new key."
            )
        return run
    return None


def launch(store: Store, run: RunRow, objective: Objective, idempotency: Idempotency | None) -> RunRow:
    check_size(run)
    run.as_jobs = True
    if idempotency:
        run.idempotency_key, run.request_hash = idempotency.key, idempotency.request_hash
    try:
        with store.transaction() as session:
            _check_room(session)
            runs.add_run(session, run, objective)
            scheduling.schedule(session, run)
    except IntegrityError:
        if twin := launched_before(store, idempotency):  # The same request, sent twice at once.
            return twin
        raise
    return run


def locked(store: Store, session: Session, run_id: str) -> RunRow:
    """The run, unless a process is advancing it inline."""
    run = found(session, RunRow, run_id, lock=True)
    if not run.as_jobs and store.is_claimed(run_id):
        raise Conflict(f"{run_id} is running in a `grape align` process. Stop it there.")
    return run


def _restart(session: Session, run: RunRow) -> None:
    if not (run.as_jobs and run.status in UNDER_WAY):
        if not run.dataset:
            find_suite(run.config["suite"], session)
        check_size(run)
        _check_room(session)
        scheduling.reschedule(session, run)


def cancel(store: Store, run_id: str) -> None:
    with store.transaction() as session:
        run = locked(store, session, run_id)
        if run.status == Status.SUCCEEDED:
            raise Conflict(f"{run_id} has finished.")
        if run.status != Status.FAILED:
            jobs.stop(session, run, Status.CANCELLED)


def resume(store: Store, run_id: str) -> None:
    """Continues a run that stopped or, after a review, lets its iteration train."""
    with store.transaction() as session:
        run = locked(store, session, run_id)
        if run.status == Status.PAUSED:
            run.reviewed = runs.waiting(run, steps_of(session, run_id))[0].iteration
        if run.status != Status.SUCCEEDED:
            _restart(session, run)


def set_review(store: Store, run_id: str, review: bool) -> None:
    """Whether iterations pause before they train, from the first whose training isn't queued yet."""
    with store.transaction() as session:
        run = locked(store, session, run_id)
        if run.evaluation_only:
            raise Conflict(f"{run_id} is an evaluation, which has no pairs to review.")
        trained = (
            select(func.max(table.iteration)).filter_by(run_id=run_id, kind=Kind.TRAIN)
            for table in (JobRow, StepRow)
        )
        run.reviewed = max(session.scalar(query) or 0 for query in trained) if review else None
        if run.status == Status.PAUSED and not review:
            _restart(session, run)


def extend(store: Store, run_id: str, iterations: int) -> None:
    """Adds iterations, and with them a new final evaluation."""
    with store.transaction() as session:
        run = locked(store, session, run_id)
        if run.evaluation_only:
            raise Conflict(f"{run_id} is an evaluation, which has no iterations.")
        scheduling.unschedule_evaluation(session, run)
        run.config = run.config | {"iterations": run.iterations + iterations}
        check_size(run)
        _restart(session, run)
        scheduling.schedule(session, run)  # If it was under way, it may have had only the evaluation left.
    reports.video_path(store, run_id).unlink(missing_ok=True)
