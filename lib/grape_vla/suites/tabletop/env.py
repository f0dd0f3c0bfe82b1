"""The tabletop tasks as a Gymnasium environment."""

import math
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import gymnasium
import mujoco
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from grape_vla.suites.tabletop.camera import photograph, photograph_with_depth
from grape_vla.suites.tabletop.layout import RULES, Layout, draw_layout
from grape_vla.suites.tabletop.scene import TIMESTEP, build_model
from grape_vla.suites.tabletop.spec import ACTION_SPEC, CAMERA, IMAGE_SIZE, MAX_STEPS, STRIDE, keypoints_of

GOAL_RADIUS = 0.02  # Metres between the centres: a puck is then wholly on the mat.
MAX_SLIDE_LIFT = 0.03  # Any higher ends `slide` as a failure.

_HOME = (0.0, 0.62, 0.22)
_NEAREST, _FURTHEST = np.array([[-0.3, 0.43, 0.05], [0.3, 0.88, 0.3]])  # The wrist's; fingertips are lower.
_ARM_JOINTS = 9
_FINGERTIP_TO_GRASP = np.array([0.0, 0.0, 0.012])

Observation = dict[str, Any]

_model_of = lru_cache(maxsize=4)(build_model)
"""A group's episodes share their model, which nothing writes to."""


@cache
def _home_pose() -> NDArray[np.float64]:
    """The arm's joints at rest above an empty spot, with the gripper open."""
    model = build_model(draw_layout("pick-place", "in-domain", np.random.default_rng(0)))
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    data = mujoco.MjData(model)
    data.qpos[:7] = (1.78, -0.82, -0.63, 1.54, 0.49, 1.03, -1.93)  # Near it, with the elbow up.
    data.mocap_pos[0] = _HOME
    data.ctrl[:] = (-1, 1)
    mujoco.mj_step(model, data, 400)
    return np.array(data.qpos[:_ARM_JOINTS])


class TabletopEnv(gymnasium.Env[Observation, NDArray[np.float32]]):
    """An action is the hand's motion along x, y and z and the grip, each from -1 to 1.

    Proprioception is the point between the fingertips, in metres, and the gripper's opening. The reward is 1
    on the step that succeeds, which ends the episode.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(ACTION_SPEC.rate)}  # noqa: RUF012
    substeps, stride, max_steps = round(ACTION_SPEC.dt / TIMESTEP), STRIDE, MAX_STEPS

    def __init__(self, task: str, split: str = "in-domain", render_mode: str | None = None) -> None:
        self.task, self.split, self.render_mode = task, split, render_mode
        self.names = keypoints_of(task)
        self.action_space = spaces.Box(-1, 1, (4,), np.float32)
        self.observation_space = spaces.Dict(
            images=spaces.Dict({CAMERA: spaces.Box(0, 255, (IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8)}),
            proprio=spaces.Box(-2, 2, (4,), np.float32),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.arrange(draw_layout(self.task, self.split, self.np_random))
        observation, info = self._observe(self.data.contact.geom.tolist())
        return observation, info | {"instruction": self.layout.instruction}

    def arrange(self, layout: Layout) -> None:
        """Starts from new data, so that nothing of the last episode can leak in."""
        self.layout = layout
        self.model = model = _model_of(layout)
        self.data = data = mujoco.MjData(model)
        data.qpos[:_ARM_JOINTS] = _home_pose()
        data.mocap_pos[0] = _HOME
        data.ctrl[:] = (-1, 1)
        mujoco.mj_forward(model, data)
        self._bodies = np.array([model.body("hand" if name == "gripper" else name).id for name in self.names])
        # Views of the data, which follow it.
        self._tips = [data.site(f"{side}EndEffector").xpos for side in ("left", "right")]
        self._object, self._target = data.body("object").xpos, data.mocap_pos[0]
        owners = dict(zip(model.body_rootid[self._bodies].tolist(), self.names, strict=True))
        self._owner = [owners.get(root) for root in model.body_rootid[model.geom_bodyid].tolist()]
        """Each geom's keypoint. The table has none."""
        # Gripper poses are given relative to this one, so that its tilt starts at zero like an object's.
        self._level = data.xquat[self._bodies[0]] * (1, -1, -1, -1)
        self._steps = 0

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        model, data = self.model, self.data
        command = np.minimum(np.maximum(action, -1), 1)  # `clip` takes several times as long.
        np.minimum(
            np.maximum(self._target + self.stride * command[:3], _NEAREST), _FURTHEST, out=self._target
        )
        data.ctrl[:] = command[3], -command[3]
        touching, contacts = [], data.contact
        for _ in range(self.substeps):  # One at a time, or a glancing contact would go unseen.
            mujoco.mj_step(model, data)
            touching += contacts.geom.tolist()
        mujoco.mj_kinematics(model, data)
        self._steps += 1
        observation, info = self._observe(touching)
        ended = info["success"] or (RULES[self.task].slide and self._lift() > MAX_SLIDE_LIFT)
        return observation, float(info["success"]), ended, not ended and self._steps >= self.max_steps, info

    def render(self) -> Any:
        return photograph(self.model, self.data, 384)

    def render_state(self, state: NDArray[np.float32], size: int) -> NDArray[np.uint8]:
        """Draws a stored `state` of the current start at any size. Reset before stepping again."""
        self.data.qpos[:] = state
        mujoco.mj_kinematics(self.model, self.data)
        return photograph(self.model, self.data, size)

    def render_rgbd(self, state: NDArray[np.float32], size: int) -> tuple[Any, Any, dict[str, Any]]:
        """As `render_state`, with depth and the camera's calibration."""
        self.data.qpos[:] = state
        mujoco.mj_kinematics(self.model, self.data)
        return photograph_with_depth(self.model, self.data, size)

    def _frame(self) -> NDArray[np.uint8]:
        return photograph(self.model, self.data, IMAGE_SIZE)

    def _lift(self) -> float:
        return float(self._object[2] - self.layout.target.item.half_height)

    def _grasp_point(self) -> NDArray[np.float64]:
        left, right = self._tips
        return np.asarray((left + right) / 2 + _FINGERTIP_TO_GRASP)

    def _observe(self, touching: list[list[int]]) -> tuple[Observation, dict[str, Any]]:
        data, names, owner = self.data, self.names, self._owner
        poses = np.concatenate([data.xpos, data.xquat], axis=1).take(self._bodies, 0)
        poses[0, :3] = hand = self._grasp_point()
        mujoco.mju_mulQuat(poses[0, 3:], data.xquat[self._bodies[0]], self._level)
        keypoints = dict(zip(names, poses, strict=True))
        met = {(owner[a], owner[b]) for a, b in touching}
        contacts = [(a, b) for a, b in combinations(names, 2) if (a, b) in met or (b, a) in met]
        left, right = data.qpos[7:9].tolist()
        opening = min(max(1 - (left - right) / 0.07, 0.0), 1.0)

        on_mat = self._lift() < 0.005 and math.dist(self._object[:2].tolist(), self.layout.goal) < GOAL_RADIUS
        released = ("gripper", "object") not in contacts
        observation = {
            "images": {CAMERA: self._frame()},
            "proprio": np.array([*hand.tolist(), opening], np.float32),
        }
        info = {
            "keypoints": keypoints,
            "contacts": contacts,
            "opening": opening,
            "success": bool(on_mat and released),
            "state": data.qpos.astype(np.float32),
        }
        return observation, info
