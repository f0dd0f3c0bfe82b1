"""Made-up picks and places, in which speed, height, tilt, clearance and the rest vary apart, stage
by stage."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grape_vla.trajectory import Floats, Start, Tracks, Trajectory

STAGES = ("reach", "grasp", "carry", "place", "release")
_ROWS = (6, 3, 8, 4, 3)
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Motion:
    trajectory: Trajectory
    bounds: list[int]
    """The row at which each stage truly begins, then the last row."""


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _way(rng: np.random.Generator, start: Floats, end: Floats, rows: int) -> Floats:
    """Level, with a detour. It stays 9 cm short of `end`, so the row at which a stage ends is
    beyond doubt."""
    line = end - start
    share = np.linspace(0.1, 1 - 0.09 / np.hypot(*line[:2]), rows)[:, None]
    bulge = np.cross(_UP, line) * np.sin(np.pi * share) * rng.choice([-1, 1]) * _between(rng, 0.02, 1.2)
    way = start + share * line + bulge
    way[:, 2] = _between(rng, 0.025, 0.4)
    return np.asarray(way)


def _tilted(degrees: Floats) -> Floats:
    half = np.radians(degrees) / 2
    return np.stack([np.cos(half), np.sin(half), 0 * half, 0 * half], axis=1)


def motion(rng: np.random.Generator, task: str, keypoints: Sequence[str]) -> Motion:
    def off(low: float, high: float) -> Floats:
        angle = rng.uniform(0, 2 * np.pi)
        return np.asarray(_between(rng, low, high) * np.array([np.cos(angle), np.sin(angle), 0]))

    def each_stage(low: float, high: float, spread: float) -> Floats:
        """One level for the attempt, and around it one for each stage."""
        level = _between(rng, low, high)
        return np.asarray(np.take([level * _between(rng, 1 / spread, spread) for _ in STAGES], stage_of))

    stage_of = np.repeat([0, *range(5)], [1, *_ROWS])
    side = rng.uniform(0.08, 0.25)
    thing, goal = np.array([-side, 0.6, 0.02]), np.array([side, 0.6, 0.0])
    home, grip, miss = (
        thing + off(0.15, 0.3) + _between(rng, 0.02, 0.2) * _UP,
        off(0.001, 0.03),
        off(0.001, 0.0195),
    )
    reach = [home, *_way(rng, home, thing, 5), thing + grip]
    grasp = [thing + grip + off(0.0005, 0.004), thing + grip + off(0.0005, 0.004), thing + grip]
    carry = _way(rng, thing, goal, 7)
    above, down = goal + miss + max(carry[0, 2], 0.08) * _UP, goal + miss + 0.02 * _UP
    lowered = [above, *(above + share * (down + 0.04 * _UP - above) for share in (0.3, 0.6, 1)), down]
    held = np.array([*[thing] * 10, *carry, *lowered, *[down] * 3])
    away = off(0.001, 0.02)
    hand = np.array([*reach, *grasp, *(held[10:22] + grip), *(down + grip + away * n for n in (1, 2, 3))])

    pace = each_stage(0.04, 2, 2.5) * np.exp(rng.normal(0, _between(rng, 0.02, 0.2), len(hand)))
    steps = np.linalg.norm(np.diff(hand, axis=0, prepend=hand[:1]), axis=1) / pace
    for stage in (1, 4):  # The fingers take their time.
        steps[stage_of == stage] += _between(rng, 0.001, 0.5)
    times = np.cumsum(steps)
    (bystander,) = set(keypoints) - {"gripper", "object", "goal"}
    shoved = np.cumsum(each_stage(1e-5, 0.01, 3) * (rng.random() < 0.8))[:, None] * off(1, 1.001)
    beside = hand[rng.integers(1, 22)] + off(0.01, 0.5) + shoved - shoved[0]
    gripped = (np.arange(len(hand)) >= 9) & (np.arange(len(hand)) < 24)
    gripped[rng.integers(11, 16, rng.choice([0, 0, 1, 3]))] = False
    positions = {"gripper": hand, "object": held, "goal": np.tile(goal, (len(hand), 1)), bystander: beside}
    contacts = {("gripper", "object"): gripped} | {
        (min(name, bystander), max(name, bystander)): np.linalg.norm(positions[name] - beside, axis=1) < 0.025
        for name in ("gripper", "object")
    }
    opening = np.where(
        (stage_of[np.minimum(np.arange(25) + 1, 24)] < 2), rng.uniform(0.62, 1), rng.uniform(0.1, 0.45)
    )
    opening[-1] = rng.uniform(0.6, 1)
    rotations = {name: _tilted(each_stage(0.5, 30, 2.5)) for name in keypoints}
    nothing = np.zeros((len(hand) - 1, 4))
    tracks = Tracks(times, positions, rotations, contacts, opening)
    made = Trajectory(Start(task, 0), 0, "", True, tracks, nothing, nothing, nothing, nothing[:, 0])
    return Motion(made, [0, *np.cumsum(_ROWS).tolist()])
