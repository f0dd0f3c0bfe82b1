"""From a run's sampled attempts to rewards and pairs. A user's labels outrank what is computed."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from grape_app.scoring import Scorer, Subject
from grape_store.store import Store
from grape_store.tables import Json, LabelRow, PairRow, RunRow, ScoreRow, TrajectoryRow, Use
from grape_store.trajectories import get_trajectory
from grape_vla.errors import GrapeError
from grape_vla.objectives import Objective, make_plans
from grape_vla.pairs import anchors, pairs
from grape_vla.reward import rewards
from grape_vla.score import Score
from grape_vla.trajectory import Start, Trajectory


@dataclass(frozen=True)
class RankedGroup:
    rows: list[TrajectoryRow]
    scores: list[Score]
    rewards: list[float]


def grouped(rows: Iterable[TrajectoryRow], tasks: Sequence[str]) -> list[list[TrajectoryRow]]:
    """In one order, whichever worker finished first."""
    groups: dict[tuple[int, Start], list[TrajectoryRow]] = {}
    for row in sorted(rows, key=lambda row: (row.iteration, tasks.index(row.task), row.seed, row.sample)):
        groups.setdefault((row.iteration, row.start), []).append(row)
    return list(groups.values())


def subjects_of(rows: Iterable[TrajectoryRow], labels: Sequence[LabelRow]) -> list[Subject]:
    ends: dict[int, dict[str, int]] = {}
    for label in labels:
        if label.content["kind"] == "boundary":
            ends.setdefault(label.trajectory_id, {})[label.content["stage"]] = label.content["end"]
    return [Subject(row.stored, ends.get(row.id, {})) for row in rows]


def group_of(session: Session, member: TrajectoryRow) -> list[TrajectoryRow]:
    alike = {
        name: getattr(member, name) for name in ("run_id", "use", "iteration", "policy_id", "task", "seed")
    }
    return list(session.scalars(select(TrajectoryRow).filter_by(**alike).order_by(TrajectoryRow.sample)))


def rank(
    scorer: Scorer,
    run: RunRow,
    objective: Objective,
    rows: Iterable[TrajectoryRow],
    labels: Sequence[LabelRow] = (),
) -> list[RankedGroup]:
    groups = grouped(rows, run.config["tasks"])
    subjects = subjects_of((row for group in groups for row in group), labels)
    scored, ranked = iter(scorer.score(objective, run.keypoints, subjects)), []
    for group in groups:
        scores = [next(scored) for _ in group]
        ranked.append(RankedGroup(group, scores, rewards(scores, objective.weights)))
    return ranked


def choose(group: RankedGroup, labels: Sequence[LabelRow] = ()) -> tuple[list[PairRow], list[int]]:
    """A group's pairs, and the ids of the attempts that training also imitates."""
    ids, first = [row.id for row in group.rows], group.rows[0]
    reward = dict(zip(ids, group.rewards, strict=True))

    def pair(chosen: int, rejected: int, **flags: bool) -> PairRow:
        where = {"run_id": first.run_id, "iteration": first.iteration}
        margin = reward[chosen] - reward[rejected]
        return PairRow(**where, chosen_id=chosen, rejected_id=rejected, margin=margin, **flags)

    made = {frozenset((ids[a], ids[b])): pair(ids[a], ids[b]) for a, b in pairs(group.rewards)}
    overruled = set()
    for label in (each.content for each in labels if each.content["kind"] == "pair"):
        both = label["chosen"], label["rejected"]
        made[frozenset(both)] = row = pair(*both, labelled=True, discarded=label["discard"])
        if row.margin < 0 and not row.discarded:
            overruled.add(row.rejected_id)
    imitated = [ids[index] for index in anchors(group.scores, group.rewards)]
    return list(made.values()), [each for each in imitated if each not in overruled]


def record(session: Session, run: RunRow, groups: Sequence[RankedGroup]) -> None:
    """Stores scores under the run's own objective."""
    derived = []
    for group in groups:
        for row, scored, reward in zip(group.rows, group.scores, group.rewards, strict=True):
            terms = {
                name: value for name, value in asdict(scored).items() if name not in ("steps", "success")
            }
            session.add(ScoreRow(trajectory_id=row.id, objective_version=run.objective_version, **terms))
            derived.append({"id": row.id, "reward": reward, "cost": scored.cost})
    session.execute(update(TrajectoryRow), derived)


def sampled(store: Store, run: RunRow, iteration: int | None) -> list[TrajectoryRow]:
    if iteration is None:
        return store.trajectories(run.id, Use.TRAINING)
    if not 1 <= iteration <= run.iterations:
        raise GrapeError(f"{run.id} has the iterations 1 to {run.iterations}.")
    return store.trajectories(run.id, Use.TRAINING, iteration=iteration)


def rescore(
    store: Store,
    scorer: Scorer,
    run: RunRow,
    objective: Objective,
    rows: Sequence[TrajectoryRow],
    tracks: bool,
) -> list[Json]:
    """Whole groups of a run's rollouts, under any objective, on the tasks that it is for. Nothing
    is stored."""
    plans = make_plans(objective, run.keypoints, objective.covered(run.keypoints, run.config["tasks"]))
    rows = [row for row in rows if row.task in plans]
    labels, listing = store.all(select(LabelRow).filter_by(run_id=run.id)), []
    for group in rank(scorer, run, objective, rows, labels):
        for row, scored, reward in zip(group.rows, group.scores, group.rewards, strict=True):
            entry: Json = {
                "id": row.id,
                "iteration": row.iteration,
                "task": row.task,
                "start": row.seed,
                "sample": row.sample,
                "instruction": row.instruction,
                "success": scored.success,
                "collided": row.collided,
                "steps": row.steps,
                "r_self": scored.r_self,
                "r_ext": scored.r_ext,
                "reward": reward,
                "stored_reward": row.reward,
                "breach": scored.breach,
                "stages": [asdict(stage) for stage in scored.stages],
            }
            listing.append(entry | (tracks_of(store, row) if tracks else {}))
    return listing


def tracks_of(store: Store, row: TrajectoryRow) -> Json:
    return listed_tracks(get_trajectory(store.blobs, row.stored))


def listed_tracks(trajectory: Trajectory) -> Json:
    return {
        "dt": float(trajectory.tracks.times[1] - trajectory.tracks.times[0]),
        "keypoints": {name: rows.tolist() for name, rows in trajectory.tracks.positions.items()},
        "log_probs": trajectory.log_probs.tolist(),
    }
