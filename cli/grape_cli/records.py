"""`grape runs`, `grape cancel` and `grape delete`."""

from typing import Annotated, Any

import typer

from grape_cli import views
from grape_cli.console import JsonFlag, emit, remote, say, table
from grape_vla.errors import GrapeError

app = typer.Typer()


def _show_runs(reports: list[dict[str, Any]]) -> None:
    if not reports:
        say("No runs yet. Start one with: grape align")
        return
    rows = (
        (
            report["run"],
            views.trained_for(report),
            report["status"],
            f"{len(report['iterations'])}/{report['config']['iterations']}",
            views.success(report["before"]),
            views.success(report["after"]),
        )
        for report in reports
    )
    table(["Run", "Objective", "Status", "Iterations", "Before", "After"], rows)


def _show_run(report: dict[str, Any]) -> None:
    for entry in report["iterations"]:
        say(views.iteration_line(entry))
    views.alignment(report)


def _report(context: typer.Context, run: str) -> dict[str, Any]:
    from grape_app.reports import report
    from grape_app.runs import find_run
    from grape_app.settings import open_store

    if run.strip().lower().startswith("eval-"):
        raise GrapeError(f"{run} is an evaluation, which is at /api/evaluations/{run}.")
    if served := remote(context):
        return dict(served.get("runs", run))
    store = open_store()
    return report(store, find_run(store, run))


@app.command()
def runs(
    context: typer.Context,
    run: Annotated[str | None, typer.Argument(help="Show this one in full.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List runs, or show one."""
    from grape_app.reports import report
    from grape_app.settings import open_store

    if run is not None:
        emit(_report(context, run), as_json, _show_run)
    elif served := remote(context):
        emit(served.all("runs")[::-1], as_json, _show_runs)
    else:
        store = open_store()
        emit([report(store, row) for row in store.runs()], as_json, _show_runs)


@app.command()
def cancel(context: typer.Context, run: str, as_json: JsonFlag = False) -> None:
    """Stop a run that the platform's workers are doing. It can be resumed."""
    from grape_app import control
    from grape_app.runs import find_run
    from grape_app.settings import open_store

    if served := remote(context):
        status = served.send("POST", "runs", run, "cancel")["status"]
    else:
        store = open_store()
        control.cancel(store, find_run(store, run).id)
        status = find_run(store, run).status
    emit({"run": run, "status": status}, as_json, lambda _: say(f"{run}: {status}"))


@app.command()
def delete(context: typer.Context, run: str, as_json: JsonFlag = False) -> None:
    """Delete a run for good, with the policy versions and blobs that nothing else uses."""
    from grape_app.deletion import delete_run
    from grape_app.runs import find_run
    from grape_app.settings import open_store

    if served := remote(context):
        emit(served.send("DELETE", "runs", run), as_json, views.freed)
    else:
        store = open_store()
        emit(delete_run(store, find_run(store, run).id), as_json, views.freed)
