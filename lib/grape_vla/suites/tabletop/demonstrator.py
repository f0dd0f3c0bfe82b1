"""A scripted operator who reads the simulator's state. It makes demonstrations, and is never a policy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_vla.suites.tabletop.layout import RULES
from grape_vla.suites.tabletop.scene import VASE_HEIGHT, VASE_RADIUS
from grape_vla.suites.tabletop.spec import STRIDE


@dataclass(frozen=True)
class Habits:
    """How one demonstration falls short of perfect."""

    speed: float
    """Share of the top speed."""
    clearance: float
    """Metres left between the object and the vase. Near zero or below, they touch."""
    aim: NDArray[np.float64]
    """Error in x and y when reaching for the object and the mat, in metres."""
    tremor: float
    """Standard deviation of the noise on each action."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Habits":
        return cls(
            speed=rng.uniform(0.3, 0.65),
            clearance=rng.uniform(-0.02, 0.05),
            aim=rng.normal(0, 0.006, 2),
            tremor=rng.uniform(0.05, 0.2),
        )


class Demonstrator:
    """Acts for one episode."""

    def __init__(self, task: str, habits: Habits, rng: np.random.Generator) -> None:
        self.slide, self.habits, self.rng = RULES[task].slide, habits, rng

    def act(self, info: dict[str, Any]) -> NDArray[np.float32]:
        hand = info["keypoints"]["gripper"][:3]
        target, grip = self._aim(info)
        motion = 0.5 * (target - hand) / STRIDE
        motion *= min(1.0, self.habits.speed / max(np.abs(motion).max(), 1e-9))
        action = np.append(motion, grip) + self.rng.normal(0, self.habits.tremor, 4)
        return np.asarray(np.clip(action, -1, 1), np.float32)

    def _aim(self, info: dict[str, Any]) -> tuple[NDArray[np.float64], float]:
        """Where to move the hand next, and the grip."""
        points = info["keypoints"]
        hand, thing = points["gripper"][:3], points["object"][:3]
        grasp, goal = thing[:2] + self.habits.aim, points["goal"][:2] + self.habits.aim
        if not (("gripper", "object") in info["contacts"] and info["opening"] < 0.6):
            off = np.linalg.norm(grasp - hand[:2])
            # Come down a funnel, so that the fingers clear the object until they are around it.
            height = thing[2] + np.clip(2.5 * (off - 0.015), 0, 0.13)
            return np.append(grasp, height), 1.0 if off < 0.025 and hand[2] < thing[2] + 0.025 else -1.0
        left = np.linalg.norm(goal - thing[:2])
        if left < 0.012 and thing[2] < 0.035:
            return np.append(goal, 0.02), -1.0
        vase = points.get("obstacle")
        way = np.sign(goal[0])  # A vase stands near x = 0, with the mat on its far side.
        to_vase = -np.inf if vase is None else way * (vase[0] - thing[0])
        if self.slide:
            if to_vase > -0.02:  # Pass on the robot's side.
                y = vase[1] - VASE_RADIUS - 0.025 - self.habits.clearance
                room = max(to_vase - 0.06, 0.02) if thing[1] > y + 0.02 else 0.08
                return np.array([thing[0] + way * room, y, 0.02]), 1.0
            return np.append(goal, 0.02), 1.0
        cruise = 0.08 if vase is None else VASE_HEIGHT + 0.02 + self.habits.clearance
        if to_vase > -0.04:
            ahead = 0.08 if thing[2] > cruise - 0.03 else 0.03
            return np.append(thing[:2] + ahead * (goal - thing[:2]) / max(left, 0.02), cruise), 1.0
        return np.append(goal, min(cruise, 0.02 + 1.5 * max(left - 0.015, 0))), 1.0
