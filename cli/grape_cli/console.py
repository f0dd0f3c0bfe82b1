"""Where output goes: results to standard output; progress and errors to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from grape_vla.errors import GrapeError

if TYPE_CHECKING:
    from grape_cli.remote import Remote

# No markup or emoji codes: names and prompts are users' text.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON value instead.")]
TaskOption = Annotated[
    list[str] | None, typer.Option("--task", help="Repeatable. Default: all of the suite's.")
]
SuiteOption = Annotated[
    str, typer.Option(help="`tabletop`, one that has joined, or your own as module:attribute.")
]

Value = TypeVar("Value")


def remote(context: typer.Context) -> "Remote | None":
    """The platform that --url names."""
    if not (url := context.find_root().params["url"]):
        return None
    from grape_cli.remote import Remote

    return Remote(url)


def only_here(context: typer.Context) -> None:
    """Otherwise it would work on this machine's store, and seem to have worked on the platform's."""
    if (root := context.find_root()).params["url"]:
        command = context.command_path.removeprefix(root.command_path).strip()
        raise GrapeError(
            f"`grape {command}` works on a store directly. Run it beside the services, without GRAPE_URL."
        )


@contextmanager
def quiet_stdout() -> Iterator[None]:
    """Whatever an environment or a library prints must not end up among the results."""
    with redirect_stdout(sys.stderr):
        yield


def emit(value: Value, as_json: bool, show: Callable[[Value], None]) -> None:
    if as_json:
        print(json.dumps(value, allow_nan=False))
    else:
        show(value)


def say(text: str, console: Console = out) -> None:
    """Never wrapped, so that paths and commands can be copied."""
    console.print(text, soft_wrap=True)


def table(headers: Iterable[str], rows: Iterable[Iterable[Any]], title: str | None = None) -> None:
    grid = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for header in headers:
        grid.add_column(header, overflow="fold")
    for row in rows:
        grid.add_row(*("–" if cell is None else str(cell) for cell in row))
    # A pipe has no width to fit.
    Console(markup=False, emoji=False, highlight=False, width=None if out.is_terminal else 200).print(grid)


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def assigned(entries: list[str] | None, example: str, read: Callable[[str], Value]) -> dict[str, Value]:
    """Options of the form NAME=VALUE."""
    found = {}
    for entry in entries or ():
        try:
            name, value = map(str.strip, entry.split("="))
            if name in found:
                raise GrapeError(f"{name!r} is given twice.")
            found[name] = read(value)
        except ValueError:
            raise GrapeError(f"Can't read {entry!r}. Write it as in: {example}") from None
    return found
