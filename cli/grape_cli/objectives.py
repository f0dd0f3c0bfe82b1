"""`grape objectives`."""

from typing import Annotated, Any

import typer

from grape_cli.console import JsonFlag, SuiteOption, TaskOption, emit, remote, say, table
from grape_vla.errors import GrapeError

app = typer.Typer(no_args_is_help=True, help="List, read and check objectives.")

_Name = typer.Argument(help="A name from `grape objectives list`, or a YAML file.")


def _described(context: typer.Context, name: str, suite: str, tasks: list[str] | None) -> dict[str, Any]:
    from grape_app.objectives import resolve_objective
    from grape_app.settings import open_store
    from grape_app.suites import resolve_suite
    from grape_vla.objectives import Objective, make_plans

    served = remote(context)
    if served and served.objective(name) == name:
        stored = served.get("objectives", name)
        objective = Objective.model_validate({key: stored[key] for key in Objective.model_fields})
        plans = served.get("objectives", name, "plans", suite=suite, task=tasks or [])["plans"]
    else:
        objective, loaded = resolve_objective(open_store(), name), resolve_suite(suite)
        made = make_plans(objective, loaded.keypoints, (task.name for task in loaded.select(tasks or ())))
        plans = {task: plan.describe() for task, plan in made.items()}
    return objective.model_dump(mode="json", exclude_none=True) | {
        "version": objective.version,
        "plans": plans,
    }


@app.command("list")
def list_objectives(context: typer.Context, as_json: JsonFlag = False) -> None:
    """The built-in objectives, yours in $GRAPE_HOME/objectives, and those saved through the API."""
    from grape_app import objectives
    from grape_app.settings import open_store

    def show(entries: list[dict[str, Any]]) -> None:
        table(
            ["Name", "Prompt"], ((entry["name"], entry.get("error") or entry["prompt"]) for entry in entries)
        )

    served = remote(context)
    emit(served.all("objectives") if served else objectives.list_objectives(open_store()), as_json, show)


@app.command()
def show(
    context: typer.Context,
    name: Annotated[str, _Name],
    tasks: TaskOption = None,
    suite: SuiteOption = "tabletop",
    as_json: JsonFlag = False,
) -> None:
    """An objective in full, as YAML that you can save and edit. The JSON adds each task's plan."""
    import yaml

    def as_yaml(described: dict[str, Any]) -> None:
        editable = {key: value for key, value in described.items() if key not in ("name", "version", "plans")}
        print(yaml.safe_dump(editable, sort_keys=False, allow_unicode=True, width=200), end="")

    emit(_described(context, name, suite, tasks), as_json, as_yaml)


@app.command()
def check(
    context: typer.Context,
    name: Annotated[str | None, _Name] = None,
    cost: Annotated[str | None, typer.Option(metavar="EXPRESSION", help="Check one cost instead.")] = None,
    tasks: TaskOption = None,
    suite: SuiteOption = "tabletop",
    as_json: JsonFlag = False,
) -> None:
    """Exit 0 if an objective, or a single cost, is valid for the tasks."""
    from grape_app.suites import resolve_suite
    from grape_vla.costs import ExpressionError, Role, compile_expression

    if name is not None and cost is None:
        checked = list(_described(context, name, suite, tasks)["plans"])
    elif cost is not None and name is None:
        checked = []
        for task in resolve_suite(suite).select(tasks or ()):
            try:
                compile_expression(cost, task.keypoints, Role.COST)
            except ExpressionError as error:
                raise GrapeError(f"For the task {task.name!r}: {error}") from error
            checked.append(task.name)
    else:
        raise GrapeError("Give either an objective or --cost EXPRESSION.")
    emit({"valid": True, "tasks": checked}, as_json, lambda _: say(f"Valid for {', '.join(checked)}."))
