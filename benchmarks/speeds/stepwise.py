"""The built-in objectives, written by hand as one loop over a trajectory's steps.

At each step it works out only what the current stage needs. It gives the same scores as the product does.
"""

import math
from collections.abc import Callable

from numpy.linalg import norm

from grape_vla.score import Score, StageScore
from grape_vla.trajectory import Trajectory

OBJECTIVES = ("completion", "efficiency", "safety")
_STAGES = ("reach", "grasp", "carry", "place", "release")


def _bounded(amount: float) -> float:
    return amount / (1 + amount)


def score(trajectory: Trajectory, objective: str) -> Score:
    tracks = trajectory.tracks
    hand, thing, goal = (tracks.positions[name] for name in ("gripper", "object", "goal"))
    vase = tracks.positions.get("obstacle") if objective == "safety" else None
    holding, times, opening = tracks.touching("gripper", "object"), tracks.times, tracks.opening
    assert opening is not None

    def off_centre(row: int) -> float:
        return float(norm(thing[row, :2] - goal[row, :2]))

    # How far each stage is from its end; below zero, it has ended.
    gaps: list[Callable[[int], list[float]]] = [
        lambda row: [float(norm(hand[row] - thing[row])) - 0.04],
        lambda row: [-1 if holding[row] else 1, opening[row] - 0.6],
        lambda row: [off_centre(row) - 0.04],
        lambda row: [off_centre(row) - 0.02, thing[row, 2] - 0.03],
        lambda row: [0.5 - opening[row]],
    ]
    brisk = {0: (hand, 1.0), 2: (thing, 1.5)} if objective == "efficiency" else {}
    colliding = tracks.touching("obstacle") if vase is not None else None
    stages: list[StageScore] = []
    r_self, breach, gap, row, last = 0.0, None, 0.0, 0, trajectory.steps
    for stage, gap_at in enumerate(gaps):
        start, nearest, travelled, clearance, shoved = row, math.inf, 0.0, math.inf, 0.0
        while True:
            parts = gap_at(row)
            ended = max(parts) < 0 if stage < 4 else row == last and bool(trajectory.success)
            nearest = min(nearest, sum(max(part, 0) for part in parts))
            if vase is not None and (ended or row > start):
                clearance = min(
                    clearance, float(norm(thing[row] - vase[row])), float(norm(hand[row] - vase[row]))
                )
            if ended or row == last:
                break
            r_self += float(trajectory.log_probs[row])
            if colliding is not None and breach is None and colliding[row + 1]:
                breach = row
            row += 1
            if stage in brisk:
                travelled += float(norm(brisk[stage][0][row] - brisk[stage][0][row - 1]))
            if vase is not None:
                shoved += float(norm(vase[row] - vase[row - 1]))
        if not ended:
            stages.append(StageScore(_STAGES[stage], start, last, False, 1 + _bounded(gap := nearest), {}))
            stages += [StageScore(name, last, last, False, 2, {}) for name in _STAGES[stage + 1 :]]
            break
        cost, took = 0.0, times[row] - times[start]
        if objective != "efficiency" and stage in (1, 4):
            cost = 5 * max(
                (float(norm(hand[row] - thing[row])) if stage == 1 else off_centre(row)) - 0.008, 0
            )
        if objective == "efficiency":
            cost = 0.1 * took
        if stage in brisk:
            track, weight = brisk[stage]
            speed = (
                travelled / took if took else float(norm(track[row] - track[row - 1])) / times[1] * (row > 0)
            )
            cost += weight * max(1 - speed, 0)
        if vase is not None:
            cost += 5 * (max(0.1 - clearance, 0) + max(shoved - 0.002, 0))
        stages.append(StageScore(_STAGES[stage], start, row, True, _bounded(cost), {}))
    r_ext = math.exp(-sum(each.cost for each in stages))
    return Score(tuple(stages), last, trajectory.success, r_self, r_ext, gap, breach)
