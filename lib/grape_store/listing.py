"""Pages of a run's trajectories, from indexes and tallies and not from a scan of its rows."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from grape_store.tables import TallyRow, TrajectoryRow

_TALLIED: dict[str, Any] = {
    **{name: getattr(TrajectoryRow, name) for name in ("run_id", "use", "iteration", "policy_id", "task")},
    "success": func.coalesce(TrajectoryRow.outcome, TrajectoryRow.success),
    "collided": TrajectoryRow.collided,
}


def tally(session: Session, run_id: str, use: str, iteration: int) -> None:
    """To be called in every transaction that adds trajectories or changes their outcomes."""
    scope = {"run_id": run_id, "use": use, "iteration": iteration}
    session.flush()
    session.execute(delete(TallyRow).filter_by(**scope))
    counts = select(*_TALLIED.values(), func.count()).filter_by(**scope).group_by(*_TALLIED.values())
    session.execute(insert(TallyRow).from_select([*_TALLIED, "count"], counts))


def page(
    session: Session,
    equal: Mapping[str, object],
    costs: tuple[float | None, float | None],
    sort: str,
    offset: int,
    limit: int,
) -> tuple[list[TrajectoryRow], int]:
    """The rows and their total. `sort` is a column, with a `-` before it for the greatest first."""
    wanted = [_TALLIED.get(name, getattr(TrajectoryRow, name)) == value for name, value in equal.items()]
    if costs[0] is not None:
        wanted.append(TrajectoryRow.cost >= costs[0])
    if costs[1] is not None:
        wanted.append(TrajectoryRow.cost <= costs[1])
    if costs == (None, None) and equal.keys() <= _TALLIED.keys():
        total = session.scalar(select(func.sum(TallyRow.count)).filter_by(**equal))
    else:
        total = session.scalar(select(func.count(TrajectoryRow.id)).where(*wanted))
    if offset >= (total or 0):
        return [], total or 0
    name, falling = sort.removeprefix("-"), sort.startswith("-")
    order = [TrajectoryRow.id.desc() if falling else TrajectoryRow.id.asc()]
    if name != "id":
        key = _TALLIED.get(name, getattr(TrajectoryRow, name))
        order.insert(0, key.desc().nulls_last() if falling else key.asc().nulls_first())
    # Only ids are sorted and skipped, which an index can often do alone.
    ids = select(TrajectoryRow.id).where(*wanted).order_by(*order).offset(offset).limit(limit)
    rows = session.scalars(select(TrajectoryRow).where(TrajectoryRow.id.in_(ids)).order_by(*order))
    return list(rows), total or 0
