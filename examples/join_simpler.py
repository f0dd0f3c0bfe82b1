"""Joins SimplerEnv's four Bridge tasks to GRAPE, from SimplerEnv's own environment: python join_simpler.py"""

from __future__ import annotations

import argparse
import logging
from functools import partial
from typing import Any

import numpy as np
import simpler_env
from scipy.spatial.transform import Rotation

import grape_client as grape

ACTIONS = grape.ActionSpec(
    names=("x", "y", "z", "roll", "pitch", "yaw", "gripper"),
    units=("m",) * 3 + ("rad",) * 3 + ("opening",),
    rate=5,
    gripper="1 opens, 0 closes",
)
LIMITS = grape.Limits([-0.1] * 3 + [-0.5] * 3 + [0], [0.1] * 3 + [0.5] * 3 + [1], max_delay=None)
TASKS = {
    "widowx_spoon_on_towel": ("put the spoon on the towel", 60),
    "widowx_carrot_on_plate": ("put carrot on plate", 60),
    "widowx_stack_cube": ("stack the green block on the yellow block", 60),
    "widowx_put_eggplant_in_basket": ("put eggplant into yellow basket", 120),
}


class BridgeEnv:
    def __init__(self, task: str, split: str) -> None:
        self.env = simpler_env.make(task)

    def reset(self, seed: int) -> tuple[Any, Any]:
        seen, _ = self.env.reset(seed=seed)  # The seed picks one of the task's fixed layouts.
        return self._observe(seen, False)

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, Any]:
        turn = Rotation.from_euler("xyz", action[3:6]).as_rotvec()  # About the fixed axes.
        command = np.array([*action[:3], *turn, 1.0 if action[6] > 0.5 else -1.0])
        seen, _, success, truncated, _ = self.env.step(command)
        observation, info = self._observe(seen, success)
        return observation, 0.0, success, truncated, info

    def _observe(self, seen: Any, success: bool) -> tuple[Any, Any]:
        world = self.env.unwrapped
        poses = {"gripper": world.tcp.pose, "object": world.source_obj_pose, "goal": world.target_obj_pose}
        keypoints = {name: [*pose.p, *pose.q] for name, pose in poses.items()}
        opening = np.clip(1 - world.agent.get_gripper_closedness(), 0, 1)
        touching = any(world.agent.check_contact_fingers(world.episode_source_obj))
        info = {
            "success": success,
            "keypoints": keypoints,
            "contacts": [("gripper", "object")] if touching else [],
            "opening": opening,
            "instruction": world.get_language_instruction(),
        }
        image = seen["image"]["3rd_view_camera"]["rgb"]
        return {"images": {"front": image}, "proprio": [*keypoints["gripper"], opening]}, info

    def close(self) -> None:
        self.env.close()


def make_suite(instances: int = 1) -> grape.Suite:
    tasks = [
        grape.Task(name, instruction, partial(BridgeEnv, name), ("gripper", "object", "goal"), steps)
        for name, (instruction, steps) in TASKS.items()
    ]
    return grape.Suite("simpler_bridge", tasks, ACTIONS, instances=instances, tolerance=5e-3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=1, help="copies that you start, to run in step")
    logging.basicConfig(level=logging.INFO)
    grape.join(make_suite(parser.parse_args().instances), LIMITS)
