"""The full size's way to a job: Celery, on Redis. A message holds a job's id, and may be lost or repeated."""

import threading
from collections.abc import Collection
from contextlib import suppress

import kombu.exceptions
import redis
from celery import Celery

from grape_store import jobs
from grape_store.jobs import Queue
from grape_trainer.runner import STORE_DOWN, Runner
from grape_vla.errors import Unavailable

_TASK = "grape.job"


class Broker:
    def __init__(self, runner: Runner, queues: Collection[Queue], url: str) -> None:
        self._runner, self._queues, self._sending = runner, queues, threading.Lock()
        self._redis = redis.Redis.from_url(url, socket_timeout=5, socket_connect_timeout=5)
        self._celery = Celery("grape", broker=url)
        self._celery.conf.update(
            accept_content=["json"],
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_transport_options={"socket_timeout": 15, "socket_connect_timeout": 5},
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
        )

        @self._celery.task(name=_TASK)
        def run(job_id: int) -> None:
            with suppress(*STORE_DOWN):  # The job is still in the table, and is sent again.
                runner.run(job_id)
                self.dispatch()  # What it led to, without waiting for the sweeper.

    def consume(self) -> None:
        # The solo pool, since a prefork worker may have no children. A message is acknowledged when
        # taken, so Redis's visibility time-out never repeats a long job.
        self._celery.WorkController(
            pool_cls="solo",
            concurrency=1,
            queues=[str(queue) for queue in self._queues],
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def dispatch(self) -> None:
        """Sends what is due. A job that waits while its queue is empty has lost its message."""
        try:
            with self._sending:
                for queue in Queue:
                    for job_id in jobs.take_unsent(
                        self._runner.store, queue, again=not self._redis.llen(queue)
                    ):
                        self._celery.send_task(_TASK, (job_id,), queue=str(queue))
        except (redis.RedisError, kombu.exceptions.KombuError, OSError) as error:
            raise Unavailable(f"Can't reach Redis: {error}") from None
