"""What users are told about runs."""

from collections.abc import Sequence
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryDirectory

from grape_store.blobs import write_whole
from grape_store.store import Store
from grape_store.tables import Json, ObjectiveRow, RunRow, Status, StepRow, Use
from grape_store.trajectories import get_trajectory
from grape_vla.loop import Kind
from grape_vla.suites.suite import Suite

_FILMED_TASKS = 6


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


def video_path(store: Store, run: RunRow) -> Path:
    return store.home / "videos" / f"{run.id}.mp4"


def report(store: Store, run: RunRow) -> Json:
    """`before`, `after` and the differences are null until the final evaluation."""
    # The claim is tested first: a run that ends in between then shows as ended, not as killed.
    alive = store.is_claimed(run.id)
    run, steps = store.get(RunRow, run.id), store.steps(run.id)
    killed = run.status == Status.RUNNING and not alive
    final = dict(next((step.result for step in steps if step.kind == Kind.EVALUATE), {}))
    video = video_path(store, run)
    return {
        "run": run.id,
        "status": Status.FAILED if killed else run.status,
        "error": "Its process was killed." if killed else run.error,
        "created_at": run.created_at.replace(tzinfo=UTC).isoformat(timespec="seconds"),
        "objective": store.get(ObjectiveRow, run.objective_version).name,
        "objective_version": run.objective_version,
        "config": run.config,
        "base": run.base_id,
        "policy": run.head_id,
        "before": final.pop("against", None),
        "difference": final.pop("difference", None),
        "task_differences": final.pop("task_differences", None),
        "after": final or None,
        "iterations": iterations(steps),
        "seconds": sum(step.seconds for step in steps),
        "video": str(video) if video.exists() else None,
    }


def film_run(store: Store, run: RunRow, suite: Suite) -> None:
    """Before beside after, at each task's first start where the outcome changed, for better or worse."""
    from grape_vla.video import side_by_side, write_mp4

    shown = []
    for task in run.config["tasks"][:_FILMED_TASKS]:
        sides = (
            store.trajectories(run.id, Use.EVALUATION, task=task, policy_id=p)
            for p in (run.base_id, run.head_id)
        )
        starts = list(zip(*sides, strict=True))
        changed = ((a, b) for a, b in starts if (a.success, a.collided) != (b.success, b.collided))
        shown.append([get_trajectory(store.blobs, row.stored) for row in next(changed, starts[0])])
    with TemporaryDirectory() as folder:
        draft = Path(folder, "video.mp4")
        write_mp4(
            draft, (frame for pair in shown for frame in side_by_side(suite, *pair)), suite.action_spec.rate
        )
        write_whole(video_path(store, run), draft.read_bytes())
