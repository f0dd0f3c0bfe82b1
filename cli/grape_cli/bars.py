"""Progress on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import progress as rich

from grape_app.progress import Progress
from grape_cli.console import err, say
from grape_cli.views import iteration_line


class Bars(Progress):
    @contextmanager
    def bar(self, description: str, total: int) -> Iterator[Callable[[], None]]:
        if not err.is_terminal:
            say(description, err)
            yield lambda: None
            return
        columns = (
            rich.SpinnerColumn(),
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TimeRemainingColumn(),
        )
        with rich.Progress(*columns, console=err, transient=True, refresh_per_second=4) as bars:
            task = bars.add_task(description, total=total)
            yield lambda: bars.advance(task)

    def note(self, text: str) -> None:
        say(text, err)

    def started(self, run_id: str) -> None:
        self.note(f"Running {run_id}. If it stops, continue with: grape align --resume {run_id}")

    def iteration(self, summary: dict[str, Any]) -> None:
        self.note(iteration_line(summary))
