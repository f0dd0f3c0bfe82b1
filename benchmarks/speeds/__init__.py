"""The parts of speed.py. Each has a `measure(folder)`, which returns its figure and the details behind it."""

import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from statistics import median
from typing import Any

from grape_vla.rollout import Attempt
from grape_vla.seeds import Purpose, derive_seed, scene_seeds
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.trajectory import Start

GRAPE = str(Path(sys.executable).with_name("grape"))

Result = tuple[float, dict[str, Any]]
Rounds = dict[str, list[float]]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_turns(ways: Mapping[str, Callable[[], float]], rounds: int) -> Rounds:
    """They take turns, so that a machine whose speed drifts treats them alike."""
    results: Rounds = {name: [] for name in ways}
    for _ in range(rounds):
        for name, way in ways.items():
            results[name].append(way())
    return results


def ratio(over: Iterable[float], under: Iterable[float]) -> float:
    return median(a / b for a, b in zip(over, under, strict=True))


def medians(rounds: Rounds) -> dict[str, float]:
    return {name: median(each) for name, each in rounds.items()}


def attempts(groups: int) -> list[Attempt]:
    """Six from each of so many starts of every task."""
    return [
        Attempt(Start(task.name, seed), sample, derive_seed(task.name, seed, sample))
        for task in TABLETOP.tasks
        for seed in scene_seeds(Purpose.DEVELOPMENT, 0, groups)
        for sample in range(6)
    ]
