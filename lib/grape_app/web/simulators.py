"""The relay's messages. Whoever has the robots' token writes some of them, so every part has a limit."""

import hashlib
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from grape_app.web.policy import Image, Message
from grape_vla.trajectory import IN_DOMAIN

MAX_SIMULATORS = 256
BEAT = 0.5
"""Seconds between signs of life."""

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,149}$")]
"""With no colon, so that it can never pass for an import path."""
Keypoint = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,99}$")]
Words = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=200)]
Instruction = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=4096)]
Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Id = Annotated[str, Field(max_length=100)]


class DeclaredActions(Message):
    names: tuple[Words, ...] = Field(min_length=1, max_length=256)
    units: tuple[Words, ...] = Field(min_length=1, max_length=256)
    rate: float = Field(ge=0.01, le=1000)
    delta: bool = True
    gripper: Words | None = None

    @model_validator(mode="after")
    def _has_a_unit_each(self) -> Self:
        if len(self.names) != len(self.units):
            raise ValueError("give one unit for each name")
        return self


class DeclaredTask(Message):
    name: Name
    instruction: Instruction
    keypoints: tuple[Keypoint, ...] = Field(min_length=1, max_length=64)
    max_steps: int = Field(ge=1, le=10_000)
    nouns: dict[Keypoint, Words] = Field({}, max_length=64)


class Declaration(Message):
    name: Name
    tasks: tuple[DeclaredTask, ...] = Field(min_length=1, max_length=200)
    action_spec: DeclaredActions
    splits: tuple[Name, ...] = Field((IN_DOMAIN,), max_length=32)
    instances: int = Field(1, ge=1, le=64)
    """Clients whose episodes run in step. A run needs at least so many."""
    tolerance: float = Field(1e-4, ge=0, le=10)
    timeout: float = Field(300, gt=0, le=3600)
    """Seconds that a reset or a step may take."""

    @model_validator(mode="after")
    def _can_be_trained_on(self) -> Self:
        if IN_DOMAIN not in self.splits:
            raise ValueError(f"`splits` must include {IN_DOMAIN!r}, which training uses")
        return self

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


class Order(Message):
    kind: Literal["reset", "step", "stop"]
    task: Name | None = None
    split: Name | None = None
    seed: int | None = None
    action: list[float] | None = Field(None, max_length=256)


class Report(Message):
    """The scene after a reset or a step."""

    images: dict[Name, Image] = Field(min_length=1, max_length=16)
    proprio: list[Number] = Field(max_length=4096)
    success: bool
    over: bool = False
    keypoints: dict[Keypoint, Annotated[list[Number], Field(max_length=7)]] = Field(max_length=64)
    contacts: list[tuple[Keypoint, Keypoint]] | None = Field(None, max_length=4096)
    opening: Number | None = None
    instruction: Instruction | None = None


class Refusal(Message):
    cause: Instruction
    passing: bool = True
    """Whether the episode may go well another time."""


class Answer(Message):
    result: Report | Refusal


class Seat(Message):
    """A client that has joined."""

    id: Id


class Turn(Seat):
    done: int = Field(ge=0)
    """The number of the last order that it took. Sending a turn again changes nothing."""
    report: Report | None = None
    refusal: Refusal | None = None


class Next(Message):
    number: int
    order: Order | None
    """Null if none came within a second. Ask again."""


class Leaving(Seat):
    cause: Instruction


class Wanted(Message):
    suite: Name
    digest: Id
    count: int = Field(ge=1, le=64)


class Booking(Message):
    id: Id | None
    """Null while the clients are busy, or may still come. Ask again."""


class Placed(Message):
    booking: Id
    place: int = Field(ge=0)
    order: Order
