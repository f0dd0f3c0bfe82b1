"""The loop, as a pure function from what a run has done to what it does next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    PREFLIGHT = "preflight"
    ROLLOUT = "rollout"
    RANK = "rank"
    TRAIN = "train"
    GATE = "gate"
    EVALUATE = "evaluate"


@dataclass(frozen=True)
class Step:
    kind: Kind
    iteration: int
    """From 1; the preflight's is 0. The final evaluation belongs to the last, or to 0 if there are none."""
    task: str = ""


def next_steps(
    iterations: int, tasks: Sequence[str], done: Collection[Step], preflight: bool = False
) -> list[Step]:
    """The steps that can run now, in any order. None when the run is complete."""
    if preflight and (first := Step(Kind.PREFLIGHT, 0)) not in done:
        return [first]
    for iteration in range(1, iterations + 1):
        for phase in (
            [Step(Kind.ROLLOUT, iteration, task) for task in tasks],
            [Step(Kind.RANK, iteration)],
            [Step(Kind.TRAIN, iteration)],
            [Step(Kind.GATE, iteration)],
        ):
            if waiting := [step for step in phase if step not in done]:
                return waiting
    final = Step(Kind.EVALUATE, iterations)
    return [] if final in done else [final]
