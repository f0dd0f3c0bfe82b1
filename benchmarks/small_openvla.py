"""LoRA TPO on a small model of OpenVLA's shape, in MuJoCo: small_openvla.py FOLDER

`small_openvla_base.py FOLDER` makes the model, which leaves little to gain. So it is first fine-tuned on the
demonstrations of a slow operator, and then often runs out of time. The store is $GRAPE_HOME.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

import grape_app as grape
from grape_app.policies import add_policy
from grape_app.settings import open_store
from grape_cli.bars import Bars
from grape_vla.policies.policy import Demonstration
from grape_vla.policies.vla.describing import Choices, describe
from grape_vla.policies.vla.imitation import imitate
from grape_vla.policies.vla.policy import VlaPolicy
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.suites.tabletop.demonstrator import Demonstrator, Habits

TASK, PACE, PATIENCE = "pick-place", 0.6, 120
SETTINGS = {"objective": "efficiency", "iterations": 4, "episodes": 300}


def slow_demonstrations() -> Iterator[Demonstration]:
    """They may take longer than the task allows."""
    env = TABLETOP.task(TASK).make_env("in-domain")
    for scene in scene_seeds(Purpose.DEMONSTRATION, 1, 10_000):
        habits = Habits.draw(rng := np.random.default_rng([scene, 1]))
        operator = Demonstrator(TASK, replace(habits, speed=PACE * habits.speed), rng)
        observation, info = env.reset(seed=scene)
        instruction = info["instruction"]
        rows: list[tuple[np.ndarray, ...]] = []
        while not info["success"] and len(rows) < PATIENCE:
            rows.append(
                (observation["images"]["front"], observation["proprio"], action := operator.act(info))
            )
            observation, *_, info = env.step(action)
        if info["success"]:
            images, proprio, actions = map(np.stack, zip(*rows, strict=True))
            yield Demonstration(
                grape.Observations({"front": images}, proprio, [instruction] * len(rows)), actions
            )


def fine_tuned(folder: str) -> str:
    policy = VlaPolicy(describe(folder, Choices(rank=8), TABLETOP.action_spec))
    list(imitate(policy, list(islice(slow_demonstrations(), 100)), 400, 32, 2e-3, np.random.default_rng(0)))
    return add_policy(open_store(), policy, "sft").id


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument(
        "--settings", type=json.loads, default={}, help="As JSON, in place of the usual ones."
    )
    options = parser.parse_args()
    settings = SETTINGS | options.settings
    settings["policy"] = settings.get("policy") or fine_tuned(options.folder)
    report = grape.align(tasks=[TASK], progress=Bars(), **settings)
    print(json.dumps({key: report[key] for key in ("run", "base", "before", "after", "difference")}))


if __name__ == "__main__":
    main()
