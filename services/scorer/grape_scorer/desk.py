"""Does the work that needs a model or a renderer, one piece at a time, apart from the threads that score."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from grape_vla.errors import Busy

MAX_WAITING = 8

Result = TypeVar("Result")


class Desk:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)  # Each thread that renders keeps an OpenGL context for good.
        self._waiting = 0

    async def do(self, work: Callable[[], Result]) -> Result:
        if self._waiting >= MAX_WAITING:
            raise Busy(f"{MAX_WAITING} requests are waiting for the scorer's models, which is the limit.")
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        finally:
            self._waiting -= 1
