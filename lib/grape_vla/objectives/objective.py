"""An objective: what the user wants, as stages, costs, hard limits and reward weights."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from typing import Self

from pydantic import Field, model_validator

from grape_vla.documents import Document

MAX_ENTRIES = 100


class Entry(Document):
    tasks: tuple[str, ...] | None = Field(None, min_length=1)
    """Only for these tasks."""
    if_present: str | None = None
    """Only for tasks that have this keypoint."""

    def applies(self, task: str, keypoints: Collection[str]) -> bool:
        return task in (self.tasks or [task]) and self.if_present in (None, *keypoints)


class Cost(Entry):
    """Charges `weight` for each unit by which the expression is on the wrong side of its threshold."""

    expression: str
    name: str | None = None
    at_most: float | None = None
    at_least: float | None = None
    weight: float = Field(1.0, gt=0)

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        # There is no default: a guess would turn a clearance into a reward for crashing.
        if self.at_most is None and self.at_least is None:
            raise ValueError("say which way is good, with `at_most` or `at_least`")
        if self.at_most is not None and self.at_least is not None and self.at_least > self.at_most:
            raise ValueError("`at_least` is above `at_most`")
        return self


class Stage(Entry):
    name: str = Field(min_length=1)
    until: str | None = None
    """The condition that ends the stage. The last stage ends with success; its condition shows progress."""
    costs: tuple[Cost, ...] = Field((), max_length=MAX_ENTRIES)


class Limit(Entry):
    """A hard limit. An attempt gets no credit for what it does after breaking one."""

    never: str
    name: str | None = None
    """For the reader only."""


class Weights(Document):
    """The λ of R_GCPG. R_self and R_ext are scaled to 0–1 within a group before these apply."""

    r_self: float = Field(0.05, ge=0)
    r_ext: float = Field(0.3, ge=0)
    success: float = 2.0

    @model_validator(mode="after")
    def _success_comes_first(self) -> Self:
        if self.success <= self.r_self + self.r_ext:
            raise ValueError("`success` must exceed `r_self` + `r_ext`, or a failure could outrank a success")
        return self


class Objective(Document):
    name: str = Field(min_length=1, max_length=100)
    prompt: str = Field(min_length=1)
    """What is wanted, in plain words."""
    weights: Weights = Weights()
    stages: tuple[Stage, ...] = Field(min_length=1, max_length=MAX_ENTRIES)
    costs: tuple[Cost, ...] = Field((), max_length=MAX_ENTRIES)
    """Charged in every stage."""
    limits: tuple[Limit, ...] = Field((), max_length=MAX_ENTRIES)

    @model_validator(mode="after")
    def _names_tell_costs_apart(self) -> Self:
        for stage in self.stages:
            names = [
                (cost.name, cost.tasks, cost.if_present) for cost in (*stage.costs, *self.costs) if cost.name
            ]
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"two costs in the stage {stage.name!r} are called {twice[0][0]!r}")
        return self

    def covered(
        self, keypoints: Mapping[str, Collection[str]], among: Iterable[str] | None = None
    ) -> list[str]:
        """The tasks that it has stages for. If it has none, all of them, so that planning says what
        is wrong."""
        tasks = list(keypoints if among is None else among)
        return [task for task in tasks if any(s.applies(task, keypoints[task]) for s in self.stages)] or tasks

    @property
    def version(self) -> str:
        """Any edit makes a new one."""
        return hashlib.sha256(self.model_dump_json(exclude_none=True).encode()).hexdigest()[:12]
