"""What GRAPE needs to know about a set of Gymnasium environments."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium

from grape_vla.errors import GrapeError, unknown
from grape_vla.trajectory import IN_DOMAIN, ActionSpec

Environment = gymnasium.Env[Any, Any]
"""Observations are `{"images": {camera: (H, W, 3) uint8}, "proprio": (P,)}`.

`info`, from `reset` and `step`, holds `success`, and `keypoints` as `{name: [x, y, z]}` in metres, with a
w-x-y-z quaternion appended if known. It may hold `contacts` (pairs of keypoint names that touched during
the step), `opening` (the gripper's, from 0 to 1), `state` and, from `reset`, `instruction`.
"""


@dataclass(frozen=True)
class Task:
    name: str
    instruction: str
    """Used unless `reset` gives one for the start."""
    make_env: Callable[[str], Environment]
    """Makes a new environment for a split. `reset(seed=…)` must always give the same scene."""
    keypoints: tuple[str, ...]
    """A contact with the one called `obstacle` counts as a collision."""
    max_steps: int
    nouns: Mapping[str, str] = field(default_factory=dict)
    """What a sentence may call a keypoint, as in {"obstacle": "white vase, jar"}. The first is shown."""

    def __post_init__(self) -> None:
        for name in self.nouns:
            if name not in self.keypoints:
                raise GrapeError(
                    f"In the nouns of {self.name!r}: {unknown('keypoint', name, self.keypoints)}"
                )

    @property
    def shown_nouns(self) -> dict[str, str]:
        return {name: self.nouns.get(name, name).partition(",")[0].strip() for name in self.keypoints}


@dataclass(frozen=True)
class Suite:
    name: str
    tasks: tuple[Task, ...]
    action_spec: ActionSpec
    splits: tuple[str, ...] = (IN_DOMAIN,)
    instances: int = 24
    """Environments open at once in a process, whose episodes run in step."""
    tolerance: float = 1e-4
    """How far a keypoint may differ between two resets to one start: metres, and a quaternion's parts."""
    joined: bool = False
    """Whether clients run its environments. One may be a robot, so nothing is ever replayed to show it."""

    def __post_init__(self) -> None:
        if self.instances < 1:
            raise GrapeError(f"The suite {self.name!r} needs `instances` of at least 1.")
        if self.action_spec.chunk != 1:
            raise GrapeError(
                "A suite takes one action a step. The chunk belongs in the policy's action spec."
            )
        if (
            not isinstance(self.tasks, tuple | list)
            or not self.tasks
            or len(self.keypoints) != len(self.tasks)
        ):
            raise GrapeError(f"The suite {self.name!r} needs a tuple of tasks, each with a name of its own.")

    @property
    def keypoints(self) -> dict[str, tuple[str, ...]]:
        return {task.name: task.keypoints for task in self.tasks}

    def task(self, name: str) -> Task:
        for task in self.tasks:
            if task.name == name:
                return task
        raise GrapeError(unknown("task", name, self.keypoints))

    def select(self, names: Iterable[str]) -> tuple[Task, ...]:
        """The named tasks, once each; with no names, all of them."""
        if isinstance(names, str):
            raise GrapeError(f"Give the tasks as a list, as in [{names!r}].")
        return tuple(self.task(name) for name in dict.fromkeys(names)) or self.tasks
