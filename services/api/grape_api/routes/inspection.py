"""Why a trajectory scored as it did: within its group, against another, and step by step."""

from typing import Annotated

from fastapi import Path
from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from grape_api.parameters import MAX_INTEGER, Platform
from grape_api.routes.labels import Label, describe_label
from grape_api.routes.trajectories import NamedTrajectory, Trajectory, described
from grape_app import labels, ranking, runs
from grape_app.web.service import router
from grape_store.tables import LabelRow, RunRow, ScoreRow, TrajectoryRow
from grape_store.trajectories import get_trajectory
from grape_vla.costs import Span
from grape_vla.costs.english import say_condition
from grape_vla.curves import Curve, curves
from grape_vla.errors import Conflict, GrapeError
from grape_vla.objectives import Objective, Plan, make_plans
from grape_vla.reasons import Reason, reason
from grape_vla.reward import Terms, terms
from grape_vla.score import Score, StageScore
from grape_vla.scoring import score

routes = router(prefix="/api/trajectories", tags=["trajectories"])


class Ranked(Trajectory):
    rank: int | None
    """In its group, from 1."""
    terms: Terms | None
    """Weighted, and on the group's scale, so that they add up to the reward."""


class Group(BaseModel, use_attribute_docstrings=True):
    attempts: list[Ranked]
    """The best first."""
    labels: list[Label]
    frozen: bool
    """Whether it is too late for labels to reach training."""


class Comparison(BaseModel):
    better: Ranked
    worse: Ranked
    reason: Reason
    label: Label | None
    frozen: bool


class HardLimit(BaseModel, use_attribute_docstrings=True):
    english: str
    broken: list[int]
    """The steps at which it held."""


class Course(BaseModel):
    stages: tuple[StageScore, ...]
    costs: list[Curve]
    limits: list[HardLimit]


def _scores(session: Session, rows: list[TrajectoryRow]) -> dict[int, Score]:
    stored = session.scalars(select(ScoreRow).where(ScoreRow.trajectory_id.in_([row.id for row in rows])))
    by_id = {row.id: row.stored for row in rows}
    return {
        each.trajectory_id: Score(
            tuple(StageScore(**stage) for stage in each.stages),
            by_id[each.trajectory_id].steps,
            by_id[each.trajectory_id].success,
            each.r_self,
            each.r_ext,
            each.gap,
            each.breach,
        )
        for each in stored
    }


def _group(
    platform: Platform, run: RunRow, objective: Objective, member: TrajectoryRow
) -> tuple[Group, dict[int, Score]]:
    with platform.store.reading() as session:
        rows = ranking.group_of(session, member)
        scores, attempts = _scores(session, rows), described(session, rows)
        said = session.scalars(select(LabelRow).where(LabelRow.trajectory_id.in_(scores))).all()
        frozen = labels.is_frozen(platform.store, session, run, member.iteration)
    split = dict(zip(scores, terms(list(scores.values())), strict=True))
    ranked = [
        Ranked(
            **dict(each),
            rank=place if scores else None,
            terms=split[each.id].weighted(objective.weights) if scores else None,
        )
        for place, each in enumerate(sorted(attempts, key=lambda each: -(each.reward or 0)), 1)
    ]
    return Group(attempts=ranked, labels=list(map(describe_label, said)), frozen=frozen), scores


def _plan(run: RunRow, objective: Objective, task: str) -> Plan:
    return make_plans(objective, run.keypoints, [task])[task]


@routes.get("/{trajectory_id}/group")
def get_group(platform: Platform, row: NamedTrajectory) -> Group:
    """The attempts from the same start, with each reward split into its terms."""
    run = platform.store.get(RunRow, row.run_id)
    return _group(platform, run, runs.objective_of(platform.store, run), row)[0]


@routes.get("/{trajectory_id}/versus/{other_id}")
def compare_trajectories(
    platform: Platform, row: NamedTrajectory, other_id: Annotated[int, Path(ge=0, le=MAX_INTEGER)]
) -> Comparison:
    """Which of two attempts in a group the run's objective prefers, and the term that decides it."""
    run = platform.store.get(RunRow, row.run_id)
    objective = runs.objective_of(platform.store, run)
    group, scores = _group(platform, run, objective, row)
    both = [each for each in group.attempts if each.id in (row.id, other_id)]
    if len(both) != 2:
        raise GrapeError(f"{other_id} is not another attempt in the group of {row.id}.")
    better, worse = both
    if not (better.terms and worse.terms):
        raise Conflict(f"Iteration {row.iteration} isn't ranked yet.")
    sides = (scores[better.id], better.terms), (scores[worse.id], worse.terms)
    pairs = ((each, each.label) for each in group.labels if isinstance(each.label, labels.PairLabel))
    return Comparison(
        better=better,
        worse=worse,
        reason=reason(_plan(run, objective, row.task), *sides),
        label=next((e for e, said in pairs if {said.chosen, said.rejected} == {row.id, other_id}), None),
        frozen=group.frozen,
    )


@routes.get("/{trajectory_id}/course")
def get_course(platform: Platform, row: NamedTrajectory) -> Course:
    """Its stages, costs and hard limits step by step, under its run's objective. An evaluation has none."""
    store = platform.store
    if (run := store.get(RunRow, row.run_id)).evaluation_only:
        return Course(stages=(), costs=[], limits=[])
    plan = _plan(run, runs.objective_of(store, run), row.task)
    (subject,) = ranking.subjects_of([row], store.all(select(LabelRow).filter_by(trajectory_id=row.id)))
    trajectory = get_trajectory(store.blobs, subject.trajectory)
    scored, whole = score(trajectory, plan, subject.ends), Span.whole(trajectory.tracks)
    limits = [
        HardLimit(english=say_condition(limit.text, {}), broken=(limit(whole)[1:].nonzero()[0] + 1).tolist())
        for limit in plan.limits
    ]
    return Course(stages=scored.stages, costs=curves(trajectory.tracks, plan, scored), limits=limits)
