"""Spreads episodes and image encoding over processes. Threads can't: most of a step holds the GIL."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Self, TypeVar

import loky

from grape_store.blobs import Blobs
from grape_store.checkpoints import Files, get_policy
from grape_vla.errors import GrapeError
from grape_vla.policies import LOADERS, Loader
from grape_vla.policies.policy import Policy
from grape_vla.suites.suite import Suite

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_BY_DEFAULT = 4  # Each takes nearly a gigabyte.
_WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    # Otherwise glibc hands each batch's activations back to the system, and faults them in again.
    "MALLOC_TOP_PAD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}


def check_fit(policy: Policy, suite: Suite) -> None:
    if policy.action_spec != suite.action_spec:
        raise GrapeError(
            f"The policy's actions aren't those of the suite {suite.name!r}.\n"
            f"  policy: {policy.action_spec}\n  suite:  {suite.action_spec}"
        )


class Bench:
    """What a process works with."""

    def __init__(self, suite: Suite, blobs: Blobs) -> None:
        self.suite, self.blobs = suite, blobs
        self._cached = lru_cache(maxsize=3)(lambda files: get_policy(blobs, dict(files)))

    def policy(self, files: Files) -> Policy:
        """Shared, so never to be trained."""
        policy = self._cached(tuple(files.items()))
        check_fit(policy, self.suite)
        return policy


_bench: Bench


def _start(suite: Suite, blobs: Blobs, loaders: dict[str, Loader], parent: int) -> None:
    global _bench
    _bench = Bench(suite, blobs)
    LOADERS.update(loaders)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and stops us.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _work(function: Callable[[Bench, Item], Result], item: Item) -> Result:
    return function(_bench, item)


class Workers:
    """With a count of one, the work runs in this process."""

    def __init__(self, suite: Suite, blobs: Blobs, count: int | None) -> None:
        self.bench = Bench(suite, blobs)
        count = count or min(loky.cpu_count(), _MOST_BY_DEFAULT)
        self._pool = None
        if count > 1:
            self._pool = loky.ProcessPoolExecutor(
                count,
                initializer=_start,
                initargs=(suite, blobs, dict(LOADERS), os.getpid()),
                env=_WORKER_ENVIRONMENT,
            )

    def map(self, function: Callable[[Bench, Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Results in the order of `items`."""
        if self._pool is None:
            yield from (function(self.bench, item) for item in items)
            return
        futures = [self._pool.submit(partial(_work, function), item) for item in items]
        try:
            while futures:
                yield futures.pop(0).result()
        except loky.BrokenProcessPool as error:
            raise GrapeError(f"A worker died. If memory ran out, set GRAPE_WORKERS=1. {error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
