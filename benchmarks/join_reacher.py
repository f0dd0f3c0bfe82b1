"""Gymnasium's MuJoCo Reacher, joined to GRAPE. `joined_simulator.py` runs it in an environment of its own."""

from __future__ import annotations

from typing import Any

import gymnasium
import mujoco
import numpy as np

import grape_client as grape

ACTIONS = grape.ActionSpec(("shoulder", "elbow"), ("200 N m",) * 2, rate=20, delta=False)
NEAR, STILL = 0.02, 0.2  # Metres from the target, and metres a second.


class Reacher:
    """The fingertip must come to rest at the target, which shows only in the image."""

    def __init__(self, split: str) -> None:
        made: Any = gymnasium.make("Reacher-v5", frame_skip=5, disable_env_checker=True)
        self.env = made.unwrapped
        model = self.env.model
        model.geom("target").size[0] = 0.025  # Large enough that the arm can't hide it. It touches nothing.
        model.geom("target").rgba = 1, 0, 0, 1
        model.vis.quality.offsamples, model.vis.quality.numslices, model.vis.quality.numstacks = 0, 12, 6
        model.vis.quality.numquads = 1
        self.renderer, self.camera = mujoco.Renderer(model, 64, 64), mujoco.MjvCamera()
        self.camera.distance, self.camera.elevation, self.camera.azimuth = 0.6, -90, 90

    def reset(self, seed: int) -> tuple[Any, Any]:
        self.env.reset(seed=seed)
        self.tip = np.full(3, np.inf)
        return self._observe()

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, Any]:
        self.env.step(action)
        observation, info = self._observe()
        return observation, 0.0, info["success"], False, info

    def _observe(self) -> tuple[Any, Any]:
        data, before = self.env.data, self.tip
        self.tip, target = (data.body(name).xpos.copy() for name in ("fingertip", "target"))
        resting = np.linalg.norm(self.tip - before) * ACTIONS.rate < STILL
        info = {
            "success": resting and np.linalg.norm(self.tip - target) < NEAR,
            "keypoints": {"fingertip": self.tip, "target": target},
        }
        self.renderer.update_scene(data, self.camera)
        return {"images": {"top": self.renderer.render()}, "proprio": [*data.qpos[:2], *data.qvel[:2]]}, info

    def close(self) -> None:
        self.renderer.close()


SUITE = grape.Suite(
    "reacher", [grape.Task("reach", "touch the target", Reacher, ("fingertip", "target"), 20)], ACTIONS
)

if __name__ == "__main__":
    grape.join(SUITE, grape.Limits(-1, 1, max_delay=None))
