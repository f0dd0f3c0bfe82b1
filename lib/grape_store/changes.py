"""The starts of a final evaluation, by what changed between its two policies."""

from typing import Literal

from sqlalchemy import and_, case, func, select
from sqlalchemy.orm import Session, aliased

from grape_store.tables import RunRow, TrajectoryRow, Use

Change = Literal["fixed", "broken", "same"]
Measure = Literal["success", "collision"]


def changed_starts(
    session: Session, run: RunRow, measure: Measure, change: Change, offset: int, limit: int
) -> tuple[list[tuple[TrajectoryRow, TrajectoryRow]], dict[str, int]]:
    """A page of (before, after), and how many starts there are of each change, where it was measured."""
    old, new = aliased(TrajectoryRow), aliased(TrajectoryRow)
    sides = (
        and_(side.run_id == run.id, side.use == Use.EVALUATION, side.iteration == run.iterations)
        & (side.policy_id == policy_id)
        for side, policy_id in ((old, run.base_id), (new, run.head_id))
    )
    paired = and_(*sides, old.task == new.task, old.seed == new.seed)
    was, now = (side.success if measure == "success" else ~side.collided for side in (old, new))
    if measure == "collision":
        paired &= old.collided.is_not(None) & new.collided.is_not(None)
    kind = case((now & ~was, "fixed"), (was & ~now, "broken"), else_="same")
    kinds = select(kind.label("kind")).select_from(old).join(new, paired).subquery()
    counts = dict(session.execute(select(kinds.c.kind, func.count()).group_by(kinds.c.kind)).all())
    # By seed, so that the tasks take turns.
    page = select(old, new).join(new, paired).where(kind == change).order_by(old.seed, old.task)
    return [(a, b) for a, b in session.execute(page.offset(offset).limit(limit))], counts
