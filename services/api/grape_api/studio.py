"""Makes videos when they are asked for, in other processes, and keeps the latest on disk."""

import asyncio
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import loky

from grape_app.processes import ONE_THREAD, exit_with
from grape_app.suites import find_suite
from grape_store.blobs import Blobs, write_whole
from grape_vla.errors import Busy

MAX_CACHE = 500 << 20
MAX_WAITING = 200
_IDLE = 60  # Seconds that a process, with its simulator, stays.

Film = Callable[[Blobs, Any, Any], bytes]


def _make(path: Path, film: Film, blobs: Blobs, suite: str | None, subject: object) -> None:
    write_whole(path, film(blobs, find_suite(suite) if suite else None, subject))
    with suppress(FileNotFoundError):  # The other process is trimming too.
        kept = 0
        for each in sorted(path.parent.glob("*.mp4"), key=lambda each: -each.stat().st_atime):
            kept += each.stat().st_size
            if kept > MAX_CACHE and each != path:
                each.unlink()


class Studio:
    def __init__(self, folder: Path, blobs: Blobs) -> None:
        self._folder, self._blobs = folder, blobs
        self._making: dict[Path, asyncio.Future[None]] = {}

    async def video(self, run_id: str, film: Film, suite: str | None, subject: object) -> Path:
        """`subject` names blobs, which never change, so neither does its video."""
        path = self._folder / f"{run_id}.{hashlib.sha256(repr(subject).encode()).hexdigest()[:32]}.mp4"
        if not path.exists():
            if path not in self._making:
                if len(self._making) >= MAX_WAITING:
                    raise Busy(f"{MAX_WAITING} videos are waiting to be made, which is the limit.")
                pool = loky.get_reusable_executor(
                    2, timeout=_IDLE, initializer=exit_with, initargs=(os.getpid(),), env=ONE_THREAD
                )
                self._making[path] = asyncio.wrap_future(
                    pool.submit(_make, path, film, self._blobs, suite, subject)
                )
                self._making[path].add_done_callback(lambda _: self._making.pop(path))
            await asyncio.shield(self._making[path])
        return path
