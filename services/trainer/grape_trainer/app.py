"""A worker's loops, under a server for its health and metrics."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager

from fastapi import FastAPI

from grape_app.credentials import Secret
from grape_app.settings import Settings
from grape_app.web.guard import Rules
from grape_app.web.observer import log
from grape_app.web.peers import connect
from grape_app.web.service import make_service
from grape_store import jobs
from grape_store.jobs import Queue
from grape_trainer.broker import Broker
from grape_trainer.polling import Polling
from grape_trainer.runner import STORE_DOWN, Runner

_SWEEP_EVERY = 1


def _keep_doing(work: Callable[[], None], stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            work()
            stopping.wait(_SWEEP_EVERY)
        except STORE_DOWN as error:
            log.warning("waiting", extra={"error": str(error)})
            stopping.wait(2)
        except BaseException:  # A worker that looks alive and does nothing is worse than one that restarts.
            log.exception("the worker broke")
            os._exit(1)


def make_app(settings: Settings, queues: Collection[Queue] = tuple(Queue)) -> FastAPI:
    store = connect(settings).store

    @asynccontextmanager
    async def working(app: FastAPI) -> AsyncIterator[None]:
        runner = Runner(store, settings.lease)
        url = settings.broker_url and settings.with_password(settings.broker_url, Secret.REDIS)
        delivery = Broker(runner, queues, url) if url else Polling(runner, queues)

        def sweep() -> None:
            jobs.expire(store)
            delivery.sweep()

        for work in (delivery.consume, sweep):
            threading.Thread(target=_keep_doing, args=(work, runner.stopping), daemon=True).start()
        yield
        await asyncio.to_thread(runner.stop)

    return make_service("trainer", settings, Rules(max_body=1 << 20), store.ping, lifespan=working)
