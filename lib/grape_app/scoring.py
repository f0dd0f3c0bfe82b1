"""Scores and ranks stored trajectories. Nothing here simulates."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from grape_store.store import Store
from grape_store.tables import RunRow, TrajectoryRow, Use
from grape_store.trajectories import get_trajectory
from grape_vla.objectives import Objective, Plan, Weights, make_plans
from grape_vla.reward import rewards
from grape_vla.score import Score, score
from grape_vla.trajectory import Start, Trajectory


@dataclass(frozen=True)
class RankedGroup:
    rows: list[TrajectoryRow]
    trajectories: list[Trajectory]
    scores: list[Score]
    rewards: list[float]


def grouped(rows: Iterable[TrajectoryRow]) -> list[list[TrajectoryRow]]:
    groups: dict[tuple[int, Start], list[TrajectoryRow]] = {}
    for row in rows:
        groups.setdefault((row.iteration, row.start), []).append(row)
    return list(groups.values())


def rank(
    store: Store, rows: Iterable[TrajectoryRow], plans: Mapping[str, Plan], weights: Weights
) -> Iterator[RankedGroup]:
    for group in grouped(rows):
        trajectories = [get_trajectory(store.blobs, row.stored) for row in group]
        scores = [score(trajectory, plans[trajectory.start.task]) for trajectory in trajectories]
        yield RankedGroup(group, trajectories, scores, rewards(scores, weights))


def rescore(store: Store, run: RunRow, objective: Objective, tracks: bool) -> list[dict[str, Any]]:
    """A run's training rollouts, under any objective."""
    plans = make_plans(objective, run.keypoints, run.config["tasks"])
    listing = []
    for group in rank(store, store.trajectories(run.id, Use.TRAINING), plans, objective.weights):
        for row, trajectory, scored, reward in zip(*vars(group).values(), strict=True):
            entry = {
                "id": row.id,
                "iteration": row.iteration,
                "task": row.task,
                "start": row.seed,
                "sample": row.sample,
                "instruction": row.instruction,
                "success": row.success,
                "collided": row.collided,
                "steps": row.steps,
                "r_self": scored.r_self,
                "r_ext": scored.r_ext,
                "reward": reward,
                "breach": scored.breach,
                "stages": [asdict(stage) for stage in scored.stages],
            }
            if tracks:
                entry["dt"] = float(trajectory.tracks.times[1] - trajectory.tracks.times[0])
                entry["keypoints"] = {
                    name: rows.tolist() for name, rows in trajectory.tracks.positions.items()
                }
            listing.append(entry)
    return listing
