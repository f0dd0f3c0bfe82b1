"""Joins the requests that arrive while the policy is busy. None waits for others to come."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from prometheus_client import Histogram

from grape_app.web.policy import ActReply, ActRequest
from grape_policy import inference
from grape_policy.versions import Version
from grape_vla.errors import Busy

MAX_WAITING = 1024
_MAX_ROWS = 64
_TURNS = 4

_JOINED = Histogram("grape_policy_batch_requests", "Requests in one pass.", buckets=(1, 2, 4, 8, 16, 32, 64))

Result = TypeVar("Result")


@dataclass(eq=False)
class _Call:
    version: Version
    request: ActRequest
    reply: asyncio.Future[ActReply]

    @cached_property
    def kind(self) -> object:
        if (request := self.request).alone:
            return object()
        return self.version.id, request.form, request.proprio_type, not request.seeds, request.with_encoded


class Batcher:
    def __init__(self, lanes: int) -> None:
        """`lanes` passes can run at once."""
        self._waiting: deque[_Call] = deque()
        self._threads, self._lanes = ThreadPoolExecutor(lanes), lanes
        self._draining: list[asyncio.Task[None]] = []
        self._warm = ""
        """The version of the last pass, which has therefore loaded all that it needs."""

    async def run(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def act(self, version: Version, request: ActRequest) -> ActReply:
        if len(self._waiting) >= MAX_WAITING:
            raise Busy(f"{MAX_WAITING} requests are waiting for the policy service, which is the limit.")
        self._waiting.append(call := _Call(version, request, asyncio.get_running_loop().create_future()))
        self._draining = [task for task in self._draining if not task.done()]
        if len(self._draining) < self._lanes:
            self._draining.append(asyncio.create_task(self._drain()))
        return await asyncio.shield(call.reply)

    async def _gather(self) -> None:
        """Lets in the requests that have reached their sockets. Reading one takes the loop a few turns."""
        quiet = 0
        while quiet < _TURNS and 0 < (count := len(self._waiting)) < _MAX_ROWS:
            await asyncio.sleep(0)
            quiet = quiet + 1 if len(self._waiting) == count else 0

    async def _drain(self) -> None:
        while True:
            await self._gather()
            if not self._waiting:
                return
            batch = [self._waiting.popleft()]
            rows, kind = len(batch[0].request.observations), batch[0].kind
            for call in list(self._waiting):
                if call.kind == kind and rows + len(call.request.observations) <= _MAX_ROWS:
                    self._waiting.remove(call)
                    batch.append(call)
                    rows += len(call.request.observations)
            await self._answer(batch)

    async def _answer(self, batch: list[_Call]) -> None:
        _JOINED.observe(len(batch))
        version, requests = batch[0].version, [call.request for call in batch]
        # On the event loop, a light pass saves two changes of thread, and fighting for the GIL.
        here = version.id == self._warm and getattr(version.policy, "light", False) and not requests[0].alone
        try:
            if here and len(requests[0].observations) <= _MAX_ROWS:
                replies = inference.act(version, requests)
            else:
                replies = await self.run(lambda: inference.act(version, requests))
        except Exception as error:
            if len(batch) == 1:
                batch[0].reply.set_exception(error)
            else:  # One caller's fault must not reach the others.
                for call in batch:
                    await self._answer([call])
        else:
            self._warm = version.id
            for call, reply in zip(batch, replies, strict=True):
                call.reply.set_result(reply)
