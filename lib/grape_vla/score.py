"""A trajectory's score under a plan: its stages, their costs, R_ext and R_self."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from grape_vla.errors import GrapeError
from grape_vla.objectives.objective import Cost

# A finished stage costs less than UNFINISHED however badly it went, so giving up never pays.
UNFINISHED, UNREACHED = 1.0, 2.0
MOST_CHARGED = 1e9
_ENOUGH_SUCCESSES = 10


@dataclass(slots=True)  # Frozen, these two would take several times as long to build.
class StageScore:
    name: str
    start: int
    end: int
    """It covers the steps from `start` up to but not including `end`. Unreached, it covers none."""
    finished: bool
    cost: float
    values: dict[str, float | None]
    """What each cost's expression came to, in a finished stage; None where that isn't a number."""


@dataclass(slots=True)
class Score:
    stages: tuple[StageScore, ...]
    steps: int
    success: bool | None
    r_self: float
    r_ext: float
    gap: float
    """How near the first unfinished stage came to its end condition, in that condition's units."""
    breach: int | None
    """The step that first broke a hard limit."""

    @property
    def cost(self) -> float:
        """−log R_ext, which doesn't underflow."""
        return sum(stage.cost for stage in self.stages)

    @property
    def won(self) -> bool:
        """A success within the hard limits."""
        return bool(self.success) and self.breach is None


def r_ext(stage_costs: Iterable[float]) -> float:
    """∏ exp(−Cᵢ)."""
    return math.exp(-sum(stage_costs))


def excess(value: float, cost: Cost) -> float:
    """The weighted amount by which `value` breaks its threshold. What isn't a number counts as the worst."""
    if math.isnan(value):
        return math.inf
    over = value - cost.at_most if cost.at_most is not None else 0.0
    under = cost.at_least - value if cost.at_least is not None else 0.0
    return cost.weight * max(over, under, 0.0)


def _bounded(amount: float) -> float:
    """amount / (1 + amount): about equal to a small amount, and always below 1."""
    amount = min(amount, MOST_CHARGED)
    return amount / (1 + amount)


def stage_cost(measured: Iterable[tuple[Cost, float]]) -> float:
    """Of a finished stage, from its costs and their values."""
    return _bounded(sum(excess(value, cost) for cost, value in measured))


def check_stages_end(task: str, scores: Iterable[Score]) -> None:
    """A stage that even successes never finish has a wrong `until`, and hides all the costs from there on."""
    successes = [each for each in scores if each.success]
    if len(successes) < _ENOUGH_SUCCESSES:
        return
    for attempts in zip(*(each.stages for each in successes), strict=True):
        if not any(stage.finished for stage in attempts):
            raise GrapeError(
                f"On {task!r}, the stage {attempts[0].name!r} ended in none of {len(successes)} successes, "
                "so its costs and later ones would never count. Loosen its `until`, and start a new run."
            )
