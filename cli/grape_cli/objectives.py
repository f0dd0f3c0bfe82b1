"""`grape objectives`."""

from typing import Annotated, Any

import typer

from grape_cli.console import JsonFlag, SuiteOption, TaskOption, emit, say, table
from grape_vla.errors import GrapeError

app = typer.Typer(no_args_is_help=True, help="List, read and check objectives.")

_Name = typer.Argument(help="A name from `grape objectives list`, or a YAML file.")


def _described(name: str, suite: str, tasks: list[str] | None) -> dict[str, Any]:
    from grape_app.settings import read_settings
    from grape_vla.objectives import load_objective, make_plans
    from grape_vla.suites import load_suite

    objective, loaded = load_objective(name, read_settings().objectives), load_suite(suite)
    plans = make_plans(objective, loaded.keypoints, (task.name for task in loaded.select(tasks or ())))
    return objective.model_dump(mode="json", exclude_none=True) | {
        "version": objective.version,
        "plans": {task: plan.describe() for task, plan in plans.items()},
    }


@app.command("list")
def list_objectives(as_json: JsonFlag = False) -> None:
    """The built-in objectives, and yours in $GRAPE_HOME/objectives."""
    from grape_app.settings import read_settings
    from grape_vla.objectives import load_objective, objective_files

    def show(entries: list[dict[str, Any]]) -> None:
        table(
            ["Name", "Prompt"], ((entry["name"], entry.get("error") or entry["prompt"]) for entry in entries)
        )

    entries = []
    for name, path in objective_files(read_settings().objectives).items():
        entry: dict[str, Any] = {"name": name, "path": str(path)}
        try:
            objective = load_objective(path)
            entries.append(entry | {"prompt": objective.prompt, "version": objective.version})
        except GrapeError as error:  # One broken file must not hide the others.
            entries.append(entry | {"prompt": None, "version": None, "error": str(error)})
    emit(entries, as_json, show)


@app.command()
def show(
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

    emit(_described(name, suite, tasks), as_json, as_yaml)


@app.command()
def check(
    name: Annotated[str | None, _Name] = None,
    cost: Annotated[str | None, typer.Option(metavar="EXPRESSION", help="Check one cost instead.")] = None,
    tasks: TaskOption = None,
    suite: SuiteOption = "tabletop",
    as_json: JsonFlag = False,
) -> None:
    """Exit 0 if an objective, or a single cost, is valid for the tasks."""
    from grape_vla.costs import ExpressionError, Role, compile_expression
    from grape_vla.suites import load_suite

    if name is not None and cost is None:
        checked = list(_described(name, suite, tasks)["plans"])
    elif cost is not None and name is None:
        checked = []
        for task in load_suite(suite).select(tasks or ()):
            try:
                compile_expression(cost, task.keypoints, Role.COST)
            except ExpressionError as error:
                raise GrapeError(f"For the task {task.name!r}: {error}") from error
            checked.append(task.name)
    else:
        raise GrapeError("Give either an objective or --cost EXPRESSION.")
    emit({"valid": True, "tasks": checked}, as_json, lambda _: say(f"Valid for {', '.join(checked)}."))
