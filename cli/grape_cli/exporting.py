"""`grape export`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from grape_cli import views
from grape_cli.console import JsonFlag, emit, given, only_here, quiet_stdout, remote, say
from grape_vla.errors import GrapeError
from grape_vla.options import Precision

app = typer.Typer()

_Format = Literal["lerobot", "rlds", "csv", "parquet"]
_BY_SUFFIX: dict[str, _Format] = {".csv": "csv", ".parquet": "parquet"}


def _data(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, rich_help_panel="Episodes, pairs and scores")


def _model(description: str, *names: str) -> Any:
    return typer.Option(*names, help=description, rich_help_panel="A large policy")


def _show_policy(result: dict[str, Any]) -> None:
    from grape_vla.policies.vla.manifest import MOST_LOST

    check, form = result["check"], f"merged, in {result['precision']}" if result["merged"] else "an adapter"
    say(f"Wrote {result['policy']} to {result['folder']}: {form}.")
    say(
        f"Loaded again, it gives {views.percent(check['same_tokens'])} of the same tokens on "
        f"{check['frames']} frames of {result['checked_on']}. Its log-probabilities are {check['gap']:.2g} "
        f"nats a token from the version's, and the base's are {check['update']:.2g}."
    )
    if result["merged"]:
        lost = views.percent(result["lost_in_bfloat16"])
        if result["precision"] != "bfloat16":
            say(f"Load it in {result['precision']}: bfloat16 would make an error of {lost} of the update.")
        elif result["lost_in_bfloat16"] > MOST_LOST:
            say(f"Rounding made an error of {lost} of the update. Evaluate it, or leave --precision out.")


def _show_data(result: dict[str, Any]) -> None:
    for note in result["notes"]:
        say(note)
    count = f"{result['pairs']:,} pairs" if "pairs" in result else f"{result['episodes']:,} episodes"
    what = f"the scores of {count}" if result["format"] in _BY_SUFFIX.values() else count
    say(f"Wrote {what} to {result['path']}")


@app.command()
def export(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(help="A dataset or a run; or a policy, an alias or an adapter's folder.")
    ],
    path: Annotated[Path, typer.Argument(help="A new or empty folder or, for scores, a new file.")],
    form: Annotated[
        _Format | None,
        _data(
            "Episodes as lerobot, pairs as rlds, or scores. Without it, a run means its policy.", "--format"
        ),
    ] = None,
    objective: Annotated[str | None, _data("Scores them. Default: the run's own, or completion.")] = None,
    iteration: Annotated[int | None, _data("Only this one's attempts.")] = None,
    policy: Annotated[str | None, _data("Gives a dataset's episodes their R_self.")] = None,
    merge: Annotated[bool, _model("Write a whole checkpoint, not the adapter.", "--merge")] = False,
    precision: Annotated[
        Precision, _model("Of a merged one. `auto` is bfloat16 only if that keeps the update.")
    ] = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Write out episodes, pairs or scores; or a large policy, checked to act as it did."""
    import grape_app
    from grape_app.datasets.catalogue import named
    from grape_app.settings import open_store
    from grape_cli.bars import Bars

    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".tsv"):
        raise GrapeError(f"Scores are written as .csv or .parquet, and not as {path.suffix}.")
    served, form = remote(context), form or _BY_SUFFIX.get(path.suffix.lower())
    if not form and (served.datasets.has(source) if served else named(open_store(), source)):
        form = "lerobot"
    if not form or policy is not None:
        only_here(context)
    options = given(objective=objective, iteration=iteration, policy=policy)
    if options and not form:
        raise GrapeError(f"--{next(iter(options))} needs --format.")
    if form and (merge or precision != "auto"):
        raise GrapeError("--merge and --precision are for a policy, and not for episodes, pairs or scores.")
    with quiet_stdout():
        if form and served:
            result = served.datasets.export(source, path, form, **options)
        elif form:
            result = grape_app.export_data(source, path, form, **options, progress=Bars())
        else:
            result = grape_app.export(source, path, merge=merge, precision=precision)
    emit(result, as_json, _show_data if form else _show_policy)
