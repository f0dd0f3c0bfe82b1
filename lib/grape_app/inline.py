"""Advances a run in this process, one committed step at a time."""

import time
from collections.abc import Callable

from sqlalchemy import delete, select

from grape_app import runs
from grape_app.batches import batches_after, batches_of
from grape_app.context import title
from grape_app.episodes import Batch, play
from grape_app.preflights import passed
from grape_app.progress import Progress
from grape_app.reports import iterations
from grape_app.retrying import retried
from grape_app.scoring import LocalScorer
from grape_app.workers import Bench, Workers
from grape_store.checkpoints import Files
from grape_store.store import Store, found
from grape_store.tables import JobRow, PolicyRow, RunRow, Status
from grape_store.trajectories import StoredTrajectory
from grape_vla.errors import Conflict
from grape_vla.loop import Kind
from grape_vla.preflight import Check, preflight

Begun = dict[Batch, Callable[[], list[StoredTrajectory]]]
"""What the workers were given, and no step has taken yet."""


def advance(store: Store, run_id: str, workers: Workers | None, progress: Progress) -> None:
    """Does the steps that are left. A run on a dataset needs no workers."""
    with store.claim(run_id):
        _take_over(store, run_id)
        progress.started(run_id)
        try:
            begun: Begun = {}
            while _do_next_step(store, run_id, workers, progress, begun):
                pass
        except KeyboardInterrupt:
            _set_status(store, run_id, Status.CANCELLED)
            raise
        except Exception as error:
            _set_status(store, run_id, Status.FAILED, str(error) or type(error).__name__)
            raise
        _set_status(store, run_id, Status.SUCCEEDED)


def _take_over(store: Store, run_id: str) -> None:
    with store.transaction() as session:
        run = found(session, RunRow, run_id, lock=True)
        leased = select(JobRow.id).filter_by(run_id=run_id, status=Status.RUNNING)
        if session.scalar(leased.where(JobRow.due_at > store.database.now(session))):
            raise Conflict(f"The platform's workers are running {run_id}. Cancel it first, or let it finish.")
        if run.reviewed is not None and run.reviewed < run.iterations:
            raise Conflict(f"{run_id} pauses for reviews. Continue it on the platform, with GRAPE_URL set.")
        session.execute(delete(JobRow).filter_by(run_id=run_id))
        run.as_jobs, run.status, run.error = False, Status.RUNNING, None


def _set_status(store: Store, run_id: str, status: Status, error: str | None = None) -> None:
    with store.transaction() as session:
        run = found(session, RunRow, run_id, lock=True)
        run.status, run.error = status, error


@retried
def _preflight(bench: Bench, work: tuple[Files, list[str]]) -> list[Check]:
    policy = bench.policy(work[0])
    return preflight(policy, policy.action_spec, bench.suite, work[1])


@retried
def _play(bench: Bench, work: tuple[Files, Batch, str]) -> list[StoredTrajectory]:
    return play(bench.policy(work[0]), bench.suite, bench.blobs, *work[1:])


def _do_next_step(
    store: Store, run_id: str, workers: Workers | None, progress: Progress, begun: Begun
) -> bool:
    run, finished = store.get(RunRow, run_id), store.steps(run_id)
    if not (waiting := runs.waiting(run, finished)):
        return False
    step, began = waiting[0], time.monotonic()
    played: list[runs.Played] = []
    batches = batches_of(run, step, finished, workers.bench.suite) if workers else []
    if workers:
        for batch in (*batches, *batches_after(run, waiting, workers.bench.suite)):
            if batch not in begun:
                files = store.get(PolicyRow, batch.policy_id).files
                begun[batch] = workers.start(_play, (files, batch, run.id))
    if batches:
        with progress.bar(title(run, step), len(batches)) as advance_bar:
            for batch in batches:
                played.append((batch, begun.pop(batch)()))
                advance_bar()
    if workers and step.kind is Kind.PREFLIGHT:
        with progress.bar(title(run, step), 1):
            (checks,) = workers.map(
                _preflight, [(store.get(PolicyRow, run.base_id).files, run.config["tasks"])]
            )
        done = passed(checks)
    else:
        done = runs.conclude(store, LocalScorer(store.blobs), workers, progress, run, step, played)
    with store.transaction() as session:
        runs.commit(
            session, found(session, RunRow, run_id, lock=True), step, played, done, time.monotonic() - began
        )
    if step.kind is Kind.GATE:
        progress.iteration(iterations(store.steps(run_id))[-1])
    return True
