"""Scores stored trajectories, in this process or through the scorer service. Nothing here simulates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from grape_store.blobs import Blobs
from grape_store.sheets import get_sheets
from grape_store.trajectories import StoredTrajectory
from grape_vla.errors import GrapeError, unknown
from grape_vla.objectives import Objective, make_plans
from grape_vla.objectives.plan import Keypoints
from grape_vla.score import Score
from grape_vla.scoring import Table


@dataclass(frozen=True)
class Subject:
    trajectory: StoredTrajectory
    ends: dict[str, int] = field(default_factory=dict)
    """Where a user says that stages ended."""


class Scorer(Protocol):
    def score(
        self, objective: Objective, keypoints: Keypoints, subjects: Sequence[Subject]
    ) -> Iterable[Score]: ...


@dataclass(frozen=True)
class Scored:
    """The subjects' scores, which stay in their tables until they are read."""

    tables: Sequence[Table]
    places: NDArray[np.int64]
    """For each subject, its table and its row there."""

    def __iter__(self) -> Iterator[Score]:
        return (self.tables[table].score(row) for table, row in self.places.tolist())


@dataclass(frozen=True)
class LocalScorer:
    blobs: Blobs

    def score(self, objective: Objective, keypoints: Keypoints, subjects: Sequence[Subject]) -> Scored:
        stored = [subject.trajectory for subject in subjects]
        tasks = dict.fromkeys([each.start.task for each in stored])
        if missing := [task for task in tasks if task not in keypoints]:
            raise GrapeError(unknown("task", missing[0], keypoints))
        plans = make_plans(objective, keypoints, tasks)
        outcomes = np.array([each.success for each in stored], object)
        labelled = {place: subject.ends for place, subject in enumerate(subjects) if subject.ends}
        tables: list[Table] = []
        where = np.zeros((len(stored), 2), np.int64)
        for places, sheet in get_sheets(self.blobs, stored):
            task, at = stored[places[0]].start.task, np.array(places)
            if lacking := set(keypoints[task]) - set(sheet.parts[0].keypoints):
                raise GrapeError(f"A trajectory of {task!r} has no track of {min(lacking)!r}.")
            ends = {places.index(place): labelled[place] for place in labelled.keys() & places}
            where[at, 0], where[at, 1] = len(tables), np.arange(len(at))
            tables.append(Table(sheet, plans[task], outcomes[at].tolist(), ends))
        return Scored(tables, where)
