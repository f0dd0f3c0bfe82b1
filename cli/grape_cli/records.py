"""`grape runs` and `grape policies`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from grape_cli import views
from grape_cli.console import JsonFlag, emit, say, table

policies = typer.Typer(help="List policy versions, or copy one to a folder.")


def _success(metrics: dict[str, Any] | None) -> str | None:
    return views.percent(metrics["success_rate"]) if metrics else None


def _show_runs(reports: list[dict[str, Any]]) -> None:
    if not reports:
        say("No runs yet. Start one with: grape align")
        return
    rows = (
        (
            *(report[key] for key in ("run", "objective", "status")),
            f"{len(report['iterations'])}/{report['config']['iterations']}",
            _success(report["before"]),
            _success(report["after"]),
        )
        for report in reports
    )
    table(["Run", "Objective", "Status", "Iterations", "Before", "After"], rows)


def _show_run(report: dict[str, Any]) -> None:
    for entry in report["iterations"]:
        say(views.iteration_line(entry))
    views.alignment(report)


def runs(
    run: Annotated[str | None, typer.Argument(help="Show this one in full.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List runs, or show one."""
    from grape_app.api import open_store
    from grape_app.reports import report
    from grape_app.runs import find_run

    store = open_store()
    if run is None:
        emit([report(store, row) for row in store.runs()], as_json, _show_runs)
    else:
        emit(report(store, find_run(store, run)), as_json, _show_run)


@policies.callback(invoke_without_command=True)
def _list(context: typer.Context, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand:
        return
    from grape_app.api import open_store
    from grape_app.policies import list_policies

    def show(entries: list[dict[str, Any]]) -> None:
        rows = (
            (*(entry[key] for key in ("id", "origin", "run", "iteration")), _success(entry["evaluation"]))
            for entry in entries
        )
        table(["Policy", "Origin", "Run", "Iteration", "Last success rate"], rows)

    emit(list_policies(open_store()), as_json, show)


@policies.command()
def download(policy: str, folder: Path, as_json: JsonFlag = False) -> None:
    """Write a policy's checkpoint to a new folder, which --policy accepts."""
    from grape_app.api import open_store
    from grape_app.policies import download_policy

    policy_id = download_policy(open_store(), policy, folder)
    emit(
        {"policy": policy_id, "folder": str(folder)}, as_json, lambda _: say(f"Wrote {policy_id} to {folder}")
    )
