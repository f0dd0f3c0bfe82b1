"""A run's records, which are the same whether one process or many workers do its steps."""

from collections.abc import Iterable, Sequence

from sqlalchemy.orm import Session

from grape_app.batches import USES
from grape_app.context import Context, Done
from grape_app.datasets.steps import OFFLINE_STEPS
from grape_app.episodes import Batch
from grape_app.objectives import add_objective, tasks_for
from grape_app.progress import Progress
from grape_app.scoring import Scorer
from grape_app.steps import STEPS
from grape_app.workers import Pool
from grape_store.checkpoints import large_manifest
from grape_store.listing import tally
from grape_store.store import Store, found
from grape_store.tables import ObjectiveRow, PolicyRow, RunRow, Status, StepRow, TrajectoryRow, new_id
from grape_store.trajectories import StoredTrajectory
from grape_vla.config import Config
from grape_vla.errors import GrapeError, NotFound, unknown
from grape_vla.evaluation import spread_starts
from grape_vla.loop import Kind, Step, next_steps
from grape_vla.objectives import DEFAULT, Objective, load_objective, make_plans
from grape_vla.seeds import Purpose
from grape_vla.suites.suite import Suite
from grape_vla.trajectory import ActionSpec

Played = tuple[Batch, Sequence[StoredTrajectory]]


def _checked(
    prefix: str, config: Config, objective: Objective, suite: Suite, base: PolicyRow, head: PolicyRow
) -> RunRow:
    tasks = [task.name for task in suite.select(config.tasks)]
    spread_starts(tasks, config.episodes, Purpose.EVALUATION, config.evaluation_seed)
    for policy in (base, head):
        if policy.action_spec:
            ActionSpec(**policy.action_spec).check_is(suite.action_spec)
    return RunRow(
        id=new_id(prefix),
        status=Status.QUEUED,
        config=config.model_dump(mode="json") | {"tasks": tasks},
        keypoints=suite.keypoints,
        objective_version=objective.version,
        base_id=base.id,
        head_id=head.id,
    )


def for_policy(config: Config, store: Store, base: PolicyRow) -> Config:
    """The method and a large policy have defaults of their own, for the settings that the user left out."""
    manifest = large_manifest(store.blobs, base.files)
    return config.for_method(manifest.training_defaults if manifest else {})


def new_run(config: Config, objective: Objective, suite: Suite, base: PolicyRow) -> RunRow:
    """Checks all that can be checked without simulating."""
    make_plans(objective, suite.keypoints, tasks := tasks_for(objective, suite, config.tasks))
    preflight = suite.joined if config.preflight is None else config.preflight
    config = config.for_tasks(tasks, bool(objective.limits)).for_objective(objective)
    return _checked("run", config.model_copy(update={"preflight": preflight}), objective, suite, base, base)


def new_evaluation(
    config: Config, suite: Suite, split: str, policy: PolicyRow, against: PolicyRow | None
) -> tuple[RunRow, Objective]:
    """Every run has an objective, but an evaluation never applies it."""
    if split not in suite.splits:
        raise GrapeError(unknown("split", split, suite.splits))
    objective = load_objective(DEFAULT)
    run = _checked("eval", config, objective, suite, against or policy, policy)
    run.evaluation_only, run.paired, run.split = True, against is not None, split
    return run, objective


def add_run(session: Session, run: RunRow, objective: Objective) -> None:
    add_objective(session, objective)
    session.add(run)
    session.flush()


def find_run(store: Store, run_id: str) -> RunRow:
    try:
        return store.get(RunRow, run_id.strip().lower())
    except NotFound:
        raise NotFound(f"Unknown run {run_id!r}. `grape runs` lists those in {store.home}.") from None


def objective_of(store: Store, run: RunRow) -> Objective:
    """As it was at launch, whatever became of its file."""
    return Objective.model_validate(store.get(ObjectiveRow, run.objective_version).content)


def waiting(run: RunRow, finished: Iterable[StepRow]) -> list[Step]:
    done = {Step(Kind(row.kind), row.iteration, row.task) for row in finished}
    tasks = [""] if run.dataset else run.config["tasks"]  # Recordings are read in one step.
    return next_steps(run.iterations, tasks, done, bool(run.config.get("preflight")))


def conclude(
    store: Store,
    scorer: Scorer,
    pool: Pool | None,
    progress: Progress,
    run: RunRow,
    step: Step,
    played: Sequence[Played],
) -> Done:
    """Reads all its state from the store, so a resumed run is no different from an unbroken one."""
    made: dict[str, list[StoredTrajectory]] = {}
    for batch, trajectories in played:
        made.setdefault(batch.policy_id, []).extend(trajectories)
    config, objective = Config.model_validate(run.config), objective_of(store, run)
    steps = STEPS | OFFLINE_STEPS if run.dataset else STEPS
    return steps[step.kind](Context(store, scorer, pool, progress, run, config, objective, made), step)


def commit(
    session: Session, run: RunRow, step: Step, played: Sequence[Played], done: Done, seconds: float
) -> None:
    """`run` is locked in `session`."""
    session.add(StepRow(run_id=run.id, **vars(step), result=done.result, seconds=seconds))
    if played:
        use = USES[step.kind]
        session.add_all(
            TrajectoryRow.of(each, run.id, use, step.iteration, batch.policy_id)
            for batch, trajectories in played
            for each in trajectories
        )
        tally(session, run.id, use, step.iteration)
    done.write(session)
    run.head_id = done.head or run.head_id
    for policy_id, evaluation in sorted(done.evaluations.items()):
        found(session, PolicyRow, policy_id).evaluation = evaluation
