"""Deletes runs, and the blobs that no row names."""

import time
from collections.abc import Iterable

from sqlalchemy import delete, select, union
from sqlalchemy.orm import Session

from grape_app import control, reports
from grape_app.datasets.scratch import sweep
from grape_app.train_step import forget_bookmarks
from grape_store.blobs import Listed, owner_of
from grape_store.store import Store, checkpoint_blobs, named_blobs
from grape_store.tables import (
    UNDER_WAY,
    DeploymentRow,
    EpisodeRow,
    JobRow,
    Json,
    LabelRow,
    PairRow,
    PolicyRow,
    RunRow,
    ScoreRow,
    Status,
    StepRow,
    TallyRow,
    TrajectoryRow,
)
from grape_vla.errors import Conflict

_SETTLED = 24 * 3600
"""Seconds after which nobody is still about to write the row that names a blob."""


def _remove(store: Store, blobs: Iterable[Listed]) -> Json:
    doomed = list(blobs)
    store.blobs.delete(blob.key for blob in doomed)
    return {"blobs": len(doomed), "bytes": sum(blob.size for blob in doomed)}


def _delete_versions(session: Session, run_id: str) -> list[str]:
    """Returns those that stay: what a run, an alias or a robot's episode names, and their ancestors."""
    columns = (RunRow.base_id, RunRow.head_id, DeploymentRow.policy_id, EpisodeRow.policy_id)
    used, kept = set(session.scalars(union(*map(select, columns)))), []
    made = select(PolicyRow).filter_by(run_id=run_id).order_by(PolicyRow.iteration.desc())
    for row in session.scalars(made).all():
        if row.id in used or session.scalar(select(PolicyRow.id).filter_by(parent_id=row.id).limit(1)):
            kept.append(row.id)
        else:
            session.delete(row)
    return kept


def delete_run(store: Store, run_id: str) -> Json:
    with store.transaction() as session:
        run = control.locked(store, session, run_id)
        if run.as_jobs and run.status in UNDER_WAY:
            raise Conflict(f"{run_id} is {run.status}. Cancel it first.")
        attempts = select(TrajectoryRow.id).filter_by(run_id=run_id)
        session.execute(delete(ScoreRow).where(ScoreRow.trajectory_id.in_(attempts)))
        for table in (LabelRow, PairRow, TallyRow, TrajectoryRow, JobRow, StepRow):
            session.execute(delete(table).filter_by(run_id=run_id))
        session.delete(run)
        kept = _delete_versions(session, run_id)
        named = checkpoint_blobs(session)
    for video in (reports.video_path(store, run_id), *reports.video_cache(store).glob(f"{run_id}.*")):
        video.unlink(missing_ok=True)
    forget_bookmarks(store, run_id)
    return {"kept_policies": kept} | _remove(
        store, (b for b in store.blobs.list(run_id) if b.key not in named)
    )


def collect_garbage(store: Store) -> Json:
    """Removes what lost attempts, refused uploads and interrupted deletions left. Jobs may be running."""
    listed = list(store.blobs.list())  # First, so that the owner of each is among the runs read below.
    with store.reading() as session:
        statuses = dict(session.execute(select(RunRow.id, RunRow.status)).all())
        named = named_blobs(session)

    def is_garbage(blob: Listed) -> bool:
        owner = owner_of(blob.key)
        if owner and owner not in statuses:
            return True
        # An unfinished run's shards name blobs that no trajectory does yet.
        return (not owner or statuses[owner] == Status.SUCCEEDED) and blob.written_at < time.time() - _SETTLED

    removed = _remove(store, (blob for blob in listed if blob.key not in named and is_garbage(blob)))
    return removed | {"bytes": removed["bytes"] + sweep(store)}
