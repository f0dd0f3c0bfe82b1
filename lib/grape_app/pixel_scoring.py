"""Scores stored attempts by keypoints that are tracked from their pixels, in place of the simulator's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grape_app.progress import SILENT, Progress
from grape_app.scoring import Subject
from grape_store.blobs import Blobs
from grape_store.trajectories import StoredTrajectory, get_trajectory
from grape_vla.errors import GrapeError
from grape_vla.objectives import Objective, make_plans
from grape_vla.objectives.plan import Keypoints
from grape_vla.score import Score
from grape_vla.scoring import score
from grape_vla.suites.suite import Suite
from grape_vla.trajectory import Start, Trajectory
from grape_vla.vision.footage import footage_of
from grape_vla.vision.marks import Marks
from grape_vla.vision.naming import recognise, retracked
from grape_vla.vision.proposal import propose


@dataclass(frozen=True)
class PixelScorer:
    blobs: Blobs
    suite: Suite
    marks: Marks
    progress: Progress = SILENT
    seen: dict[StoredTrajectory, Trajectory] = field(default_factory=dict)
    """With the tracks that it was scored by."""

    def score(self, objective: Objective, keypoints: Keypoints, subjects: Sequence[Subject]) -> list[Score]:
        tasks = dict.fromkeys(subject.trajectory.start.task for subject in subjects)
        plans = make_plans(objective, {**keypoints, **dict.fromkeys(tasks, tuple(self.marks.offsets))}, tasks)
        scores, start = [], Start("", 0)
        with self.progress.bar("Tracking keypoints", len(subjects)) as advance:
            for subject in subjects:
                trajectory = get_trajectory(self.blobs, subject.trajectory, with_frames=self.suite.joined)
                footage = footage_of(self.suite, trajectory)
                if trajectory.start != start:  # A group shares its first frame.
                    start, proposals = trajectory.start, propose(footage.images[0])
                    try:
                        names = recognise(self.marks, proposals)
                    except GrapeError as error:
                        raise GrapeError(f"At the start {start.seed} of {start.task}: {error}") from None
                tracks = retracked(trajectory.tracks, footage, proposals, names, self.marks.offsets)
                self.seen[subject.trajectory] = seen = replace(trajectory, tracks=tracks, frames=None)
                scores.append(score(seen, plans[start.task], subject.ends))
                advance()
        return scores
