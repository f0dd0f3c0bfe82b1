"""Versions take turns at a server that holds one at a time, and for which each change is slow."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

LINGER = 2.0
"""Seconds that an idle version keeps its turn, which bridge a simulator's step."""
TENURE = 60.0
"""Seconds from its first answer after which a busy version lets the next one in."""


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._holder: str | None = None
        self._inside = 0
        self._waiting: list[str] = []
        self._first: float | None = None
        self._last = 0.0
        """When the first and the latest of the holder's calls ended."""

    def _is_over(self, now: float) -> bool:
        return self._first is not None and now - self._first >= TENURE

    def _admits(self, name: str) -> bool:
        now = monotonic()
        rival = next((each for each in self._waiting if each != self._holder), None)
        if name == self._holder:
            return rival is None or not self._is_over(now)
        if name != rival or self._inside:
            return False
        return self._holder is None or self._is_over(now) or now - self._last >= LINGER

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        """Any number of one version's calls are inside at once. The longest waiting version is next."""
        with self._changed:
            self._waiting.append(name)
            while not self._admits(name):
                self._changed.wait(0.1)
            self._waiting.remove(name)
            if name != self._holder:
                self._holder, self._first = name, None
                self._changed.notify_all()
            self._inside += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside, self._last = self._inside - 1, monotonic()
                self._first = self._first or self._last
                self._changed.notify_all()
