"""From a run's sampled attempts to rewards and pairs. A user's labels outrank what is computed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from grape_app.scoring import Scorer, Subject
from grape_store.sheets import put_sheets
from grape_store.store import Store
from grape_store.tables import Json, LabelRow, PairRow, RunRow, ScoreRow, TrajectoryRow, Use
from grape_store.trajectories import get_trajectory
from grape_vla.config import Config
from grape_vla.errors import GrapeError
from grape_vla.objectives import Objective, Weights, make_plans
from grape_vla.reward import rewards
from grape_vla.score import Score, StageScore
from grape_vla.teaching import lesson
from grape_vla.trajectory import HELD_OUT, Floats, Start, Trajectory

_STAGE = [field.name for field in fields(StageScore)]  # `asdict` copies, at many times the cost of scoring.


@dataclass(frozen=True)
class RankedGroup:
    rows: list[TrajectoryRow]
    scores: list[Score]
    rewards: list[float]
    weights: Weights


def grouped(rows: Iterable[TrajectoryRow], tasks: Sequence[str]) -> list[list[TrajectoryRow]]:
    """In one order, whichever worker finished first."""
    groups: dict[tuple[int, Start], list[TrajectoryRow]] = {}
    places = {task: place for place, task in enumerate(tasks)}
    for row in sorted(rows, key=lambda row: (row.iteration, places[row.task], row.seed, row.sample)):
        groups.setdefault((row.iteration, row.start), []).append(row)
    return list(groups.values())


def paired_groups(
    store: Store, run: RunRow, iteration: int, held_out: bool | None = None
) -> list[tuple[list[TrajectoryRow], list[tuple[int, int]]]]:
    """An iteration's groups, each with its pairs by index. `held_out` keeps to those that are, or aren't."""
    beaten: dict[int, list[int]] = {}
    for pair in store.pairs(run.id, iteration):
        beaten.setdefault(pair.chosen_id, []).append(pair.rejected_id)
    groups = []
    for rows in grouped(store.trajectories(run.id, Use.TRAINING, iteration=iteration), run.config["tasks"]):
        if held_out in (None, rows[0].split == HELD_OUT):
            index = {row.id: at for at, row in enumerate(rows)}
            made = ((at, index[loser]) for winner, at in index.items() for loser in beaten.get(winner, ()))
            groups.append((rows, sorted(made)))
    return groups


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


def add_sheets(store: Store, run: RunRow, rows: Iterable[TrajectoryRow]) -> None:
    """Lays out the tracks for all later scoring. `record` stores the rows' new keys."""
    ordered = [row for group in grouped(rows, run.config["tasks"]) for row in group]
    for row, key in zip(
        ordered, put_sheets(store.blobs, [row.stored for row in ordered], run.id), strict=True
    ):
        row.sheet_key = key


def rank(
    scorer: Scorer,
    run: RunRow,
    objective: Objective,
    rows: Iterable[TrajectoryRow],
    labels: Sequence[LabelRow] = (),
) -> Iterator[RankedGroup]:
    groups = grouped(rows, run.config["tasks"])
    subjects = subjects_of((row for group in groups for row in group), labels)
    scored = iter(scorer.score(objective, run.keypoints, subjects))
    for group in groups:
        scores = [next(scored) for _ in group]
        yield RankedGroup(group, scores, rewards(scores, objective.weights), objective.weights)


def choose(group: RankedGroup, config: Config, labels: Sequence[LabelRow]) -> tuple[list[PairRow], list[int]]:
    """A group's pairs, and the ids of the attempts that training also imitates."""
    ids, first = [row.id for row in group.rows], group.rows[0]
    reward = dict(zip(ids, group.rewards, strict=True))

    def pair(chosen: int, rejected: int, **flags: bool) -> PairRow:
        where = {"run_id": first.run_id, "iteration": first.iteration}
        margin = reward[chosen] - reward[rejected]
        return PairRow(**where, chosen_id=chosen, rejected_id=rejected, margin=margin, **flags)

    computed, anchors = lesson(group.scores, group.weights, config, first.seed)
    made = {frozenset((ids[a], ids[b])): pair(ids[a], ids[b]) for a, b in computed}
    overruled = set()
    for label in (each.content for each in labels if each.content["kind"] == "pair"):
        both = label["chosen"], label["rejected"]
        made[frozenset(both)] = row = pair(*both, labelled=True, discarded=label["discard"])
        if row.margin < 0 and not row.discarded:
            overruled.add(row.rejected_id)
    # Recordings often have no costs. R_self alone would then pick the wins that teach the least.
    costless = not any(stage.values for score in group.scores for stage in score.stages)
    if costless and first.episode is not None:
        anchors = [index for index, score in enumerate(group.scores) if score.won]
    imitated = [ids[index] for index in anchors]
    imitated += _undefeated(group, [row for row in made.values() if not row.discarded])
    return list(made.values()), [each for each in imitated if each not in overruled]


def _undefeated(group: RankedGroup, made: Sequence[PairRow]) -> list[int]:
    """With no outcome to go by, an attempt is imitated if it only wins, and got to the end or was chosen."""
    winners = {pair.chosen_id for pair in made} - {pair.rejected_id for pair in made}
    chosen = {pair.chosen_id for pair in made if pair.labelled}
    return [
        row.id
        for row, score in zip(group.rows, group.scores, strict=True)
        if score.success is None and score.breach is None and row.id in winners
        if row.id in chosen or score.stages[-1].finished
    ]


def _stages(scored: Score) -> list[Json]:
    return [{name: getattr(stage, name) for name in _STAGE} for stage in scored.stages]


def record(session: Session, run: RunRow, groups: Sequence[RankedGroup]) -> None:
    """Stores scores under the run's own objective."""
    derived = []
    for group in groups:
        for row, scored, reward in zip(group.rows, group.scores, group.rewards, strict=True):
            terms = {name: getattr(scored, name) for name in ("r_self", "r_ext", "gap", "breach")}
            session.add(
                ScoreRow(
                    trajectory_id=row.id,
                    objective_version=run.objective_version,
                    stages=_stages(scored),
                    **terms,
                )
            )
            derived.append({"id": row.id, "reward": reward, "cost": scored.cost, "sheet_key": row.sheet_key})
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
                **({"episode": row.episode} if run.dataset else {}),
                "instruction": row.instruction,
                "success": scored.success,
                "collided": row.collided,
                "steps": row.steps,
                "r_self": scored.r_self,
                "r_ext": scored.r_ext,
                "reward": reward,
                "stored_reward": row.reward,
                "breach": scored.breach,
                "stages": _stages(scored),
            }
            listing.append(entry | (tracks_of(store, row) if tracks else {}))
    return listing


def tracks_of(store: Store, row: TrajectoryRow) -> Json:
    return listed_tracks(get_trajectory(store.blobs, row.stored))


def _listed(rows: Floats) -> list[list[float | None]]:
    """A recording may have gaps, and JSON has no NaN."""
    return [[value if math.isfinite(value) else None for value in row] for row in rows.tolist()]


def listed_tracks(trajectory: Trajectory) -> Json:
    return {
        "dt": float(trajectory.tracks.times[1] - trajectory.tracks.times[0]),
        "keypoints": {name: _listed(rows) for name, rows in trajectory.tracks.positions.items()},
        "log_probs": trajectory.log_probs.tolist(),
    }
