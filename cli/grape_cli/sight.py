"""`grape keypoints` and `grape stages`, which read frames."""

import base64
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grape_cli.console import JsonFlag, assigned, emit, err, only_here, quiet_stdout, remote, say, table
from grape_vla.errors import GrapeError

if TYPE_CHECKING:
    from grape_vla.documents import Document

app = typer.Typer()

Json = dict[str, Any]

_Source = Annotated[
    str, typer.Argument(help="A video file, an attempt's id from `grape score`, or DATASET:EPISODE.")
]


def _look(
    context: typer.Context, source: str, kind: str, request: "Document", *recorded: Path | None
) -> Json:
    """A video is always read on this machine."""
    from grape_app.datasets.catalogue import find_dataset, find_episode
    from grape_app.datasets.seeing import sight_of
    from grape_app.settings import open_store, read_settings
    from grape_app.sight import Sight
    from grape_app.suites import resolve_suite
    from grape_app.web.scorer import PATIENCE
    from grape_store.tables import RunRow, TrajectoryRow
    from grape_vla.vision.footage import read_video

    dataset, _, episode = source.rpartition(":")
    if dataset and re.fullmatch("[0-9]{1,9}", episode) and not any(recorded) and not Path(source).exists():
        only_here(context)
        found = find_dataset(store := open_store(), dataset)
        sight = sight_of(read_settings(), store, found, find_episode(store, found, int(episode)))
    elif not (source.isascii() and source.isdecimal() and len(source) < 10):
        sight = Sight(read_settings(), read_video(Path(source).expanduser(), *recorded))
    elif any(recorded):
        raise GrapeError(
            "--depth and --calibration go with a video file. An attempt's come from its simulator."
        )
    elif served := remote(context):
        body = request.model_dump(mode="json")
        return dict(served.send("POST", "trajectories", source, kind, json=body, timeout=PATIENCE))
    else:
        row = (store := open_store()).get(TrajectoryRow, int(source))
        run = store.get(RunRow, row.run_id)
        suite = None if run.dataset else resolve_suite(run.config["suite"])
        sight = Sight.of_trajectory(read_settings(), store.blobs, suite, row.stored)
    return dict(getattr(sight, kind)(request).model_dump(mode="json"))


