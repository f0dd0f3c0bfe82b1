"""Metrics with 95% intervals, alone and paired."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.special import stdtrit

from grape_vla.config import MAX_EPISODES
from grape_vla.errors import GrapeError
from grape_vla.seeds import Purpose, scene_seeds
from grape_vla.trajectory import IN_DOMAIN, Start

Z95 = 1.959964

Metrics = dict[str, Any]


class Ended(Protocol):
    """A trajectory, or a record of one."""

    @property
    def start(self) -> Start: ...
    @property
    def success(self) -> bool | None: ...
    @property
    def collided(self) -> bool | None: ...
    @property
    def steps(self) -> int: ...


@dataclass(frozen=True)
class Outcome:
    start: Start
    success: bool | None
    collided: bool | None
    steps: int

    @classmethod
    def of(cls, trajectory: Ended) -> "Outcome":
        return cls(trajectory.start, trajectory.success, trajectory.collided, trajectory.steps)


@dataclass(frozen=True)
class Estimate:
    """None stands for what the episodes can't tell."""

    value: float | None
    low: float | None = None
    high: float | None = None


def spread_starts(
    tasks: Sequence[str], episodes: int, purpose: Purpose, seed: int, split: str = IN_DOMAIN
) -> list[Start]:
    """`episodes` starts, as evenly as they divide over the tasks."""
    if not len(tasks) <= episodes <= MAX_EPISODES:
        raise GrapeError(f"Ask for {len(tasks)} (one a task) to {MAX_EPISODES:,} episodes, not {episodes}.")
    return [
        Start(task, scene, split)
        for index, task in enumerate(tasks)
        for scene in scene_seeds(purpose, seed, len(range(index, episodes, len(tasks))))
    ]


def rate(flags: Sequence[float]) -> Estimate:
    """Wilson's score interval."""
    if not (n := len(flags)):
        return Estimate(None)
    p, pull = sum(flags) / n, Z95**2 / n
    centre, half = p + pull / 2, math.sqrt(pull * p * (1 - p) + pull**2 / 4)
    return Estimate(
        p, min(max((centre - half) / (1 + pull), 0), p), max(min((centre + half) / (1 + pull), 1), p)
    )


def mean(values: Sequence[float]) -> Estimate:
    """Student's t interval."""
    if (n := len(values)) < 2:
        return Estimate(float(values[0]) if n else None)
    centre, half = (
        float(np.mean(values)),
        float(stdtrit(n - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(n)),
    )
    return Estimate(centre, centre - half, centre + half)


def rate_difference(changes: Sequence[float]) -> Estimate:
    """For paired changes of -1, 0 or 1: Agresti and Min's interval, which is never of zero width."""
    if not changes:
        return Estimate(None)
    gained, lost, n = changes.count(1) + 0.5, changes.count(-1) + 0.5, len(changes) + 2
    centre, half = (gained - lost) / n, Z95 * math.sqrt(gained + lost - (gained - lost) ** 2 / n) / n
    return Estimate(sum(changes) / len(changes), max(centre - half, -1), min(centre + half, 1))


# What each episode adds to a metric; None leaves it out.
_MEASURES: dict[str, Callable[[Outcome], float | None]] = {
    "success_rate": lambda outcome: outcome.success,
    "collision_rate": lambda outcome: outcome.collided,
    "clean_success_rate": lambda outcome: outcome.success and not outcome.collided,
    "mean_steps": lambda outcome: outcome.steps,
    "mean_success_steps": lambda outcome: outcome.steps if outcome.success else None,
}


def _columns(name: str, *sides: Sequence[Outcome]) -> list[list[float]]:
    """Each side's values, over the starts where every side has one."""
    rows = [[_MEASURES[name](outcome) for outcome in row] for row in zip(*sides, strict=True)]
    whole = [[float(value) for value in row if value is not None] for row in rows if None not in row]
    return [[row[side] for row in whole] for side in range(len(sides))]


def _summary(outcomes: Sequence[Outcome], *others: Sequence[Outcome]) -> Metrics:
    estimates = {
        name: (rate if name.endswith("_rate") else mean)(_columns(name, outcomes, *others)[0])
        for name in _MEASURES
    }
    return {
        "episodes": len(outcomes),
        **{name: estimate.value for name, estimate in estimates.items()},
        "intervals": {
            name: {"low": e.low and max(e.low, 0), "high": e.high} for name, e in estimates.items()
        },
    }


def _difference(outcomes: Sequence[Outcome], against: Sequence[Outcome]) -> Metrics:
    result = {}
    for name in _MEASURES:
        changes = [ours - theirs for ours, theirs in zip(*_columns(name, outcomes, against), strict=True)]
        result[name] = vars((rate_difference if name.endswith("_rate") else mean)(changes))
    return result


def _by_task(summarise: Callable[..., Metrics], *sides: Sequence[Outcome]) -> dict[str, Metrics]:
    tasks = dict.fromkeys(outcome.start.task for outcome in sides[0])
    return {task: summarise(*([o for o in side if o.start.task == task] for side in sides)) for task in tasks}


def metrics(outcomes: Sequence[Outcome], *others: Sequence[Outcome]) -> Metrics:
    """With `others` from the same starts, `mean_success_steps` covers only the starts that all solve."""
    return _summary(outcomes, *others) | {"tasks": _by_task(_summary, outcomes, *others)}


def compare(outcomes: Sequence[Outcome], against: Sequence[Outcome]) -> Metrics:
    """The metrics of `outcomes`, with those of `against` and the paired differences."""
    if [outcome.start for outcome in outcomes] != [outcome.start for outcome in against]:
        raise ValueError("a paired comparison needs the same starts in the same order")
    return metrics(outcomes, against) | {
        "against": metrics(against, outcomes),
        "difference": _difference(outcomes, against),
        "task_differences": _by_task(_difference, outcomes, against),
    }
