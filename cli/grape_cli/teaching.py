"""`grape sft` and `grape export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from grape_cli import views
from grape_cli.console import JsonFlag, TaskOption, emit, given, only_here, quiet_stdout, say, table
from grape_vla.documents import validate
from grape_vla.errors import GrapeError
from grape_vla.policies.vla.manifest import MOST_LOST, Precision

app = typer.Typer()


def _large(description: str) -> Any:
    return typer.Option(help=description, rich_help_panel="With --model")


def _builtin(description: str) -> Any:
    return typer.Option(help=description, rich_help_panel="Without --model")


def _show_builtin(result: dict[str, Any]) -> None:
    points = result["checkpoints"]
    rows = ((p["step"], f"{p['loss']:.2f}", views.percent(p["metrics"]["success_rate"])) for p in points)
    table(["Step", "SFT loss", "Success"], rows)
    say(f"Kept step {result['step']} as {result['policy']}")


def _show_large(result: dict[str, Any]) -> None:
    table(["Step", "SFT loss"], ((point["step"], f"{point['loss']:.2f}") for point in result["losses"]))
    success = views.percent(result["metrics"]["success_rate"])
    say(f"{result['policy']} learned from {result['frames']} frames, and succeeds {success} of the time.")


@app.command()
def sft(
    context: typer.Context,
    model: Annotated[
        str | None, typer.Option(help="An image-text model or OpenVLA, on the Hub or in a folder.")
    ] = None,
    demonstrations: Annotated[int | None, typer.Option(help="For each task.")] = None,
    steps: Annotated[int | None, typer.Option(help="Batches of imitation.")] = None,
    episodes: Annotated[int | None, typer.Option(help="Development episodes for each checkpoint.")] = None,
    seed: Annotated[int | None, typer.Option(help="Picks the data and the initial weights.")] = None,
    suite: Annotated[str | None, _large("Default: tabletop.")] = None,
    tasks: TaskOption = None,
    teacher: Annotated[
        str | None, _large("Imitate this policy's successes, not tabletop's operator.")
    ] = None,
    chunk: Annotated[int | None, _large("Actions for each decision. Default: 1.")] = None,
    bins: Annotated[int | None, _large("Action tokens. Default: 256.")] = None,
    image_size: Annotated[int | None, _large("In pixels. Default: the model's own.")] = None,
    rank: Annotated[int | None, _large("Of the LoRA adapter. Default: 32.")] = None,
    batch: Annotated[int | None, _large("Default: 16.")] = None,
    learning_rate: Annotated[float | None, _large("Default: 0.0005.")] = None,
    precision: Annotated[Precision | None, _large("Default: auto.")] = None,
    vision: Annotated[str | None, _builtin("Reuse this policy's vision, and skip pretraining.")] = None,
    frames: Annotated[int | None, _builtin("Frames for pretraining; each takes 27 KB of memory.")] = None,
    vision_steps: Annotated[int | None, _builtin("Batches of pretraining.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Teach a model to act by imitation. Without --model, train the built-in policy as `base` was."""
    from grape_app.settings import open_store, read_settings
    from grape_cli.bars import Bars

    only_here(context)
    both = given(demonstrations=demonstrations, steps=steps, episodes=episodes, seed=seed)
    builtin = given(vision=vision, frames=frames, vision_steps=vision_steps)
    large = given(model=model, suite=suite, tasks=tasks, teacher=teacher, chunk=chunk, bins=bins, rank=rank)
    large |= given(image_size=image_size, batch=batch, learning_rate=learning_rate, precision=precision)
    if astray := large if model is None else builtin:
        option = next(iter(astray)).replace("_", "-").replace("tasks", "task")
        raise GrapeError(f"--{option} {'needs' if model is None else 'is not for use with'} --model.")
    with quiet_stdout():
        if model is None:
            from grape_app.sft import Recipe, sft

            recipe = validate(Recipe, both | builtin, "The recipe")
            result = sft(open_store(), recipe, read_settings().workers, Bars())
        else:
            from grape_app.large_sft import LargeRecipe, teach

            result = teach(open_store(), validate(LargeRecipe, both | large, "The recipe"), Bars())
    emit(result, as_json, _show_builtin if model is None else _show_large)


def _show_export(result: dict[str, Any]) -> None:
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


@app.command()
def export(
    context: typer.Context,
    policy: Annotated[
        str, typer.Argument(help="A policy's or a run's id, an alias, or an adapter's folder.")
    ],
    folder: Annotated[Path, typer.Argument(help="A new or empty one.")],
    merge: Annotated[
        bool, typer.Option("--merge", help="Write a whole checkpoint, not the adapter.")
    ] = False,
    precision: Annotated[
        Precision, typer.Option(help="Of a merged one. `auto` is bfloat16 only if that keeps the update.")
    ] = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Write a large policy out, and check that it still acts as it did."""
    import grape_app

    only_here(context)
    with quiet_stdout():
        result = grape_app.export(policy, folder, merge=merge, precision=precision)
    emit(result, as_json, _show_export)
