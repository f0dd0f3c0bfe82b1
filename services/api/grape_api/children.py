"""Processes for imports and exports. Each does one thing at a time, so it can crash or be killed alone."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Concatenate, ParamSpec, TypeVar

import loky

from grape_app.processes import ONE_THREAD, exit_with
from grape_app.settings import open_store
from grape_store.store import Store
from grape_vla.errors import GrapeError, Unavailable

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_IDLE = 60  # Seconds that a process stays.
_SET_PARENT_DEATH_SIGNAL = 1

_store = cache(open_store)


class Died(GrapeError):
    """The process crashed, or the system killed it."""


class Stalled(GrapeError):
    """The process was killed, as it didn't get on."""


def _begin(parent: int) -> None:
    if sys.platform == "linux":  # A library that hangs in C lets no Python thread run.
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    exit_with(parent)


def _do(work: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    return work(_store(), *arguments, **options)


class Children:
    """Only threads that last may call it: Linux kills a child when the thread that started it ends."""

    def __init__(self) -> None:
        self._idle: list[loky.ProcessPoolExecutor] = []
        self._stopping = False

    @contextmanager
    def _child(self) -> Iterator[loky.ProcessPoolExecutor]:
        try:
            child = self._idle.pop()
        except IndexError:
            child = loky.ProcessPoolExecutor(
                1, timeout=_IDLE, initializer=_begin, initargs=(os.getpid(),), env=ONE_THREAD
            )
        try:
            yield child
        except BaseException:
            child.shutdown(kill_workers=True)
            raise
        self._idle.append(child)

    def run(
        self,
        is_stalled: Callable[[], bool],
        work: Callable[Concatenate[Store, Arguments], Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        """Waits for `work`, which is given the child's own store."""
        while not self._stopping:
            # A child that was killed while idle takes no work, and the next one is tried.
            with suppress(BrokenExecutor), self._child() as child:
                future = child.submit(_do, work, *arguments, **options)
                while not wait([future], 0.5).done:
                    if self._stopping or is_stalled():
                        raise _stopped() if self._stopping else Stalled("It made no progress.")
                if isinstance(future.exception(), BrokenExecutor):
                    raise Died("Its process crashed, or ran out of memory.")
                result: Callable[[], Result] = future.result
                break
        else:
            raise _stopped()
        return result()

    def stop(self) -> None:
        self._stopping = True


def _stopped() -> Unavailable:
    return Unavailable("The API stopped before it was done. Try again.")
