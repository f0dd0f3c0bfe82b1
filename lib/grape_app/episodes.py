"""Runs stored policy versions on starts, in batches."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from grape_app.progress import Progress
from grape_app.retrying import retried
from grape_app.workers import Bench, Workers
from grape_store.blobs import Blobs
from grape_store.checkpoints import Files
from grape_store.trajectories import StoredTrajectory, put_trajectory, thinned
from grape_vla.evaluation import Outcome
from grape_vla.policies.policy import Actor
from grape_vla.rollout import Attempt, as_they_end, roll_out
from grape_vla.suites.suite import Suite
from grape_vla.trajectory import Start

_WRITERS = 4  # Threads that store finished episodes while the others wait for their actions.


@dataclass(frozen=True)
class Batch:
    """Episodes that run in step, in one process."""

    policy_id: str
    attempts: Sequence[Attempt]


def in_batches(attempts: Sequence[Attempt], suite: Suite) -> Iterator[Sequence[Attempt]]:
    """The suite sets their size, not the number of workers, so results don't depend on that."""
    return (attempts[at : at + suite.instances] for at in range(0, len(attempts), suite.instances))


def play(actor: Actor, suite: Suite, blobs: Blobs, batch: Batch, run_id: str) -> list[StoredTrajectory]:
    """Sampled attempts keep their frames, to be trained on. Others keep small ones if there is no replay."""
    sampled = batch.attempts[0].sampling_seed is not None
    ending = as_they_end(actor, suite, batch.attempts, sampled or suite.joined)
    ending = ((index, made if sampled else thinned(made)) for index, made in ending)
    with ThreadPoolExecutor(_WRITERS) as threads:
        stored = {index: threads.submit(put_trajectory, blobs, made, run_id) for index, made in ending}
    return [stored[index].result() for index in sorted(stored)]


def greedy(starts: Sequence[Start]) -> list[Attempt]:
    return [Attempt(start) for start in starts]


@retried
def _outcomes(bench: Bench, work: tuple[Files, Sequence[Attempt]]) -> list[Outcome]:
    return [Outcome.of(each) for each in roll_out(bench.policy(work[0]), bench.suite, work[1], False)]


def measure(
    workers: Workers, policies: Sequence[Files], starts: Sequence[Start], progress: Progress, description: str
) -> list[list[Outcome]]:
    """Each policy's outcomes, with nothing stored. Equal policies are run once."""
    distinct = [files for index, files in enumerate(policies) if files not in policies[:index]]
    work = [(files, batch) for files in distinct for batch in in_batches(greedy(starts), workers.bench.suite)]
    results: list[list[Outcome]] = [[] for _ in distinct]
    with progress.bar(description, len(work)) as advance:
        for (files, _), outcomes in zip(work, workers.map(_outcomes, work), strict=True):
            results[distinct.index(files)] += outcomes
            advance()
    return [results[distinct.index(files)] for files in policies]
