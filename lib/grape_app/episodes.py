"""Runs stored policy versions on starts, through the workers."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from grape_app.progress import Progress
from grape_app.workers import Bench, Workers
from grape_store.checkpoints import Files
from grape_store.trajectories import StoredTrajectory, put_trajectory
from grape_vla.evaluation import Outcome
from grape_vla.rollout import Attempt, roll_out
from grape_vla.trajectory import Start, Trajectory

Kept = TypeVar("Kept")
Batch = tuple[Files, Sequence[Attempt]]


def trajectories(bench: Bench, batch: Batch) -> list[Trajectory]:
    return roll_out(bench.policy(batch[0]), bench.suite, batch[1], keep_frames=False)


def outcomes(bench: Bench, batch: Batch) -> list[Outcome]:
    return [Outcome.of(trajectory) for trajectory in trajectories(bench, batch)]


def stored(bench: Bench, batch: Batch) -> list[StoredTrajectory]:
    """Only sampled attempts keep their frames, since only they are trained on."""
    files, attempts = batch
    made = roll_out(bench.policy(files), bench.suite, attempts, attempts[0].sampling_seed is not None)
    return [put_trajectory(bench.blobs, trajectory) for trajectory in made]


def greedy(starts: Sequence[Start]) -> list[Attempt]:
    return [Attempt(start) for start in starts]


def run_episodes(
    workers: Workers,
    keep: Callable[[Bench, Batch], list[Kept]],
    policies: Sequence[Files],
    attempts: Sequence[Attempt],
    progress: Progress,
    description: str,
) -> list[list[Kept]]:
    """For each policy, what `keep` makes of each attempt. Equal policies are run once."""
    distinct = [files for index, files in enumerate(policies) if files not in policies[:index]]
    size = workers.bench.suite.instances  # Not set by the number of workers, so results don't depend on it.
    batches = [
        (files, attempts[at : at + size]) for files in distinct for at in range(0, len(attempts), size)
    ]
    results: list[list[Kept]] = [[] for _ in distinct]
    with progress.bar(description, len(batches)) as advance:
        for (files, _), kept in zip(batches, workers.map(keep, batches), strict=True):
            results[distinct.index(files)] += kept
            advance()
    return [results[distinct.index(files)] for files in policies]
