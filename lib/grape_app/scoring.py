"""Scores stored trajectories, in this process or through the scorer service. Nothing here simulates."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Protocol

from grape_store.blobs import Blobs
from grape_store.trajectories import StoredTrajectory, get_trajectory
from grape_vla.errors import GrapeError, unknown
from grape_vla.objectives import Objective, make_plans
from grape_vla.objectives.plan import Keypoints
from grape_vla.score import Score, score


@dataclass(frozen=True)
class Subject:
    trajectory: StoredTrajectory
    ends: dict[str, int] = field(default_factory=dict)
    """Where a user says that stages ended."""


class Scorer(Protocol):
    def score(
        self, objective: Objective, keypoints: Keypoints, subjects: Sequence[Subject]
    ) -> list[Score]: ...


@dataclass(frozen=True)
class LocalScorer:
    blobs: Blobs
    readers: int = 1
    """Threads that wait for blobs."""

    def score(self, objective: Objective, keypoints: Keypoints, subjects: Sequence[Subject]) -> list[Score]:
        tasks = dict.fromkeys(subject.trajectory.start.task for subject in subjects)
        if missing := [task for task in tasks if task not in keypoints]:
            raise GrapeError(unknown("task", missing[0], keypoints))
        plans = make_plans(objective, keypoints, tasks)

        def one(subject: Subject) -> Score:
            trajectory = get_trajectory(self.blobs, subject.trajectory)
            task = trajectory.start.task
            if lacking := set(keypoints[task]) - set(trajectory.tracks.keypoints):
                raise GrapeError(f"A trajectory of {task!r} has no track of {min(lacking)!r}.")
            return score(trajectory, plans[task], subject.ends)

        if self.readers == 1:
            return list(map(one, subjects))
        with ThreadPoolExecutor(self.readers) as threads:
            return list(threads.map(one, subjects))