@app.command()
def keypoints(
    context: typer.Context,
    source: _Source,
    name: Annotated[
        list[str] | None, typer.Option(metavar="NAME=NUMBER", help="Name one. Repeatable.")
    ] = None,
    ask: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Have the VLM find one.")] = None,
    like: Annotated[Path | None, typer.Option(help="Carry the names over from a file of --save.")] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=X,Y,Z", help="Where one is in the first frame, in metres."),
    ] = None,
    cost: Annotated[
        list[str] | None, typer.Option(metavar="EXPRESSION", help="Measure it on the tracks.")
    ] = None,
    depth: Annotated[Path | None, typer.Option(help="A .npy of metres: frames × height × width.")] = None,
    calibration: Annotated[
        Path | None, typer.Option(help="YAML: fx, fy, cx, cy and camera_to_world.")
    ] = None,
    picture: Annotated[Path | None, typer.Option(help="Write the numbered first frame to this PNG.")] = None,
    save: Annotated[Path | None, typer.Option(help="Write the names to this file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Propose keypoints in a first frame, name them, and track them from pixels."""
    from grape_app.sightings import KeypointsRequest
    from grape_vla.documents import read_yaml, validate

    def show(seen: Json) -> None:
        def place(name: str | None) -> str | None:
            return (
                ", ".join(f"{n:.3f}" for n in seen["keypoints"][name][0])
                if name in seen["keypoints"]
                else None
            )

        rows = (
            (p["number"], p["name"], f"{p['x']:.2f}, {p['y']:.2f}", place(p["name"]))
            for p in seen["proposals"]
        )
        table(["Number", "Name", "In the image", "In metres"], rows)
        for expression, value in seen["costs"].items():
            say(f"{expression} = {'no number' if value is None else f'{value:.4g}'}")
        if not (picture or seen["pixels"]):
            say("See them with --picture FILE.png, then name them with --name NAME=NUMBER.", err)

    asked = {
        "names": assigned(name, "--name object=3", int),
        "at": assigned(at, "--at gripper=0,0.62,0.19", lambda text: [*map(float, text.split(","))]),
        "ask": ask or (),
        "like": like and read_yaml(like),
        "costs": cost or (),
    }
    request = validate(KeypointsRequest, asked, "The request")
    for path in (picture, save):
        if path and not path.parent.is_dir():
            raise GrapeError(f"Can't write {path}: there is no folder {path.parent}.")
    if save and not (request.names or request.ask or request.like):
        raise GrapeError("There are no names to save. Give some with --name or --ask.")
    with quiet_stdout():
        seen = _look(context, source, "keypoints", request, depth, calibration)
    png, marks = base64.b64decode(seen.pop("picture")), seen.pop("marks")
    if picture:
        picture.write_bytes(png)
    if save:
        save.write_text(json.dumps(marks))
    emit(seen, as_json, show)


@app.command()
def stages(
    context: typer.Context,
    source: _Source,
    objects: Annotated[int, typer.Option(help="How many things the task moves, in turn.")] = 1,
    onto: Annotated[int | None, typer.Option(help="Their goal's number, from `grape keypoints`.")] = None,
    stage: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Have the VLM find these stages. Repeatable.")
    ] = None,
    instruction: Annotated[str | None, typer.Option(help="The task, for the VLM.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Split an attempt into stages by its frames alone."""
    from grape_app.sightings import StagesRequest
    from grape_vla.documents import validate

    def show(seen: Json) -> None:
        rows = ((s["name"], s["start"], s["end"], "yes" if s["finished"] else "no") for s in seen["stages"])
        table(["Stage", "First frame", "Last frame", "Finished"], rows)
        if seen["by"] == "motion" and not seen["stages"][0]["finished"]:
            say(
                "No keypoint but the robot's moved. `grape keypoints --picture` shows which were followed.",
                err,
            )

    asked = {"objects": objects, "onto": onto, "stages": stage or (), "instruction": instruction}
    with quiet_stdout():
        seen = _look(context, source, "stages", validate(StagesRequest, asked, "The request"))
    emit(seen, as_json, show)


def score_from_pixels(
    context: typer.Context, run: str, objective: str | None, saved: Path, tracks: bool, iteration: int | None
) -> list[Json]:
    from grape_app import ranking, runs
    from grape_app.datasets.api import find_source
    from grape_app.objectives import resolve_objective
    from grape_app.pixel_scoring import PixelScorer
    from grape_app.settings import open_store
    from grape_app.suites import resolve_suite
    from grape_cli.bars import Bars
    from grape_store.tables import RunRow
    from grape_vla.documents import read_yaml, validate
    from grape_vla.vision.marks import Marks

    only_here(context)
    marks, store = validate(Marks, read_yaml(saved), str(saved)), open_store()
    if not isinstance(row := find_source(store, run), RunRow) or row.dataset:
        raise GrapeError(
            "For recordings, track the keypoints once: grape datasets see DATASET --keypoints FILE"
        )
    wanted = resolve_objective(store, objective) if objective else runs.objective_of(store, row)
    rows = {
        each.id: each for each in ranking.sampled(store, row, iteration) if marks.task in (None, each.task)
    }
    scorer = PixelScorer(store.blobs, resolve_suite(row.config["suite"]), marks, Bars())
    with quiet_stdout():
        listing = ranking.rescore(store, scorer, row, wanted, list(rows.values()), tracks=False)
    if not listing:
        raise GrapeError(f"{saved} was named on {marks.task!r}, and {row.id} has no such attempts to score.")
    return [e | (ranking.listed_tracks(scorer.seen[rows[e["id"]].stored]) if tracks else {}) for e in listing]
