"""When things happened in a tabletop attempt, by the simulator's own contacts and geometry."""

from typing import Any

import numpy as np

from grape_vla.suites.tabletop import make_env
from grape_vla.trajectory import Trajectory

EVENTS = ("grasped", "over the mat", "set down")
_PRESSING = 0.001  # Metres between a finger and the object, at most.
_RESTING = 0.005  # Metres above the table, at most.


def events(trajectory: Trajectory) -> dict[str, int | None]:
    """The first row at which both fingers press on the object; then, at which its centre is over the mat;
    then, at which it rests where success needs it. None for what never happened."""
    import mujoco  # Not before the suite has chosen its renderer.

    from grape_vla.suites.tabletop.env import GOAL_RADIUS
    from grape_vla.suites.tabletop.scene import MAT_RADIUS

    assert trajectory.states is not None
    env: Any = make_env(trajectory.start.task, trajectory.start.split)
    env.reset(seed=trajectory.start.seed)
    model, data = env.model, env.data
    thing = model.body("object").geomadr[0]
    fingers = [model.body(f"{side}pad").geomadr[0] for side in ("left", "right")]
    pressed = []
    for state in trajectory.states:
        data.qpos[:] = state
        mujoco.mj_kinematics(model, data)
        gaps = [mujoco.mj_geomDistance(model, data, finger, thing, 0.1, None) for finger in fingers]
        pressed.append(max(gaps) < _PRESSING)
    place, mat = trajectory.tracks.positions["object"], trajectory.tracks.positions["goal"]
    off = np.linalg.norm((place - mat)[:, :2], axis=1)
    down = (off < GOAL_RADIUS) & (place[:, 2] < env.layout.target.item.half_height + _RESTING)
    found: dict[str, int | None] = dict.fromkeys(EVENTS)
    start = 0
    for name, holds in zip(EVENTS, (pressed, off < MAT_RADIUS, down), strict=True):
        if not (rows := np.flatnonzero(holds[start:])).size:
            break
        found[name] = start = start + int(rows[0])
    return found
