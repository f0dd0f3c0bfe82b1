"""Trajectories with their scores, under the run's objective or a draft."""

from typing import Annotated, Literal

from fastapi import Depends, Path, Query
from pydantic import BaseModel, Field
from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from grape_api.drafts import NameOrDraft, objective_in
from grape_api.parameters import MAX_INTEGER, Iteration, NamedRun, Page, Paging, Platform, check_task, given
from grape_app import ranking
from grape_app.policies import find_policy
from grape_app.sightings import KeypointsRequest, SeenKeypoints, SeenStages, StagesRequest
from grape_app.web.scorer import KeypointsOf, StagesOf
from grape_app.web.service import router
from grape_store import listing
from grape_store.changes import Change, Measure, changed_starts
from grape_store.tables import RunRow, ScoreRow, TrajectoryRow, Use
from grape_vla.documents import Document
from grape_vla.objectives import make_plans
from grape_vla.score import StageScore

routes = router(prefix="/api", tags=["trajectories"])

Sort = Literal[
    "id", "-id", "reward", "-reward", "cost", "-cost", "steps", "-steps",
    "task", "-task", "iteration", "-iteration", "success", "-success", "collided", "-collided",
]  # fmt: skip
Bound = Annotated[float | None, Query(allow_inf_nan=False)]


def _trajectory(
    platform: Platform, trajectory_id: Annotated[int, Path(ge=0, le=MAX_INTEGER)]
) -> TrajectoryRow:
    return platform.store.get(TrajectoryRow, trajectory_id)


NamedTrajectory = Annotated[TrajectoryRow, Depends(_trajectory)]


class Scored(BaseModel, use_attribute_docstrings=True):
    id: int
    iteration: int
    task: str
    start: int
    sample: int
    episode: int | None = None
    """For a recording, its number in its dataset."""
    instruction: str
    success: bool | None
    """As labelled, or else as measured. Null for a recording that doesn't say."""
    collided: bool | None
    steps: int
    reward: float | None
    """It and its terms are null until the iteration is ranked, and for attempts that weren't sampled."""
    r_self: float | None = None
    r_ext: float | None = None
    breach: int | None = None
    stages: list[StageScore] | None = None


class Trajectory(Scored):
    run: str
    use: Use
    policy: str
    split: str
    measured_success: bool | None
    cost: float | None
    video: str


class Rescored(Scored):
    stored_reward: float | None
    """Under the run's own objective."""


class Rescoring(Document):
    objective: NameOrDraft
    iteration: int | None = Field(None, ge=0, le=MAX_INTEGER)
    task: str | None = None


class PairedStart(BaseModel):
    before: Trajectory
    after: Trajectory


class Starts(Page[PairedStart]):
    fixed: int = 0
    broken: int = 0
    same: int = 0


class Tracks(BaseModel):
    dt: float
    keypoints: dict[str, list[list[float | None]]]
    log_probs: list[float]


def described(session: Session, rows: list[TrajectoryRow]) -> list[Trajectory]:
    query = select(ScoreRow).where(ScoreRow.trajectory_id.in_([row.id for row in rows]))
    scores = {score.trajectory_id: vars(score) for score in session.scalars(query)}
    return [
        Trajectory.model_validate(
            vars(row)
            | scores.get(row.id, {})
            | {"run": row.run_id, "policy": row.policy_id, "start": row.seed, "measured_success": row.success}
            | {"success": row.stored.success, "video": f"/api/trajectories/{row.id}/video"}
        )
        for row in rows
    ]


