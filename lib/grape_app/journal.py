"""A run's log, told from its finished steps and from the jobs that are running or have failed."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import func, or_, select

from grape_store.store import Store, steps_of
from grape_store.tables import JobRow, PairRow, RunRow, Status, StepRow, timestamp
from grape_vla.loop import Kind

_DOING = {
    Kind.PREFLIGHT: "doing the preflight",
    Kind.ROLLOUT: "sampling",
    Kind.RANK: "ranking",
    Kind.TRAIN: "training",
    Kind.GATE: "testing the candidate",
    Kind.EVALUATE: "evaluating",
}


class Line(BaseModel, use_attribute_docstrings=True):
    time: str | None
    """Null for a step that `grape align` did without the platform."""
    iteration: int
    phase: Kind
    level: Literal["done", "running", "retrying", "failed"]
    message: str


def _done(run: RunRow, step: StepRow, labelled: int) -> str:
    result = step.result
    match Kind(step.kind):
        case Kind.PREFLIGHT:
            return f"Passed the preflight: {result['checks'][-1]['detail']}"
        case Kind.ROLLOUT if run.dataset:
            return f"Read {result['episodes']:,} recordings, clipping {result['clipped']:.1%} of actions"
        case Kind.ROLLOUT:
            return f"Sampled {run.config['groups'] * run.config['group_size']:,} attempts at {step.task}"
        case Kind.RANK:
            return f"Ranked them into {result['pairs']:,} pairs"
        case Kind.TRAIN if result["candidate"]:
            labels = f", with your labels on {labelled:,} of the pairs" if labelled else ""
            return f"Trained {result['candidate']}{labels}: loss {result['loss']:.3f}, KL {result['kl']:.2f}"
        case Kind.TRAIN:
            return "Had no pairs to train on"
        case Kind.GATE:
            return f"{'Promoted' if result['promoted'] else 'Not promoted'}: {result['reason']}"
        case Kind.EVALUATE if run.dataset:
            return "Measured on the held-out groups. Not evaluated on a robot"
        case Kind.EVALUATE:
            return f"Evaluated on {result['episodes']:,} starts: {result['success_rate']:.0%} success"


def _time(seconds: float | None) -> str | None:
    return None if seconds is None else timestamp(datetime.fromtimestamp(seconds, UTC))


def _unfinished(run: RunRow, job: JobRow) -> Line:
    verb = "reading the recordings" if run.dataset and job.kind == Kind.ROLLOUT else _DOING[Kind(job.kind)]
    doing = f"{verb} {job.task}".strip() + (f", part {job.shard}" if job.shard else "")
    where = {"time": _time(job.started_at), "iteration": job.iteration, "phase": job.kind}
    if job.status == Status.RUNNING:
        return Line(**where, level="running", message=f"{job.worker} is {doing}")
    if job.status == Status.FAILED:
        return Line(**where, level="failed", message=f"Failed while {doing}, on {job.worker}: {job.error}")
    return Line(**where, level="retrying", message=f"Will try {doing} again: {job.error}")


def journal(store: Store, run: RunRow) -> list[Line]:
    """The latest first."""
    ours = select(JobRow).filter_by(run_id=run.id)
    notable = or_(
        JobRow.status.in_((Status.RUNNING, Status.FAILED)),
        (JobRow.status == Status.QUEUED) & JobRow.error.is_not(None),
    )
    with store.reading() as session:
        steps = steps_of(session, run.id)
        ended = {
            (j.iteration, j.kind, j.task): j.finished_at for j in session.scalars(ours.filter_by(shard=0))
        }
        counts = select(PairRow.iteration, func.count()).filter_by(run_id=run.id, labelled=True)
        labelled = dict(session.execute(counts.group_by(PairRow.iteration)).all())
        unfinished = [
            _unfinished(run, job) for job in session.scalars(ours.where(notable).order_by(JobRow.id))
        ]
    lines = [
        Line(
            time=_time(ended.get((step.iteration, step.kind, step.task))),
            iteration=step.iteration,
            phase=step.kind,
            level="done",
            message=_done(run, step, labelled.get(step.iteration, 0)),
        )
        for step in steps
    ]
    lines.sort(key=lambda line: (line.iteration, list(Kind).index(line.phase), line.time or ""))
    return [*lines, *unfinished][::-1]
