"""Draws videos and scenes on request, in other processes, and keeps the latest videos on disk."""

import asyncio
import hashlib
import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import loky
from fastapi import Depends, Request

from grape_app.processes import ONE_THREAD, exit_with
from grape_app.suites import find_suite
from grape_store.blobs import Blobs, write_whole
from grape_vla.errors import Busy

MAX_CACHE = 500 << 20
MAX_WAITING = 200
_IDLE = 60  # Seconds that a process, with its simulator, stays.

Drawn = TypeVar("Drawn")
Film = Callable[[Blobs, Any, Any], bytes]


def _draw(
    draw: Callable[[Blobs, Any, Any], Drawn], blobs: Blobs, suite: str | None, subject: object
) -> Drawn:
    return draw(blobs, find_suite(suite) if suite else None, subject)


def _make(path: Path, film: Film, blobs: Blobs, suite: str | None, subject: object) -> None:
    write_whole(path, _draw(film, blobs, suite, subject))
    with suppress(FileNotFoundError):  # The other process is trimming too.
        kept = 0
        for each in sorted(path.parent.glob("[!.]*"), key=lambda each: -each.stat().st_atime):
            kept += each.stat().st_size
            if kept > MAX_CACHE and each != path:
                each.unlink()


class Studio:
    def __init__(self, folder: Path, blobs: Blobs) -> None:
        self._folder, self._blobs = folder, blobs
        self._making: dict[Hashable, asyncio.Future[Any]] = {}

    async def _once(self, key: Hashable, work: Callable[[], Drawn]) -> Drawn:
        """Those who ask for the same thing meanwhile share the work."""
        if key not in self._making:
            if len(self._making) >= MAX_WAITING:
                raise Busy(f"{MAX_WAITING} videos are waiting to be made, which is the limit.")
            pool = loky.get_reusable_executor(
                2, timeout=_IDLE, initializer=exit_with, initargs=(os.getpid(),), env=ONE_THREAD
            )
            self._making[key] = asyncio.wrap_future(pool.submit(work))
            self._making[key].add_done_callback(lambda _: self._making.pop(key))
        drawn: Drawn = await asyncio.shield(self._making[key])
        return drawn

    async def draw(self, draw: Callable[[Blobs, Any, Any], Drawn], suite: str, subject: Hashable) -> Drawn:
        return await self._once((draw, suite, subject), partial(_draw, draw, self._blobs, suite, subject))

    async def video(
        self, owner: str, film: Film, suite: str | None, subject: object, kind: str = "mp4"
    ) -> Path:
        """`subject` names blobs, which never change, so neither does its video."""
        name = hashlib.sha256(repr((suite, subject)).encode()).hexdigest()[:32]
        if not (path := self._folder / f"{owner}.{name}.{kind}").exists():
            await self._once(path, partial(_make, path, film, self._blobs, suite, subject))
        return path


async def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


Filming = Annotated[Studio, Depends(_studio)]
