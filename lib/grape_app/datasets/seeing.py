"""Finds a dataset's stages and keypoints in its video, and keeps them for objectives to use."""

import numpy as np

from grape_app.datasets.catalogue import changing, episodes_query, layout_of
from grape_app.datasets.episodes import get_clip, get_recorded, main_camera
from grape_app.progress import Progress
from grape_app.settings import Settings
from grape_app.sight import Sight
from grape_app.sightings import KeypointsRequest, StagesRequest
from grape_store.store import Store, found
from grape_store.tables import DatasetRow, Json, RecordingRow
from grape_store.trajectories import pack
from grape_vla.datasets.layout import short
from grape_vla.errors import GrapeError, Unavailable, unknown
from grape_vla.trajectory import Start
from grape_vla.vision.footage import recorded_footage
from grape_vla.vision.marks import Marks


def _camera(dataset: DatasetRow, wanted: str | None) -> str:
    named = {short(name): name for name in dataset.cameras} | {name: name for name in dataset.cameras}
    if wanted is not None and wanted not in named:
        raise GrapeError(unknown("camera", wanted, dataset.cameras))
    if not (camera := named[wanted] if wanted else main_camera(dataset.cameras)):
        raise GrapeError(f"{dataset.name} has no pictures.")
    return camera


def sight_of(
    settings: Settings, store: Store, dataset: DatasetRow, row: RecordingRow, camera: str | None = None
) -> Sight:
    if (camera := _camera(dataset, camera)) not in row.clips:
        raise GrapeError(f"Episode {row.episode} has no {camera}.")
    times = get_recorded(store.blobs, layout_of(dataset), row, Start(row.task, 0), 0).tracks.times
    footage = recorded_footage(get_clip(store.blobs, row, camera).frames(), times)
    return Sight(settings, footage, None, row.instruction)


def _seen(store: Store, sight: Sight, stages: StagesRequest, marks: Marks | None, onto: str | None) -> Json:
    pixels = {}
    if marks:
        keypoints = sight.keypoints(KeypointsRequest(like=marks))
        pixels = {name: np.array(rows) for name, rows in keypoints.pixels.items()}
        numbers = {each.name: each.number for each in keypoints.proposals if each.name}
        stages = stages.model_copy(update={"onto": numbers.get(onto or "")})
    ends = {each.name: each.end if each.finished else None for each in sight.stages(stages).stages}
    return {"stages": ends, "keypoints": list(pixels), "key": store.blobs.put(pack(pixels))}


def see(
    settings: Settings,
    store: Store,
    dataset: DatasetRow,
    stages: StagesRequest,
    marks: Marks | None,
    onto: str | None,
    camera: str | None,
    progress: Progress,
) -> Json:
    """Replaces what was seen before. An episode that can't be followed is left with nothing, and named."""
    camera, rows = _camera(dataset, camera), store.all(episodes_query(dataset.id))
    if onto is not None and onto not in (names := marks.offsets if marks else {}):
        raise GrapeError(f"{unknown('keypoint', onto, names)} Name it in the file of --keypoints.")
    seen, warnings = dict[int, Json | None](), []
    with progress.bar("Watching", len(rows)) as advance:
        for row in rows:
            try:
                sight = sight_of(settings, store, dataset, row, camera)
                seen[row.episode] = _seen(store, sight, stages, marks, onto)
            except Unavailable:
                raise
            except GrapeError as error:
                seen[row.episode] = None
                warnings.append(f"Episode {row.episode} ({row.file}): {error}")
            advance()
    if not any(seen.values()):
        raise GrapeError(f"No episode could be followed. {warnings[0]}")
    with changing(store), store.transaction() as session:
        for episode, content in seen.items():
            found(session, RecordingRow, (dataset.id, episode)).seen = content
    listed = [
        {"episode_index": episode, "stages": each["stages"], "keypoints": each["keypoints"]}
        for episode, each in seen.items()
        if each
    ]
    by = "vlm" if stages.stages else "motion"
    return {"dataset": dataset.id, "camera": camera, "by": by, "episodes": listed, "warnings": warnings}
