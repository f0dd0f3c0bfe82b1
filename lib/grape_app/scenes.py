"""Where keypoints are in the picture. That needs an environment with `render_rgbd`, which has its camera."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel
from sqlalchemy import select

from grape_store.blobs import Blobs
from grape_store.store import Store
from grape_store.tables import RunRow, TrajectoryRow, Use
from grape_store.trajectories import StoredTrajectory, get_trajectory
from grape_vla.documents import validate
from grape_vla.errors import NotFound
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.suites.suite import Suite, Task
from grape_vla.trajectory import IN_DOMAIN, Floats

_PICTURE = 768
_THUMBNAIL = 16  # Drawn only for its calibration.

Spot = tuple[float, float]
"""Rightwards and downwards, from 0 to 1 within the picture."""


class Keypoint(BaseModel):
    name: str
    at: Spot | None


class Scene(BaseModel, use_attribute_docstrings=True):
    instruction: str
    image: str
    """A `data:` URL."""
    keypoints: list[Keypoint]


class Overlay(BaseModel, use_attribute_docstrings=True):
    keypoints: dict[str, list[Spot]] | None
    """Rightwards and downwards from 0 to 1, at the start and after each step. Null with no calibration."""


def _spots(shot: tuple[Any, Any, Mapping[str, Any]], points: Floats) -> list[Spot]:
    from grape_vla.vision.footage import Calibration

    image, _, camera = shot
    pixels = validate(Calibration, camera, "The calibration from `render_rgbd`").project(points)
    return [(x, y) for x, y in ((pixels + 0.5) / image.shape[1::-1]).round(4).tolist()]


def _scene(task: Task, instruction: str, image: Any, spots: Mapping[str, Spot]) -> Scene:
    Image.fromarray(image).save(file := io.BytesIO(), "PNG")
    return Scene(
        instruction=instruction,
        image=f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}",
        keypoints=[Keypoint(name=name, at=spots.get(name)) for name in task.keypoints],
    )


def scene_of(_: Blobs, suite: Suite, task_name: str) -> Scene:
    """One start of the task."""
    task, (seed,) = suite.task(task_name), scene_seeds(Purpose.DEVELOPMENT, 0, 1)
    spots: dict[str, Spot] = {}
    with task.make_env(IN_DOMAIN) as env:
        observation, info = env.reset(seed=seed)
        image = np.array(next(iter(observation["images"].values())))
        if (render := getattr(env.unwrapped, "render_rgbd", None)) and "state" in info:
            shot = render(info["state"], _PICTURE)
            points = np.array([info["keypoints"][name][:3] for name in task.keypoints])
            image, spots = shot[0], dict(zip(task.keypoints, _spots(shot, points), strict=True))
    return _scene(task, info.get("instruction", task.instruction), image, spots)


def stored_scene(store: Store, suite: Suite, task_name: str) -> Scene:
    """From the latest attempt, since looking at a page must never move a robot."""
    task, runs = (
        suite.task(task_name),
        select(RunRow.id).where(RunRow.config["suite"].as_string() == suite.name),
    )
    attempts = select(TrajectoryRow).filter_by(task=task.name, use=Use.TRAINING)
    latest = attempts.where(TrajectoryRow.run_id.in_(runs)).order_by(TrajectoryRow.id.desc()).limit(1)
    for row in store.all(latest):
        if frames := get_trajectory(store.blobs, row.stored, with_frames=True).frames:
            return _scene(task, row.instruction, frames[min(frames)][0], {})
    raise NotFound(f"There will be a picture of {task.name!r} once a run has sampled it.")


def overlay_of(blobs: Blobs, suite: Suite, stored: StoredTrajectory) -> Overlay:
    trajectory = get_trajectory(blobs, stored)
    positions = trajectory.tracks.positions
    with suite.task(stored.start.task).make_env(stored.start.split) as env:
        render = getattr(env.unwrapped, "render_rgbd", None)
        if not render or trajectory.states is None:
            return Overlay(keypoints=None)
        env.reset(seed=stored.start.seed)
        shot = render(trajectory.states[0], _THUMBNAIL)
    return Overlay(keypoints={name: _spots(shot, rows) for name, rows in positions.items()})
