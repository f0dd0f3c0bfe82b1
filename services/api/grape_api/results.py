"""How runs and evaluations appear in replies. docs/commands.md explains the fields."""

from typing import Literal

from pydantic import BaseModel

from grape_app import reports
from grape_store.store import Store
from grape_store.tables import RunRow, Status
from grape_vla.config import Config
from grape_vla.evaluation import Estimate
from grape_vla.loop import Kind


class Interval(BaseModel):
    low: float | None
    high: float | None


class TaskMetrics(BaseModel):
    episodes: int
    success_rate: float | None
    collision_rate: float | None
    clean_success_rate: float | None
    mean_steps: float | None
    mean_success_steps: float | None
    intervals: dict[str, Interval]


class Metrics(TaskMetrics):
    tasks: dict[str, TaskMetrics]


class HeldOut(BaseModel, use_attribute_docstrings=True):
    """Of the groups of a dataset that weren't trained on."""

    groups: int
    pairs: int
    kl: float | None
    """Nats a decision, at their frames."""
    accuracy: float | None
    """The share of pairs whose chosen episode gained more likelihood than the rejected one. Chance is 0.5."""
    interval: Interval


class Iteration(BaseModel):
    iteration: int
    pairs: int
    rollouts: Metrics
    candidate: str | None
    first_loss: float | None
    loss: float | None = None
    margin: float | None = None
    accuracy: float | None = None
    kl: float | None
    batches: int | None = None
    promoted: bool
    verdict: Literal["better", "inconclusive", "worse"]
    reason: str
    measure: Estimate | None = None
    candidate_metrics: Metrics | None = None
    parent_metrics: Metrics | None = None
    held_out: HeldOut | None = None
    seconds: float


class Progress(BaseModel):
    iteration: int
    phase: Kind
    title: str
    done: int
    total: int
    retrying: str | None


class _Work(BaseModel):
    id: str
    status: Status
    error: str | None
    progress: Progress | None
    created_at: str
    policy: str
    difference: dict[str, Estimate] | None
    task_differences: dict[str, dict[str, Estimate]] | None
    seconds: float


class Run(_Work, use_attribute_docstrings=True):
    run: str
    objective: str
    objective_version: str
    config: Config
    review: bool
    base: str
    before: Metrics | None
    after: Metrics | None
    dataset: str | None
    """It and the next four are null for a run on a suite."""
    evaluated_on_robot: bool | None
    held_out: HeldOut | None
    clipped: float | None
    """The share of recorded actions that the policy's tokens can't reach."""
    left_out: dict[str, int] | None
    """How many episodes, for each lack."""
    iterations: list[Iteration]
    video: str | None


class Evaluation(_Work):
    against: str | None
    suite: str
    tasks: list[str]
    split: str
    metrics: Metrics | None
    against_metrics: Metrics | None


def describe_run(store: Store, row: RunRow) -> Run:
    report = reports.report(store, row)
    video = f"/api/runs/{row.id}/video" if report["after"] else None
    return Run.model_validate(report | {"id": row.id, "video": video})


def describe_evaluation(store: Store, row: RunRow) -> Evaluation:
    report = reports.report(store, row)
    own = {
        "id": row.id,
        "against": row.base_id if row.paired else None,
        "split": row.split,
        "metrics": report["after"],
        "against_metrics": report["before"],
    }
    return Evaluation.model_validate(row.config | report | own)


def describe(store: Store, row: RunRow) -> Run | Evaluation:
    return describe_evaluation(store, row) if row.evaluation_only else describe_run(store, row)
