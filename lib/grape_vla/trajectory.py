"""One attempt at a task, as recorded. Trajectories never change."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grape_vla.errors import GrapeError

IN_DOMAIN = "in-domain"
RECORDED, HELD_OUT = "recorded", "held-out"
"""The splits of a run on a dataset."""
OBSTACLE = "obstacle"
UNSTATED = "unstated"
"""The units of a checkpoint that doesn't say."""
NEVER = 2**31 - 1
"""A row past the end of any tracks."""

Floats = NDArray[np.floating]
Frames = dict[str, NDArray[np.uint8]]
"""Images by camera, each (steps, height, width, 3)."""


@dataclass(frozen=True)
class ActionSpec:
    """What an action's numbers mean. A policy runs only where this is equal."""

    names: tuple[str, ...]
    units: tuple[str, ...]
    rate: float
    """Actions a second."""
    delta: bool = True
    """Whether motions are relative to the current pose."""
    gripper: str | None = None
    """The gripper's convention, in words."""
    chunk: int = 1
    """Actions for each decision."""

    def __post_init__(self) -> None:
        for name in ("names", "units"):  # So that a spec equals itself after a trip through JSON.
            object.__setattr__(self, name, tuple(getattr(self, name)))

    @property
    def dt(self) -> float:
        return 1 / self.rate

    def __str__(self) -> str:
        each = ", ".join(f"{name} ({unit})" for name, unit in zip(self.names, self.units, strict=False))
        gripper = f"; gripper: {self.gripper}" if self.gripper else ""
        return f"{each}; {'deltas' if self.delta else 'absolute'}; {self.rate:g} a second{gripper}"

    def check_is(self, wanted: "ActionSpec") -> None:
        """This is a policy's, and `wanted` that of a suite or a robot, which plays a chunk step by step."""
        if replace(self, chunk=wanted.chunk) != wanted:
            if UNSTATED in self.units:
                raise GrapeError(
                    "This model doesn't state its actions' units or rate. If they are a suite's, say so with "
                    "`grape policies add MODEL --suite SUITE`, and use the id that it prints."
                )
            raise GrapeError(
                f"The policy's actions aren't those that are needed.\n  policy: {self}\n  needed: {wanted}"
            )


@dataclass(frozen=True)
class Start:
    """The same start gives the same scene."""

    task: str
    seed: int
    split: str = IN_DOMAIN


@dataclass(frozen=True)
class Tracks:
    """What costs are computed from. Each array has one row for the initial scene, then one for each step."""

    times: Floats
    """Seconds."""
    positions: Mapping[str, Floats]
    """Metres, with z up from the table: (rows, 3)."""
    rotations: Mapping[str, Floats] = field(default_factory=dict)
    """w-x-y-z quaternions (rows, 4), for the keypoints that have one."""
    contacts: Mapping[tuple[str, str], NDArray[np.bool_]] | None = None
    """For each sorted pair that ever touched, the steps during which it did. None if not measured."""
    opening: Floats | None = None
    """The gripper's, from 0 (closed) to 1."""
    pixels: Mapping[str, Floats] = field(default_factory=dict)
    """For keypoints tracked from pixels: rightwards and downwards, in widths of the image (rows, 2)."""
    seen: Mapping[str, Any] = field(default_factory=dict)
    """For stages found in the video: the row at which each ended, or None if it never did."""

    @property
    def keypoints(self) -> list[str]:
        return list(dict.fromkeys([*self.positions, *self.pixels]))

    def touching(self, name: str, other: str | None = None) -> NDArray[np.bool_]:
        """The rows where `name` touched `other` or, without one, any keypoint."""
        rows, contacts = np.zeros(self.times.shape, bool), self.contacts or {}
        for pair in contacts:
            if name in pair if other is None else pair in ((name, other), (other, name)):
                rows |= contacts[pair]
        return rows


@dataclass(frozen=True)
class Trajectory:
    start: Start
    sample: int
    """Its place in its group."""
    instruction: str
    success: bool | None
    """None for a recording that doesn't say."""
    tracks: Tracks
    proprio: Floats
    """From before each action: (steps, P)."""
    actions: Floats
    """As sent to the environment: (steps, A)."""
    sampled: NDArray[np.number]
    """What the policy drew for each decision, such as token ids. Training scores these."""
    log_probs: Floats
    """Of `sampled`, under the policy that drew it: (steps,). The steps of a chunk share its evenly."""
    states: Floats | None = None
    """The simulator's, for each row of the tracks, to render it again."""
    frames: Frames | None = None
    """The exact pixels from before each action. None where they weren't kept or loaded."""
    encoded: Floats | None = None
    """What the frozen part of the sampling policy made of each decision's observation, if it said."""

    @property
    def steps(self) -> int:
        return len(self.actions)

    @property
    def collided(self) -> bool | None:
        if OBSTACLE not in self.tracks.positions or self.tracks.contacts is None:
            return None
        return bool(self.tracks.touching(OBSTACLE).any())
