"""The full size's way to a job: Celery, on Redis. A message holds a job's id, and may be lost or repeated."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import kombu.exceptions
import redis
from celery import Celery

from grape_store import jobs
from grape_store.jobs import Queue
from grape_trainer.runner import STORE_DOWN, Runner
from grape_vla.errors import Unavailable

_TASK = "grape.job"
_STALLED = 60
"""Sweeps in a row that find this worker idle beside a message. Celery retries a connection within 32 s."""


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, kombu.exceptions.KombuError, OSError) as error:
        raise Unavailable(f"Can't reach Redis: {error}") from None


class Broker:
    def __init__(self, runner: Runner, queues: Collection[Queue], url: str) -> None:
        self._runner, self._queues, self._sending = runner, queues, threading.Lock()
        self._redis = redis.Redis.from_url(url, socket_timeout=5, socket_connect_timeout=5)
        self._ignored = 0
        self._celery = Celery("grape", broker=url)
        self._celery.conf.update(
            accept_content=["json"],
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            # An acknowledgement that Redis is down for would use up the worker's one slot for good. Without
            # them, nor does a visibility time-out repeat a long job.
            broker_transport_options={
                "ack_emulation": False,
                "socket_timeout": 15,
                "socket_connect_timeout": 5,
            },
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
        )

        @self._celery.task(name=_TASK)
        def run(job_id: int) -> None:
            with suppress(*STORE_DOWN):  # The job is still in the table, and is sent again.
                self._ignored = 0
                runner.run(job_id)
                self._dispatch()  # What it led to, without waiting for the sweeper.

    def consume(self) -> None:
        # The solo pool, since a prefork worker may have no children.
        self._celery.WorkController(
            pool_cls="solo",
            concurrency=1,
            queues=[str(queue) for queue in self._queues],
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def sweep(self) -> None:
        """Raises if Celery has gone deaf, as when Redis's machine vanished without closing a connection."""
        self._dispatch()
        with _reachable():
            ignoring = not self._runner.is_busy and any(map(self._redis.llen, self._queues))
        self._ignored = self._ignored + 1 if ignoring else 0
        if self._ignored > _STALLED:
            raise RuntimeError("Celery no longer takes the messages that wait for this worker.")

    def _dispatch(self) -> None:
        """Sends what is due. A job that waits while its queue is empty has lost its message."""
        with _reachable(), self._sending:
            for queue in Queue:
                for job_id in jobs.take_unsent(self._runner.store, queue, again=not self._redis.llen(queue)):
                    self._celery.send_task(_TASK, (job_id,), queue=str(queue))
