"""`grape policies`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from grape_cli import views
from grape_cli.console import JsonFlag, emit, given, quiet_stdout, remote, say, table
from grape_vla.errors import GrapeError
from grape_vla.options import Convention, Precision

app = typer.Typer(help="List, add, copy out, deploy and roll back policy versions.")

_Alias = Annotated[str, typer.Option(help="The name that robots ask for.")]


def _large(description: str) -> Any:
    return typer.Option(help=description, rich_help_panel="For OpenVLA and merged exports")


def _show_alias(moved: dict[str, Any]) -> None:
    say(f"{moved['alias']} is now {moved['policy']}")


@app.callback(invoke_without_command=True)
def _list(context: typer.Context, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand:
        return
    from grape_app.policies import list_policies
    from grape_app.settings import open_store

    def show(entries: list[dict[str, Any]]) -> None:
        rows = (
            (
                entry["id"],
                entry["model"] or entry["origin"],
                *(entry[key] for key in ("run", "iteration")),
                views.success(entry["evaluation"]) or (entry["offline"] and "not evaluated on a robot"),
                ", ".join(entry["aliases"]) or None,
            )
            for entry in entries
        )
        table(["Policy", "Origin", "Run", "Iteration", "Last success rate", "Deployed as"], rows)

    served = remote(context)
    emit(served.all("policies") if served else list_policies(open_store()), as_json, show)


@app.command()
def add(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="A checkpoint's folder, or an OpenVLA's id on the Hub.")],
    unnorm_key: Annotated[str | None, _large("The dataset whose actions it gives.")] = None,
    convention: Annotated[Convention | None, _large("By default, what the key's name implies.")] = None,
    crop: Annotated[bool | None, _large("Keep the central 90% of each image. Default: for LIBERO.")] = None,
    suite: Annotated[str | None, _large("Its actions are this suite's.")] = None,
    camera: Annotated[str | None, _large("The one that it looks through, if there are several.")] = None,
    precision: Annotated[Precision | None, _large("Default: auto.")] = None,
    rank: Annotated[int | None, _large("Of the adapters that are trained on it. Default: 32.")] = None,
    revision: Annotated[str | None, _large("A branch, tag or commit on the Hub.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Register a checkpoint as a version."""
    from grape_app.policies import resolve_policy
    from grape_app.settings import open_store
    from grape_app.suites import resolve_suite
    from grape_vla.documents import validate
    from grape_vla.policies import MANIFEST
    from grape_vla.policies.vla.describing import Choices, describe

    served, folder = remote(context), Path(model).expanduser()
    choices = given(unnorm_key=unnorm_key, convention=convention, crop=crop, camera=camera)
    choices |= given(precision=precision, rank=rank, revision=revision)
    with TemporaryDirectory() as name, quiet_stdout():
        if not (
            folder / MANIFEST
        ).exists():  # Only this small file is stored: the weights stay where they are.
            spec = None
            if suite:
                spec = served.action_spec(suite) if served else resolve_suite(suite).action_spec
            describe(model, validate(Choices, choices, "An option"), spec).save(folder := Path(name))
        elif choices or suite:
            raise GrapeError(f"{folder} has a {MANIFEST}, which settles all that these options would.")
        policy_id = served.upload(folder)["id"] if served else resolve_policy(open_store(), folder).id
    emit({"policy": policy_id}, as_json, lambda _: say(policy_id))


@app.command()
def download(context: typer.Context, policy: str, folder: Path, as_json: JsonFlag = False) -> None:
    """Write a policy's checkpoint to a new folder, which --policy accepts."""
    from grape_app.policies import download_policy
    from grape_app.settings import open_store

    served = remote(context)
    policy_id = served.download(policy, folder) if served else download_policy(open_store(), policy, folder)
    emit(
        {"policy": policy_id, "folder": str(folder)}, as_json, lambda _: say(f"Wrote {policy_id} to {folder}")
    )


@app.command()
def deploy(
    context: typer.Context, policy: str, alias: _Alias = "production", as_json: JsonFlag = False
) -> None:
    """Serve robots from this version."""
    from grape_app import deployments
    from grape_app.policies import resolve_policy
    from grape_app.settings import open_store

    if served := remote(context):
        moved = served.send("PUT", "aliases", alias, json={"policy": served.policy(policy)})
    else:
        store = open_store()
        deployments.deploy(store, alias, row := resolve_policy(store, policy))
        moved = {"alias": alias, "policy": row.id}
    emit(moved, as_json, _show_alias)


@app.command()
def rollback(context: typer.Context, alias: _Alias = "production", as_json: JsonFlag = False) -> None:
    """Undo the latest deploy."""
    from grape_app.deployments import roll_back
    from grape_app.settings import open_store

    if served := remote(context):
        moved = served.send("POST", "aliases", alias, "rollback")
    else:
        moved = {"alias": alias, "policy": roll_back(open_store(), alias)}
    emit(moved, as_json, _show_alias)
