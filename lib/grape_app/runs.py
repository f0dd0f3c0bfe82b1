"""Launches a run, and advances it one committed step at a time."""

import time

from grape_app.progress import Progress
from grape_app.reports import iterations
from grape_app.steps import STEPS, Context
from grape_app.workers import Workers, check_fit
from grape_store.checkpoints import get_policy
from grape_store.store import Store
from grape_store.tables import ObjectiveRow, PolicyRow, RunRow, Status, StepRow, new_id
from grape_vla.config import Config
from grape_vla.errors import GrapeError
from grape_vla.evaluation import spread_starts
from grape_vla.loop import Kind, Step, next_steps
from grape_vla.objectives import Objective, make_plans
from grape_vla.seeds import Purpose
from grape_vla.suites.suite import Suite


def launch(store: Store, config: Config, objective: Objective, suite: Suite, base: PolicyRow) -> RunRow:
    """Checks all that can be checked without simulating, then records the run."""
    tasks = [task.name for task in suite.select(config.tasks)]
    make_plans(objective, suite.keypoints, tasks)
    spread_starts(tasks, config.episodes, Purpose.EVALUATION, config.evaluation_seed)
    check_fit(get_policy(store.blobs, base.files), suite)
    run = RunRow(
        id=new_id("run"),
        status=Status.QUEUED,
        config=config.model_dump(mode="json") | {"tasks": tasks},
        keypoints=suite.keypoints,
        objective_version=objective.version,
        base_id=base.id,
        head_id=base.id,
    )
    with store.transaction() as session:
        session.merge(
            ObjectiveRow(version=objective.version, name=objective.name, content=objective.model_dump())
        )
        session.flush()
        session.add(run)
    return run


def find_run(store: Store, run_id: str) -> RunRow:
    for run in store.runs():
        if run.id == run_id.strip().lower():
            return run
    raise GrapeError(f"Unknown run {run_id!r}. `grape runs` lists those in {store.home}.")


def objective_of(store: Store, run: RunRow) -> Objective:
    """As it was at launch, whatever became of its file."""
    return Objective.model_validate(store.get(ObjectiveRow, run.objective_version).content)


def advance(store: Store, run_id: str, workers: Workers, progress: Progress) -> None:
    """Does the steps that are left."""
    with store.claim(run_id):
        progress.started(run_id)
        _set_status(store, run_id, Status.RUNNING)
        try:
            while _do_next_step(store, run_id, workers, progress):
                pass
        except KeyboardInterrupt:
            _set_status(store, run_id, Status.CANCELLED)
            raise
        except Exception as error:
            _set_status(store, run_id, Status.FAILED, str(error) or type(error).__name__)
            raise
        _set_status(store, run_id, Status.SUCCEEDED)


def _set_status(store: Store, run_id: str, status: Status, error: str | None = None) -> None:
    with store.transaction() as session:
        run = session.get_one(RunRow, run_id)
        run.status, run.error = status, error


def _do_next_step(store: Store, run_id: str, workers: Workers, progress: Progress) -> bool:
    """Reads all its state from the store, so a resumed run is no different from an unbroken one."""
    run = store.get(RunRow, run_id)
    config, objective = Config.model_validate(run.config), objective_of(store, run)
    finished = {Step(Kind(row.kind), row.iteration, row.task) for row in store.steps(run_id)}
    waiting = next_steps(config.iterations, config.tasks, finished)
    if not waiting:
        return False
    step, began = waiting[0], time.monotonic()
    plans = make_plans(objective, run.keypoints, config.tasks)
    done = STEPS[step.kind](Context(store, workers, progress, run, config, objective, plans), step)
    with store.transaction() as session:
        session.add_all(done.rows)
        session.add(
            StepRow(run_id=run_id, **vars(step), result=done.result, seconds=time.monotonic() - began)
        )
        if done.head:
            session.get_one(RunRow, run_id).head_id = done.head
        for policy_id, evaluation in done.evaluations.items():
            session.get_one(PolicyRow, policy_id).evaluation = evaluation
    if step.kind is Kind.GATE:
        progress.iteration(iterations(store.steps(run_id))[-1])
    return True
