"""A user's corrections. Each ranks its group again, and changes the pairs unless training has frozen them."""

from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from grape_app import ranking
from grape_app.scoring import Scorer
from grape_store.listing import tally
from grape_store.store import Store, found
from grape_store.tables import (
    UNDER_WAY,
    JobRow,
    LabelRow,
    ObjectiveRow,
    PairRow,
    RunRow,
    ScoreRow,
    StepRow,
    TrajectoryRow,
    Use,
    new_id,
)
from grape_vla.config import Config
from grape_vla.documents import Document
from grape_vla.errors import Conflict, GrapeError, unknown
from grape_vla.loop import Kind
from grape_vla.objectives import Objective
from grape_vla.trajectory import HELD_OUT

TrajectoryId = Annotated[int, Field(ge=1, lt=2**31)]


class OutcomeLabel(Document):
    kind: Literal["outcome"]
    trajectory: TrajectoryId
    success: bool


class BoundaryLabel(Document):
    kind: Literal["boundary"]
    trajectory: TrajectoryId
    stage: str = Field(max_length=1000)
    end: int = Field(ge=0)
    """The step at which the stage ended."""


class PairLabel(Document):
    """To agree with a pair, repeat it; to swap it, turn it round."""

    kind: Literal["pair"]
    chosen: TrajectoryId
    rejected: TrajectoryId
    discard: bool = False
    """Train on neither order."""


Label = Annotated[OutcomeLabel | BoundaryLabel | PairLabel, Field(discriminator="kind")]


def _subject(session: Session, run: RunRow, row: TrajectoryRow, label: Label) -> str:
    if row.use != Use.TRAINING:
        raise GrapeError(f"Only sampled attempts take labels, and {row.id} is from the {row.use}.")
    scored = session.get(ScoreRow, (row.id, run.objective_version))
    if scored is None:
        raise Conflict(f"Iteration {row.iteration} isn't ranked yet. Label it once it is.")
    if isinstance(label, PairLabel):
        other = found(session, TrajectoryRow, max(label.chosen, label.rejected))
        if other is row or (other.run_id, other.iteration, other.start) != (run.id, row.iteration, row.start):
            raise GrapeError(
                "A pair is two different attempts from one group: the same run, iteration and start."
            )
        return f"pair {other.id}"
    if isinstance(label, BoundaryLabel):
        names = [stage["name"] for stage in scored.stages]
        if label.stage not in names:
            raise GrapeError(unknown("stage", label.stage, names))
        if label.stage not in names[:-1]:
            raise GrapeError("The last stage ends with success. Label the outcome instead.")
        stage = scored.stages[at := names.index(label.stage)]
        if at and not scored.stages[at - 1]["finished"]:
            raise GrapeError(f"{names[at - 1]!r} comes first and never ended. Label its end first.")
        if not stage["start"] <= label.end <= row.steps:
            raise GrapeError(f"{label.stage!r} can end from step {stage['start']} to step {row.steps}.")
        return f"stage {at}"
    return "outcome"


def is_frozen(store: Store, session: Session, run: RunRow, iteration: int) -> bool:
    """Whether it is too late for labels to reach the iteration's training."""
    train = {"run_id": run.id, "iteration": iteration, "kind": Kind.TRAIN}
    return bool(
        session.scalar(select(StepRow.kind).filter_by(**train))
        or session.scalar(select(JobRow.id).filter_by(**train).where(JobRow.status.in_(UNDER_WAY)))
        or (not run.as_jobs and store.is_claimed(run.id))
    )


def _rank_again(store: Store, scorer: Scorer, session: Session, run: RunRow, member: TrajectoryRow) -> bool:
    rows = {row.id: row for row in ranking.group_of(session, member)}
    labels = session.scalars(select(LabelRow).where(LabelRow.trajectory_id.in_(rows))).all()
    outcomes = {
        label.trajectory_id: label.content["success"] for label in labels if label.subject == "outcome"
    }
    for row in rows.values():
        row.outcome = outcomes.get(row.id)
    objective = Objective.model_validate(found(session, ObjectiveRow, run.objective_version).content)
    (group,) = ranking.rank(scorer, run, objective, rows.values(), labels)
    session.execute(delete(ScoreRow).where(ScoreRow.trajectory_id.in_(rows)))
    ranking.record(session, run, [group])
    tally(session, run.id, Use.TRAINING, member.iteration)
    if is_frozen(store, session, run, member.iteration):
        return False
    old = session.scalars(
        delete(PairRow).where(PairRow.chosen_id.in_(rows)).returning(PairRow.discarded)
    ).all()
    pairs, anchors = ranking.choose(group, Config.model_validate(run.config), labels)
    session.add_all(pairs)
    step = found(session, StepRow, (run.id, member.iteration, Kind.RANK, ""))
    more = sum(not pair.discarded for pair in pairs) - old.count(False)
    step.result = step.result | {
        "pairs": step.result["pairs"] + more * (member.split != HELD_OUT),
        "anchors": [each for each in step.result["anchors"] if each not in rows] + anchors,
    }
    return True


def add_label(store: Store, scorer: Scorer, label: Label) -> tuple[LabelRow, bool]:
    """The label, and whether it reaches training."""
    target = min(label.chosen, label.rejected) if isinstance(label, PairLabel) else label.trajectory
    run_id = store.get(TrajectoryRow, target).run_id
    with store.transaction() as session:
        run, row = found(session, RunRow, run_id, lock=True), found(session, TrajectoryRow, target)
        about = {"trajectory_id": row.id, "subject": _subject(session, run, row, label)}
        session.execute(delete(LabelRow).filter_by(**about))
        session.add(added := LabelRow(id=new_id("label"), run_id=run.id, content=label.model_dump(), **about))
        return added, _rank_again(store, scorer, session, run, row)


def remove_label(store: Store, scorer: Scorer, label_id: str) -> None:
    run_id = store.get(LabelRow, label_id).run_id
    with store.transaction() as session:
        run, label = found(session, RunRow, run_id, lock=True), found(session, LabelRow, label_id)
        session.delete(label)
        _rank_again(store, scorer, session, run, found(session, TrajectoryRow, label.trajectory_id))
