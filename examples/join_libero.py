"""Joins one of LIBERO's suites to GRAPE, from LIBERO's own environment: python join_libero.py libero_spatial

Runs use scenes that LIBERO draws from each seed. The split `official` has its 50 fixed starts for each task.
"""

from __future__ import annotations

import argparse
import logging
from functools import partial
from typing import Any

import numpy as np
from libero.libero import benchmark
from libero.libero.envs import OffScreenRenderEnv

import grape_client as grape

ACTIONS = grape.ActionSpec(
    names=("x", "y", "z", "roll", "pitch", "yaw", "gripper"),
    units=("0.05 m",) * 3 + ("0.5 rad",) * 3 + ("effort",),
    rate=20,
    gripper="1 closes, -1 opens",
)
LIMITS = grape.Limits(-1, 1, max_delay=None)
# As in OpenVLA's evaluation, which also lets the objects fall into place first.
MAX_STEPS = {
    "libero_spatial": 220,
    "libero_object": 280,
    "libero_goal": 300,
    "libero_10": 520,
    "libero_90": 400,
}
SETTLING = [[0, 0, 0, 0, 0, 0, -1]] * 10
WIDEST = 0.08  # Metres between the Panda's fingers.


class LiberoEnv:
    def __init__(self, tasks: Any, index: int, split: str) -> None:
        scene = tasks.get_task_bddl_file_path(index)
        self.env = OffScreenRenderEnv(bddl_file_name=scene, camera_heights=256, camera_widths=256)
        self.starts = tasks.get_task_init_states(index) if split == "official" else None

    def reset(self, seed: int) -> tuple[Any, Any]:
        self.env.seed(seed)  # Even with a fixed start, which leaves the furniture's places to chance.
        self.env.reset()
        if self.starts is not None:
            self.env.set_init_state(self.starts[seed % len(self.starts)])
        for action in SETTLING:
            seen, _, success, _ = self.env.step(action)
        return self._observe(seen, success)

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, Any]:
        seen, _, success, _ = self.env.step(action.tolist())
        observation, info = self._observe(seen, success)
        return observation, 0.0, success, False, info

    def _observe(self, seen: Any, success: bool) -> tuple[Any, Any]:
        world, fingers = self.env.env, seen["robot0_gripper_qpos"]
        # The goal's first relation of two things, as in ["on", bowl, plate]. Opening a drawer has only one.
        _, *things = max(world.parsed_problem["goal_state"], key=len)
        moved, goal = (
            world.object_states_dict[name].get_geom_state()["pos"] for name in (things[0], things[-1])
        )
        solid = things[0] not in world.object_sites_dict
        held = solid and world.check_contact(world.robots[0].gripper, world.get_object(things[0]))
        hand = [*seen["robot0_eef_pos"], *np.roll(seen["robot0_eef_quat"], 1)]  # From x-y-z-w.
        info = {
            "success": success,
            "keypoints": {"gripper": hand, "object": moved, "goal": goal},
            "contacts": [("gripper", "object")] if held else [],
            "opening": np.clip((fingers[0] - fingers[1]) / WIDEST, 0, 1),
        }
        return {"images": {"agentview": seen["agentview_image"]}, "proprio": [*hand, *fingers]}, info

    def close(self) -> None:
        self.env.close()


def make_suite(name: str, instances: int = 1) -> grape.Suite:
    tasks, keypoints = benchmark.get_benchmark_dict()[name](), ("gripper", "object", "goal")
    listed = [
        grape.Task(task.name, task.language, partial(LiberoEnv, tasks, index), keypoints, MAX_STEPS[name])
        for index, task in enumerate(tasks.tasks)
    ]
    return grape.Suite(name, listed, ACTIONS, ("in-domain", "official"), instances, tolerance=1e-3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=MAX_STEPS)
    parser.add_argument("--instances", type=int, default=1, help="copies that you start, to run in step")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO)
    grape.join(make_suite(options.suite, options.instances), LIMITS)
