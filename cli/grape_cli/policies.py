"""`grape policies`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from grape_cli import views
from grape_cli.console import JsonFlag, emit, remote, say, table

app = typer.Typer(help="List, add, copy out, deploy and roll back policy versions.")

_Alias = Annotated[str, typer.Option(help="The name that robots ask for.")]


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
                *(entry[key] for key in ("id", "origin", "run", "iteration")),
                views.success(entry["evaluation"]),
                ", ".join(entry["aliases"]) or None,
            )
            for entry in entries
        )
        table(["Policy", "Origin", "Run", "Iteration", "Last success rate", "Deployed as"], rows)

    served = remote(context)
    emit(served.all("policies") if served else list_policies(open_store()), as_json, show)


@app.command()
def add(context: typer.Context, folder: Path, as_json: JsonFlag = False) -> None:
    """Register a checkpoint's folder as a version."""
    from grape_app.policies import resolve_policy
    from grape_app.settings import open_store

    served = remote(context)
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
