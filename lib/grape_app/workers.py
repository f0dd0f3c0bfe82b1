"""Spreads episodes over processes. Threads can't: most of a step holds the GIL."""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Protocol, Self, TypeVar

import loky

from grape_app.processes import ONE_THREAD, exit_with
from grape_store.blobs import Blobs
from grape_store.checkpoints import Files, get_policy
from grape_vla.errors import GrapeError
from grape_vla.policies import LOADERS, Loader
from grape_vla.policies.policy import Policy
from grape_vla.suites.suite import Suite

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_BY_DEFAULT = 4  # Each takes nearly a gigabyte.


def default_count() -> int:
    return min(int(loky.cpu_count()), _MOST_BY_DEFAULT)


class Bench:
    """What a process works with."""

    def __init__(self, suite: Suite, blobs: Blobs) -> None:
        self.suite, self.blobs = suite, blobs
        self._cached = lru_cache(maxsize=3)(lambda files: get_policy(blobs, dict(files)))

    def policy(self, files: Files) -> Policy:
        """Shared, so never to be trained."""
        policy = self._cached(tuple(files.items()))
        policy.action_spec.check_is(self.suite.action_spec)
        return policy

    def release(self) -> None:
        import torch

        self._cached.cache_clear()
        gc.collect()
        torch.cuda.empty_cache()


class Pool(Protocol):
    def release(self) -> None:
        """Unloads this process's policies, to leave their memory to other processes."""


_bench: Bench


def _start(suite: Suite, blobs: Blobs, loaders: dict[str, Loader], parent: int) -> None:
    global _bench
    _bench = Bench(suite, blobs)
    LOADERS.update(loaders)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and stops us.
    exit_with(parent)


def _work(function: Callable[[Bench, Item], Result], item: Item) -> Result:
    return function(_bench, item)


@contextmanager
def _alive() -> Iterator[None]:
    try:
        yield
    except loky.BrokenProcessPool as error:
        raise GrapeError(f"A worker died. If memory ran out, set GRAPE_WORKERS=1. {error}") from error


class Workers:
    """With a count of one, the work runs in this process."""

    def __init__(self, suite: Suite, blobs: Blobs, count: int | None) -> None:
        self.bench = Bench(suite, blobs)
        count = count or default_count()
        self._pool = None
        if count > 1:
            self._pool = loky.ProcessPoolExecutor(
                count,
                initializer=_start,
                initargs=(suite, blobs, dict(LOADERS), os.getpid()),
                env=ONE_THREAD,
            )

    def start(self, function: Callable[[Bench, Item], Result], item: Item) -> Callable[[], Result]:
        """Queues the work, and returns what waits for it. With a count of one, that call does it."""
        if self._pool is None:
            return partial(function, self.bench, item)
        with _alive():
            result: Callable[[], Result] = self._pool.submit(_work, function, item).result
        return _alive()(result)

    def map(self, function: Callable[[Bench, Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        started = deque(self.start(function, item) for item in items)
        while started:
            yield started.popleft()()

    def release(self) -> None:
        self.bench.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
