"""`grape objectives`."""

import shlex
from typing import Annotated, Any

import typer

from grape_cli import plans
from grape_cli.console import JsonFlag, SuiteOption, TaskOption, emit, err, quiet_stdout, remote, say, table
from grape_vla.errors import GrapeError

app = typer.Typer(no_args_is_help=True, help="Write, read, check and fit objectives.")

_Name = typer.Argument(help="A name from `grape objectives list`, or a YAML file.")


_Run = Annotated[str, typer.Argument(help="An id from `grape runs`, with pair labels.")]
_Compared = Annotated[str | None, typer.Option(help="A name or a YAML file. Default: the run's own.")]


def _from_platform(stored: dict[str, Any], planned: dict[str, Any]) -> dict[str, Any]:
    from grape_app.objectives import described
    from grape_vla.objectives import Objective

    return described(
        Objective.model_validate({key: stored[key] for key in Objective.model_fields}), planned["plans"]
    )


def _described(context: typer.Context, name: str, suite: str, tasks: list[str] | None) -> dict[str, Any]:
    from grape_app.objectives import describe, resolve_objective
    from grape_app.settings import open_store
    from grape_app.suites import resolve_suite

    served = remote(context)
    if served and served.objective(name) == name:
        planned = served.get("objectives", name, "plans", suite=suite, task=tasks or [])
        return _from_platform(served.get("objectives", name), planned)
    store = open_store()
    return describe(store, resolve_objective(store, name), resolve_suite(suite), tasks or ())


@app.command()
def new(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="To save it under. An earlier version of that name is kept.")],
    prompt: Annotated[str, typer.Option(help="What you want, in plain words.")],
    tasks: TaskOption = None,
    suite: SuiteOption = "tabletop",
    policy: Annotated[str, typer.Option(help="The one to be aligned. Its attempts set thresholds.")] = "base",
    as_json: JsonFlag = False,
) -> None:
    """Have a language model write an objective from a sentence, and check what it wrote."""
    import grape_app
    from grape_app.web.scorer import PATIENCE
    from grape_cli.bars import Bars

    with quiet_stdout():
        if served := remote(context):
            body = {"name": name, "prompt": prompt, "suite": suite, "tasks": tasks or []}
            say("The platform is writing and checking it", err)
            made = served.send(
                "POST", "objectives", "write", json=body | {"policy": served.policy(policy)}, timeout=PATIENCE
            )
            made = _from_platform(made, made)
        else:
            made = grape_app.new_objective(name, prompt, policy, suite, tasks=tasks or (), progress=Bars())
    emit(made, as_json, plans.show)
    chosen = (("--suite", suite, "tabletop"), ("--policy", policy, "base"))
    options = [word for option, value, usual in chosen if value != usual for word in (option, value)]
    say(f"Saved. To train on it: {shlex.join(['grape', 'align', '--objective', name, *options])}", err)


@app.command()
def explain(
    context: typer.Context,
    name: Annotated[str, _Name],
    tasks: TaskOption = None,
    suite: SuiteOption = "tabletop",
    as_json: JsonFlag = False,
) -> None:
    """An objective's plans in plain English."""
    emit(_described(context, name, suite, tasks), as_json, plans.show)


def _against_labels(
    context: typer.Context, run: str, objective: str | None, name: str | None
) -> dict[str, Any]:
    import grape_app

    if served := remote(context):
        body = {"objective": objective and served.objective(objective)} | (
            {} if name is None else {"name": name}
        )
        return dict(served.send("POST", "runs", run, "agreement" if name is None else "fit", json=body))
    return grape_app.agreement(run, objective) if name is None else grape_app.fit(run, name, objective)


@app.command()
def agreement(
    context: typer.Context, run: _Run, objective: _Compared = None, as_json: JsonFlag = False
) -> None:
    """How often an objective orders a run's labelled pairs as you did."""
    emit(_against_labels(context, run, objective, None), as_json, lambda found: say(plans.agreement(found)))


@app.command()
def fit(
    context: typer.Context,
    run: _Run,
    name: Annotated[str, typer.Option(help="To save the fitted objective under.")],
    objective: _Compared = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit an objective's weights and thresholds to a run's labelled pairs."""

    def show(fitted: dict[str, Any]) -> None:
        for key, title in (
            ("before", "Before"),
            ("after", "Fitted"),
            ("held_out", "On pairs held out of the fit"),
        ):
            say(f"{title}: {plans.agreement(fitted[key])}")
        say(f"Saved as {fitted['name']}, version {fitted['version']}.")

    emit(_against_labels(context, run, objective, name), as_json, show)


@app.command("list")
def list_objectives(context: typer.Context, as_json: JsonFlag = False) -> None:
    """The built-in objectives, yours in $GRAPE_HOME/objectives, and those that were saved."""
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
