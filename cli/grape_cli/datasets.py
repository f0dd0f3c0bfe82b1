"""`grape import` and `grape datasets`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from grape_cli import dataset_views, views
from grape_cli.console import JsonFlag, assigned, emit, given, only_here, quiet_stdout, remote

app = typer.Typer(help="List, label and delete imported recordings.")
top = typer.Typer()

_Dataset = Annotated[str, typer.Argument(help="An id or a name from `grape datasets`.")]


def _layout(description: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=description, metavar=metavar, rich_help_panel="What is what")


_Action = Annotated[
    list[str] | None, _layout("A column, or COLUMN[0:3]. Repeat to join several.", metavar="COLUMN")
]
_Proprio = Annotated[list[str] | None, _layout("As --action, for what the robot feels.", metavar="COLUMN")]
_Spec = Annotated[
    str | None, _layout("What the actions mean: a YAML file, or a policy that has the same.", metavar="SPEC")
]
_Fps = Annotated[float | None, _layout("Steps a second.")]


@top.command("import")
def import_dataset(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(metavar="PATH", help="A folder, a file, an archive, or a LeRobot id on the Hub.")
    ],
    rejected: Annotated[
        Path | None, typer.Option(help="An RLDS dataset whose nth episode is worse than the nth of PATH.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Default: the folder's.")] = None,
    revision: Annotated[str | None, typer.Option(help="A branch, tag or commit on the Hub.")] = None,
    action: _Action = None,
    proprio: _Proprio = None,
    action_spec: _Spec = None,
    fps: _Fps = None,
    as_json: JsonFlag = False,
) -> None:
    """Bring in recordings: LeRobot, RLDS, robomimic, LIBERO, or plain videos."""
    import grape_app
    from grape_cli.bars import Bars

    options = given(rejected=rejected, name=name, revision=revision)
    options |= given(action=action, proprio=proprio, action_spec=action_spec, fps=fps)
    with quiet_stdout():
        if served := remote(context):
            result = served.datasets.import_dataset(source, **options)
        else:
            result = grape_app.import_dataset(source, **options, progress=Bars())
    emit(result, as_json, dataset_views.imported)


@app.callback(invoke_without_command=True)
def _list(context: typer.Context, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand:
        return
    from grape_app.datasets.catalogue import list_datasets
    from grape_app.settings import open_store

    if served := remote(context):
        listing = served.all("datasets")
    else:
        listing = [each.model_dump(mode="json") for each in list_datasets(open_store())]
    emit(listing, as_json, dataset_views.listing)


@app.command()
def show(context: typer.Context, dataset: _Dataset, as_json: JsonFlag = False) -> None:
    """Show its columns, cameras and episodes."""
    from grape_app.datasets.catalogue import describe
    from grape_app.settings import open_store

    served = remote(context)
    emit(
        served.datasets.describe(dataset) if served else describe(open_store(), dataset),
        as_json,
        dataset_views.whole,
    )


@app.command("set")
def set_layout(
    context: typer.Context,
    dataset: _Dataset,
    action: _Action = None,
    proprio: _Proprio = None,
    action_spec: _Spec = None,
    fps: _Fps = None,
    keypoint: Annotated[
        list[str] | None, _layout("A recorded position, in metres. NAME= drops one.", metavar="NAME=COLUMN")
    ] = None,
    opening: Annotated[str | None, _layout("The gripper's, from 0 (closed) to 1.", metavar="COLUMN")] = None,
    camera: Annotated[
        list[str] | None, _layout("The one that a policy knows as NAME.", metavar="NAME=CAMERA")
    ] = None,
    upright: Annotated[
        bool | None, _layout("How its images are, for a LIBERO policy.", "--upright/--upside-down")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say which columns and cameras are what, and what the actions mean."""
    import grape_app

    changes = given(action=action, proprio=proprio, action_spec=action_spec, fps=fps, opening=opening)
    changes |= given(upright=upright)
    changes["keypoints"] = assigned(keypoint, "--keypoint gripper=observation.state[0:3]", str)
    changes["cameras"] = assigned(camera, "--camera front=observation.images.top", str)
    change = served.datasets.set if (served := remote(context)) else grape_app.set_dataset
    emit(change(dataset, **changes), as_json, dataset_views.summary)


@app.command()
def label(
    context: typer.Context,
    dataset: _Dataset,
    sheet: Annotated[
        Path, typer.Argument(help="A CSV: `episode` or `file`, and any of success, group, instruction, task.")
    ],
    as_json: JsonFlag = False,
) -> None:
    """Set outcomes, groups and instructions from a spreadsheet."""
    import grape_app

    apply = served.datasets.label if (served := remote(context)) else grape_app.label_dataset
    emit(apply(dataset, sheet), as_json, dataset_views.labelled)


@app.command()
def see(
    context: typer.Context,
    dataset: _Dataset,
    keypoints: Annotated[
        Path | None, typer.Option(help="Track these too, as `grape keypoints DATASET:0 --save` wrote them.")
    ] = None,
    objects: Annotated[int, typer.Option(help="How many things the task moves, in turn.")] = 1,
    onto: Annotated[str | None, typer.Option(help="The keypoint that they are to be put on.")] = None,
    stage: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Have the VLM find these stages. Repeatable.")
    ] = None,
    camera: Annotated[str | None, typer.Option(help="Default: the first that isn't on the arm.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find each episode's stages, and track its keypoints, in its video."""
    from grape_app.datasets import seeing
    from grape_app.datasets.catalogue import find_dataset
    from grape_app.settings import open_store, read_settings
    from grape_app.sightings import StagesRequest
    from grape_cli.bars import Bars
    from grape_vla.documents import read_yaml, validate
    from grape_vla.vision.marks import Marks

    only_here(context)
    found = find_dataset(store := open_store(), dataset)
    stages = validate(StagesRequest, {"objects": objects, "stages": stage or ()}, "The request")
    marks = validate(Marks, read_yaml(keypoints), str(keypoints)) if keypoints else None
    with quiet_stdout():
        seen = seeing.see(read_settings(), store, found, stages, marks, onto, camera, Bars())
    emit(seen, as_json, dataset_views.seen)


@app.command()
def delete(context: typer.Context, dataset: _Dataset, as_json: JsonFlag = False) -> None:
    """Delete it for good, with its labels. Its files, and the runs that trained on it, stay."""
    from grape_app.datasets.catalogue import delete_dataset
    from grape_app.settings import open_store

    served = remote(context)
    freed = served.send("DELETE", "datasets", dataset) if served else delete_dataset(open_store(), dataset)
    emit(freed, as_json, views.freed)
