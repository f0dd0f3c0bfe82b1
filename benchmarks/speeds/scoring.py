"""From stored trajectories to their scores, under each of the three built-in objectives in turn."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

import grape_app
from grape_app.scoring import LocalScorer, Subject
from grape_store.blobs import Blobs, FolderBlobs
from grape_store.sheets import put_sheets
from grape_store.trajectories import StoredTrajectory, get_trajectory, put_trajectory
from grape_vla.objectives import load_objective
from grape_vla.rollout import roll_out
from grape_vla.score import Score
from grape_vla.suites.tabletop import TABLETOP
from speeds import Result, attempts, in_turns, medians, ratio, seconds, stepwise

_FEW, _MANY = 10_000, 100_000


def _store(blobs: Blobs) -> list[StoredTrajectory]:
    """One iteration of the default run's size, stored over and over as new ones would be.

    The plain way reads only the first 10,000, so the rest are written as sheets alone.
    """
    made = [
        replace(each, frames=None) for each in roll_out(grape_app.load("base"), TABLETOP, attempts(12), False)
    ]
    stored: list[StoredTrajectory] = []
    own: list[StoredTrajectory] = []
    while len(stored) < _MANY:
        owner = f"run-{len(stored):x}"
        if len(stored) < _FEW:
            own = [put_trajectory(blobs, each, owner) for each in made]
            keys = put_sheets(blobs, own, owner)
        else:
            copies = {
                key: " ".join(blobs.put(blobs.get(each), owner) for each in key.split()) for key in set(keys)
            }
            keys = [copies[key] for key in keys]
        stored += [replace(each, sheet_key=key) for each, key in zip(own, keys, strict=True)]
    return stored


def _numbers(score: Score) -> list[float]:
    stages = [each for stage in score.stages for each in (stage.start, stage.end, stage.finished, stage.cost)]
    return [*stages, score.r_self, score.r_ext, score.gap, -1 if score.breach is None else score.breach]


def measure(folder: Path) -> Result:
    blobs = FolderBlobs(folder / "blobs")
    subjects = [Subject(each) for each in _store(blobs)]
    few, many = subjects[:_FEW], subjects[:_MANY]
    unranked = [Subject(replace(each.trajectory, sheet_key=None)) for each in few]
    ours = {
        name: partial(LocalScorer(blobs).score, load_objective(name), TABLETOP.keypoints)
        for name in stepwise.OBJECTIVES
    }

    def plain(name: str, some: list[Subject]) -> None:
        for each in some:
            stepwise.score(get_trajectory(blobs, each.trajectory), name)

    for name, scorer in ours.items():
        for subject, made in zip(few, scorer(few[:288]), strict=False):
            wanted = stepwise.score(get_trajectory(blobs, subject.trajectory), name)
            if not np.allclose(_numbers(wanted), _numbers(made), atol=1e-4):
                raise RuntimeError(f"under {name}, the loop gives {wanted} for {made}")

    def unpacked(name: str, some: list[Subject]) -> None:
        deque(ours[name](some), 0)

    def mean(way: Callable[[str, list[Subject]], object], some: list[Subject]) -> float:
        return sum(seconds(partial(way, name, some)) for name in ours) / len(ours)

    def scored(name: str, some: list[Subject]) -> None:
        ours[name](some)

    ways: dict[str, Callable[[], float]] = {
        "grape": lambda: fmean(mean(scored, few) for _ in range(10)),  # Once is too short to time well.
        "plain": partial(mean, plain, few),
        "grape_with_objects": partial(mean, unpacked, few),
        "grape_100000": partial(mean, scored, many),
    }
    took = in_turns(ways, 3)
    return ratio(took["plain"], took["grape"]), {
        "with_objects": ratio(took["plain"], took["grape_with_objects"]),
        "ten_times_as_many_take": ratio(took["grape_100000"], took["grape"]),
        "seconds_an_objective": medians(took) | {"grape_without_sheets": mean(scored, unranked)},
    }
