"""What a client declares."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Callable, Mapping, Sequence


@dataclass(frozen=True)
class ActionSpec:
    """What an action's numbers mean. A policy runs only where its own is equal."""

    names: Sequence[str]
    units: Sequence[str]
    rate: float
    """Actions a second."""
    delta: bool = True
    gripper: str | None = None
    """The gripper's convention, in words."""


@dataclass(frozen=True)
class Task:
    name: str
    instruction: str
    make_env: Callable[[str], Any]
    """Makes, for a split, an object with Gymnasium's `reset` and `step`, and perhaps `stop` and `close`."""
    keypoints: Sequence[str]
    max_steps: int
    nouns: Mapping[str, str] = field(default_factory=dict)
    """What a sentence may call a keypoint."""


@dataclass(frozen=True)
class Suite:
    name: str
    tasks: Sequence[Task]
    action_spec: ActionSpec
    splits: Sequence[str] = ("in-domain",)
    instances: int = 1
    """Clients whose episodes run in step, and share each pass of the policy. A run needs at least so many."""
    tolerance: float = 1e-4
    """How far a keypoint may differ between two resets to one start: metres, and a quaternion's parts."""
    timeout: float = 300
    """Seconds that a reset or a step may take."""

    def declaration(self) -> dict[str, Any]:
        tasks = [
            {key: value for key, value in vars(task).items() if key != "make_env"} for task in self.tasks
        ]
        return {**vars(self), "tasks": tasks, "action_spec": asdict(self.action_spec)}
