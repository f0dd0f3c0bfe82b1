"""What users are told about runs."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from grape_app.context import title
from grape_app.runs import waiting
from grape_store.store import Store, found, steps_of
from grape_store.tables import JobRow, Json, ObjectiveRow, RunRow, Status, StepRow, timestamp
from grape_vla.loop import Kind, Step


def iterations(steps: Sequence[StepRow]) -> list[Json]:
    """An entry for each iteration that has passed its gate."""
    entries = []
    for gate in (step for step in steps if step.kind == Kind.GATE):
        own = [step for step in steps if step.iteration == gate.iteration and step.kind != Kind.EVALUATE]
        entry: Json = {"iteration": gate.iteration, "first_loss": None, "kl": None}
        for step in own:
            entry |= step.result
        del entry["anchors"]
        entries.append(entry | {"seconds": sum(step.seconds for step in own)})
    return entries


def video_path(store: Store, run_id: str) -> Path:
    return store.home / "videos" / f"{run_id}.mp4"


def video_cache(store: Store) -> Path:
    """Of the API. Each file's name starts with its run's or its dataset's id."""
    return store.home / "cache" / "videos"


def _progress(session: Session, run: RunRow, steps: Sequence[StepRow]) -> Json | None:
    if not (left := waiting(run, steps)):
        return None
    step = Step(left[0].kind, left[0].iteration)
    phase = {"run_id": run.id, "iteration": step.iteration, "kind": step.kind}
    counts = (
        select(JobRow.status, func.count()).filter_by(**phase).where(JobRow.shard > 0).group_by(JobRow.status)
    )
    shards = dict(session.execute(counts).all())
    retried = select(JobRow.error).filter_by(**phase, status=Status.QUEUED).where(JobRow.error.is_not(None))
    return {
        "iteration": step.iteration,
        "phase": step.kind,
        "title": title(run, step),
        "done": shards.get(Status.SUCCEEDED, 0),
        "total": sum(shards.values()) or 1,
        "retrying": session.scalar(retried.limit(1)),
    }


def report(store: Store, run: RunRow) -> Json:
    """`before`, `after` and the differences are null until the final evaluation."""
    # The claim is tested first: a run that ends in between then shows as ended, not as killed.
    alive = run.as_jobs or run.status != Status.RUNNING or store.is_claimed(run.id)
    with store.reading() as session:
        run, steps = found(session, RunRow, run.id), steps_of(session, run.id)
        objective, progress = (
            found(session, ObjectiveRow, run.objective_version),
            _progress(session, run, steps),
        )
    read = next((step.result for step in steps if step.kind == Kind.ROLLOUT), {})
    killed = run.status == Status.RUNNING and not (alive or run.as_jobs)
    last = (step.result for step in steps if (step.kind, step.iteration) == (Kind.EVALUATE, run.iterations))
    final, video = dict(next(last, {})), video_path(store, run.id)
    return {
        "run": run.id,
        "status": Status.FAILED if killed else run.status,
        "error": "Its process was killed." if killed else run.error,
        "progress": progress,
        "created_at": timestamp(run.created_at),
        "objective": objective.name,
        "objective_version": run.objective_version,
        "config": run.config,
        "review": run.reviewed is not None,
        "base": run.base_id,
        "policy": run.head_id,
        "dataset": run.dataset,
        "evaluated_on_robot": False if run.dataset else None,
        "held_out": final.pop("held_out", None),
        "clipped": read.get("clipped"),
        "left_out": read.get("left_out"),
        "before": final.pop("against", None),
        "difference": final.pop("difference", None),
        "task_differences": final.pop("task_differences", None),
        "after": final or None,
        "iterations": iterations(steps),
        "seconds": sum(step.seconds for step in steps),
        "video": str(video) if video.exists() else None,
    }
