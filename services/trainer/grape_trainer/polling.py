"""The embedded size's way to a job: look in the table."""

from collections.abc import Collection

from grape_store import jobs
from grape_store.jobs import Queue
from grape_trainer.runner import Runner

_INTERVAL = 0.1


class Polling:
    def __init__(self, runner: Runner, queues: Collection[Queue]) -> None:
        self._runner, self._queues = runner, queues

    def consume(self) -> None:
        while not self._runner.stopping.is_set():
            if (job_id := jobs.oldest_due(self._runner.store, self._queues)) is None:
                self._runner.stopping.wait(_INTERVAL)
            else:
                self._runner.run(job_id)

    def sweep(self) -> None:
        """A row is all that a polling worker needs."""
