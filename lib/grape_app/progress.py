"""How long work reports on itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Progress:
    """Says nothing. Subclass it to show something."""

    @contextmanager
    def bar(self, description: str, total: int) -> Iterator[Callable[[], None]]:
        """Yields what to call after each of up to `total` units of work."""
        yield lambda: None

    def note(self, text: str) -> None:
        pass

    def started(self, run_id: str) -> None:
        pass

    def iteration(self, summary: dict[str, Any]) -> None:
        """Called after each gate, with that iteration's entry of the report."""


SILENT = Progress()
