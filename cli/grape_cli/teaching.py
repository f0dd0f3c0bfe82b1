"""`grape sft`."""

from typing import Annotated, Any

import typer

from grape_cli import views
from grape_cli.console import JsonFlag, TaskOption, emit, given, only_here, quiet_stdout, say, table
from grape_vla.errors import GrapeError
from grape_vla.options import Precision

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


def _show_offline(result: dict[str, Any]) -> None:
    table(["Step", "SFT loss"], ((point["step"], f"{point['loss']:.2f}") for point in result["losses"]))
    unknown = f", of which {count:,} have no known outcome" if (count := result["unknown_outcomes"]) else ""
    say(f"{result['policy']} imitated {result['episodes']:,} episodes{unknown}.")
    views.offline(result)


def _refuse(astray: dict[str, Any], why: str) -> None:
    if astray:
        raise GrapeError(f"--{next(iter(astray)).replace('_', '-').replace('tasks', 'task')} {why}.")


@app.command()
def sft(
    context: typer.Context,
    dataset: Annotated[str | None, typer.Option(help="Imitate these recordings, but for failures.")] = None,
    policy: Annotated[
        str | None, typer.Option(help="With --dataset, the one to teach. Default: base.")
    ] = None,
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
    batch: Annotated[int | None, typer.Option(help="With --model or --dataset. Default: 16.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="Likewise. Default: 0.0005.")] = None,
    precision: Annotated[Precision | None, _large("Default: auto.")] = None,
    vision: Annotated[str | None, _builtin("Reuse this policy's vision, and skip pretraining.")] = None,
    frames: Annotated[int | None, _builtin("Frames for pretraining; each takes 27 KB of memory.")] = None,
    vision_steps: Annotated[int | None, _builtin("Batches of pretraining.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Teach a model to act by imitation. With no options, train the built-in policy as `base` was."""
    from grape_app.settings import open_store, read_settings
    from grape_cli.bars import Bars
    from grape_vla.documents import validate

    only_here(context)
    common, simulated = given(steps=steps, seed=seed), given(demonstrations=demonstrations, episodes=episodes)
    builtin = given(vision=vision, frames=frames, vision_steps=vision_steps)
    tuning, taught = (
        given(tasks=tasks, batch=batch, learning_rate=learning_rate),
        given(suite=suite, teacher=teacher),
    )
    shape = given(model=model, chunk=chunk, bins=bins, rank=rank, image_size=image_size, precision=precision)
    if dataset is not None:
        _refuse(simulated | builtin | taught, "is not for use with --dataset")
    else:
        _refuse(given(policy=policy), "needs --dataset")
    if model is not None:
        _refuse(builtin | given(policy=policy), "is not for use with --model")
    else:
        _refuse(shape | taught | (tuning if dataset is None else {}), "needs --model")
    settings = common | simulated | builtin | tuning | taught | shape | given(dataset=dataset, policy=policy)
    with quiet_stdout():
        if dataset is not None:
            from grape_app.datasets.sft import DatasetRecipe, imitate

            result = imitate(open_store(), validate(DatasetRecipe, settings, "The recipe"), Bars())
        elif model is None:
            from grape_app.sft import Recipe, sft

            result = sft(
                open_store(), validate(Recipe, settings, "The recipe"), read_settings().workers, Bars()
            )
        else:
            from grape_app.large_sft import LargeRecipe, teach

            result = teach(open_store(), validate(LargeRecipe, settings, "The recipe"), Bars())
    emit(result, as_json, _show_offline if dataset else _show_builtin if model is None else _show_large)
