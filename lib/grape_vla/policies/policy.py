"""What the loop needs from a policy. It assumes nothing about tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from grape_vla.trajectory import ActionSpec, Floats, Frames, Trajectory

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Parameter


@dataclass(frozen=True)
class Observations:
    """All that a policy may see, for a batch of steps."""

    images: Frames
    proprio: Floats
    instructions: Sequence[str]

    @classmethod
    def of(cls, trajectory: Trajectory, chunk: int = 1) -> "Observations":
        """Those that a policy with that chunk decided on."""
        if trajectory.frames is None:
            raise ValueError("the trajectory has no frames")
        every = cls(trajectory.frames, trajectory.proprio, [trajectory.instruction] * trajectory.steps)
        return every[::chunk]

    def __getitem__(self, rows: slice) -> "Observations":
        images = {camera: frames[rows] for camera, frames in self.images.items()}
        return Observations(images, self.proprio[rows], self.instructions[rows])


@dataclass(frozen=True)
class Demonstration:
    observations: Observations
    actions: Floats


@dataclass(frozen=True)
class Decisions:
    """One row for each observation."""

    actions: Floats
    """(rows, A) or, with chunks, (rows, chunk, A)."""
    sampled: NDArray[np.number]
    log_probs: Floats
    encoded: Floats | None = None
    """What `encode` gave, if that is a few float32s a row. It is stored, so training reads no frames."""


@dataclass(frozen=True)
class Advice:
    """A policy's own `advice`, if it has one, fills the training settings that a run leaves open."""

    steps_at_once: int = 8192
    gradient_checkpointing: bool = False
    threads: int | None = None
    """PyTorch's, in training. By default one for each core."""
    mismatch: float = 0.01
    """Mean nats a decision between rollout and training that rounding can't explain."""


class Actor(Protocol):
    """All that a rollout needs."""

    def act(self, observations: Observations, rngs: Sequence[np.random.Generator] | None) -> Decisions:
        """Samples each row with its own generator or, with None, takes the likeliest action."""


class Policy(Actor, Protocol):
    @property
    def action_spec(self) -> ActionSpec: ...

    def encode(self, observations: Observations) -> Any:
        """The part of the forward pass that alignment never changes: a tensor or a list, by row."""

    def log_likelihood(self, encoded: Any, sampled: "Tensor") -> "Tensor":
        """Each step's log π(sampled | observation): differentiable, and equal to what `act` reports."""

    def trainable(self) -> Iterator["Parameter"]:
        """What alignment updates."""

    def save(self, folder: Path) -> None:
        """Writes a checkpoint into an existing folder, with a `policy.json` that names its `kind`."""


@runtime_checkable
class Tokenizing(Policy, Protocol):
    """One that can learn from recordings."""

    def tokenize(self, chunks: Floats) -> tuple[NDArray[np.number], NDArray[np.bool_]]:
        """For actions (rows, chunk, A): what `act` would have sampled, and which numbers were clipped."""


def chunked(actions: Floats, chunk: int) -> tuple[Floats, NDArray[np.bool_]]:
    """For each step, the chunk that begins there, and which of its actions come before the end."""
    ahead = np.arange(len(actions))[:, None] + np.arange(chunk)
    return actions[ahead.clip(max=len(actions) - 1)], ahead < len(actions)


def is_thread_safe(policy: Policy) -> bool:
    """Whether it says, with `thread_safe = True`, that several threads may call it at once."""
    return getattr(policy, "thread_safe", False) is True
