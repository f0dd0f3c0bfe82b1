"""What a step is given, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from grape_app.progress import Progress
from grape_app.scoring import Scorer
from grape_app.workers import Pool
from grape_store.store import Store
from grape_store.tables import Json, RunRow, StepRow
from grape_store.trajectories import StoredTrajectory
from grape_vla.config import Config
from grape_vla.loop import Kind, Step
from grape_vla.objectives import Objective


@dataclass(frozen=True)
class Context:
    store: Store
    scorer: Scorer
    pool: Pool | None
    progress: Progress
    run: RunRow
    config: Config
    objective: Objective
    made: Mapping[str, Sequence[StoredTrajectory]]
    """The step's episodes, by policy version."""

    def result(self, kind: Kind, iteration: int) -> Json:
        return self.store.get(StepRow, (self.run.id, iteration, kind, "")).result


@dataclass(frozen=True)
class Done:
    result: Json
    write: Callable[[Session], object] = lambda session: None
    """Adds the step's rows, in the transaction that commits it."""
    head: str | None = None
    """The run's new head."""
    evaluations: Mapping[str, Json] = field(default_factory=dict)
    """Metrics, by policy version."""


def title(run: RunRow, step: Step, doing: str | None = None) -> str:
    if step.kind is Kind.PREFLIGHT:
        return "Preflight"
    if step.kind is Kind.EVALUATE:
        return "Evaluating" if run.evaluation_only else "Measuring" if run.dataset else "Final evaluation"
    usual = {
        Kind.ROLLOUT: "reading the recordings" if run.dataset else f"sampling {step.task}".strip(),
        Kind.RANK: "ranking",
        Kind.TRAIN: "training",
        Kind.GATE: "testing the candidate",
    }
    return f"Iteration {step.iteration}/{run.iterations}: {doing or usual[step.kind]}"
