"""Trajectories written out by hand, and the rover example as a quick stand-in for a simulator."""

import numpy as np
import own_environment as rover
import torch

import grape_app as grape
from grape_store.tables import PolicyRow
from grape_vla.objectives import load_objective, make_plans
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import Start, Tracks, Trajectory


def tracks(dt=0.5, contacts=None, opening=None, rotations=None, **positions):
    rows = max(len(np.atleast_2d(points)) for points in positions.values())
    return Tracks(
        times=np.arange(rows) * dt,
        positions={name: np.broadcast_to(np.array(p, float), (rows, 3)) for name, p in positions.items()},
        rotations={name: np.array(q, float) for name, q in (rotations or {}).items()},
        contacts=contacts and {tuple(sorted(pair)): np.array(hit, bool) for pair, hit in contacts.items()},
        opening=None if opening is None else np.array(opening, float),
    )


def trajectory(made, success=False, log_prob=-1.0):
    steps = len(made.times) - 1
    zeros = np.zeros((steps, 4))
    start = Start("pick-place", 0)
    return Trajectory(start, 0, "put it there", success, made, zeros, zeros, zeros, np.full(steps, log_prob))


def pick_place(stop=1.0, steps=40, idle=0, hit=None, log_prob=-1.0):
    """Does the share `stop` of a pick and place, then idles. With `hit`, touches the vase at that share."""
    share = np.concatenate([np.linspace(0, stop, steps + 1), np.full(idle, stop)])
    times = [0, 0.25, 0.3, 0.45, 0.75, 0.9, 1]
    way = [(0, 0.2), (-0.2, 0.02), (-0.2, 0.02), (-0.15, 0.2), (0.15, 0.2), (0.2, 0.02), (0.2, 0.02)]
    x, z = (np.interp(share, times, axis) for axis in zip(*way, strict=True))
    hand = np.stack([x, np.full_like(x, 0.6), z], axis=1)
    held = (share >= 0.3) & (share < 0.95)
    touched = np.zeros(len(share), bool)
    if hit is not None:
        touched[np.searchsorted(share, hit)] = True
    made = tracks(
        dt=0.05,
        gripper=hand,
        object=np.where((share >= 0.3)[:, None], hand, (-0.2, 0.6, 0.02)),
        goal=(0.2, 0.6, 0),
        obstacle=(0, 0.6, 0.05),
        contacts={("gripper", "object"): held, ("object", "obstacle"): touched},
        opening=np.where(held, 0.3, 1.0),
    )
    return trajectory(made, success=stop == 1, log_prob=log_prob)


def plan_of(name):
    return make_plans(load_objective(name), TABLETOP.keypoints, ["pick-place"])["pick-place"]


def rover_policy():
    torch.manual_seed(0)
    return rover.RoverPolicy()


def weights(store, policy_id):
    return store.blobs.get(store.get(PolicyRow, policy_id).files["model.safetensors"])


def align_rover(suite=rover.SUITE, policy=None, **settings):
    small = {"iterations": 2, "groups": 8, "episodes": 8, "training": {"max_batches": 16}}
    return grape.align(rover.OBJECTIVE, policy or rover_policy(), suite, **small | settings)