@routes.get("/runs/{run_id}/trajectories")
def list_trajectories(
    platform: Platform,
    run: NamedRun,
    window: Paging,
    use: Annotated[Use | None, Query(description="By default, `training` for a run.")] = None,
    iteration: Iteration = None,
    task: str | None = None,
    start: Annotated[int | None, Query(ge=0, lt=2**63, description="A scene's seed.")] = None,
    policy: Annotated[str | None, Query(description="The version that made it, named in any way.")] = None,
    success: bool | None = None,
    collided: bool | None = None,
    min_cost: Bound = None,
    max_cost: Bound = None,
    sort: Annotated[Sort, Query(description="With `-`, the greatest first.")] = "id",
) -> Page[Trajectory]:
    check_task(run, task)
    use = use or (Use.EVALUATION if run.evaluation_only else Use.TRAINING)
    version = None if policy is None else find_policy(platform.store, policy).id
    equal = given(run_id=run.id, use=use, iteration=iteration, task=task, seed=start, policy_id=version)
    equal |= given(success=success, collided=collided)
    with platform.store.reading() as session:
        rows, total = listing.page(session, equal, (min_cost, max_cost), sort, window.offset, window.limit)
        return Page(items=described(session, rows), total=total)


@routes.get("/runs/{run_id}/starts")
def list_starts(
    platform: Platform, run: NamedRun, window: Paging, measure: Measure = "success", change: Change = "fixed"
) -> Starts:
    """Of the final evaluation: the starts that its policy fixed or broke, or neither."""
    with platform.store.reading() as session:
        rows, counts = changed_starts(session, run, measure, change, window.offset, window.limit)
        before, after = (described(session, [pair[side] for pair in rows]) for side in (0, 1))
    items = [PairedStart(before=old, after=new) for old, new in zip(before, after, strict=True)]
    return Starts(items=items, total=counts.get(change, 0), **counts)


@routes.get("/trajectories/{trajectory_id}")
def get_trajectory(platform: Platform, row: NamedTrajectory) -> Trajectory:
    with platform.store.reading() as session:
        return described(session, [row])[0]


@routes.get("/trajectories/{trajectory_id}/tracks")
def get_tracks(platform: Platform, row: NamedTrajectory) -> Tracks:
    return Tracks(**ranking.tracks_of(platform.store, row))


@routes.post("/trajectories/{trajectory_id}/keypoints")
def see_keypoints(platform: Platform, row: NamedTrajectory, request: KeypointsRequest) -> SeenKeypoints:
    """Proposes keypoints in the first frame, and tracks those that are named. It stores nothing."""
    suite = platform.store.get(RunRow, row.run_id).config["suite"]
    return platform.scorer.keypoints(KeypointsOf(suite=suite, trajectory=row.stored, request=request))


@routes.post("/trajectories/{trajectory_id}/stages")
def see_stages(platform: Platform, row: NamedTrajectory, request: StagesRequest) -> SeenStages:
    """Splits it into stages by its frames alone. It stores nothing."""
    suite = platform.store.get(RunRow, row.run_id).config["suite"]
    return platform.scorer.stages(StagesOf(suite=suite, trajectory=row.stored, request=request))


@routes.post("/runs/{run_id}/rescore")
def rescore_run(platform: Platform, run: NamedRun, request: Rescoring, window: Paging) -> Page[Rescored]:
    """Ranks stored attempts under another objective, storing nothing. The window and total count groups."""
    check_task(run, request.task)
    store, row = platform.store, TrajectoryRow
    objective = objective_in(store, request.objective)
    tasks = objective.covered(run.keypoints, [request.task] if request.task else run.config["tasks"])
    make_plans(objective, run.keypoints, tasks)
    sampled = select(row).filter_by(run_id=run.id, use=Use.TRAINING).where(row.task.in_(tasks))
    firsts = sampled.filter_by(sample=0, **given(iteration=request.iteration))
    groups, total = window.rows(store, firsts.order_by(row.iteration, row.task, row.seed))
    keys = [(each.iteration, each.task, each.seed) for each in groups]
    within = sampled.where(row.iteration.in_({key[0] for key in keys}))
    rows = store.all(within.where(tuple_(row.iteration, row.task, row.seed).in_(keys)))
    ranked = ranking.rescore(store, platform.scorer, run, objective, rows, False)
    return Page(items=[Rescored.model_validate(entry) for entry in ranked], total=total)
