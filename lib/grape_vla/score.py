"""Scores one trajectory under one plan: its stages, their costs, R_ext and R_self."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from grape_vla.costs import Span
from grape_vla.errors import GrapeError
from grape_vla.objectives.objective import Cost
from grape_vla.objectives.plan import Plan, PlannedStage
from grape_vla.trajectory import Floats, Trajectory

# A finished stage costs less than UNFINISHED however badly it went, so giving up never pays.
UNFINISHED, UNREACHED = 1.0, 2.0
_ENOUGH_SUCCESSES = 10


@dataclass(frozen=True)
class StageScore:
    name: str
    start: int
    end: int
    """It covers the steps from `start` up to but not including `end`. Unreached, it covers none."""
    finished: bool
    cost: float
    values: dict[str, float | None]
    """What each cost's expression came to, in a finished stage; None where that isn't a number."""


@dataclass(frozen=True)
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


def r_self(log_probs: Floats) -> float:
    """log π(ζ), under the policy that sampled ζ."""
    return float(np.sum(log_probs, dtype=np.float64))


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
    amount = min(amount, 1e9)
    return amount / (1 + amount)


def stage_cost(measured: Iterable[tuple[Cost, float]]) -> float:
    """Of a finished stage, from its costs and their values."""
    return _bounded(sum(excess(value, cost) for cost, value in measured))


def _finished(stage: PlannedStage, span: Span) -> StageScore:
    measured = [(planned.cost, float(planned.expression(span))) for planned in stage.costs]
    values = {
        cost.name or cost.expression: value if math.isfinite(value) else None for cost, value in measured
    }
    return StageScore(stage.name, span.start, span.end, True, stage_cost(measured), values)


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


def score(trajectory: Trajectory, plan: Plan, ends: Mapping[str, int] | None = None) -> Score:
    """`ends` holds the steps at which a user says that stages ended, by name. They outrank `until`."""
    whole, success = Span.whole(trajectory.tracks), trajectory.success
    stages: list[StageScore] = []
    start, gap = 0, 0.0
    for stage in plan.stages:
        if stages and not stages[-1].finished:
            stages.append(StageScore(stage.name, whole.end, whole.end, False, UNREACHED, {}))
            continue
        asked = replace(whole, stage=stage.name)
        if stage.until is None or stage is plan.stages[-1]:
            # With no outcome to go by, the last stage is held to its condition alone.
            ended = (not stage.until or stage.until(asked)[start:].any()) if success is None else success
            end = whole.end if ended else None
        elif ends and stage.name in ends:
            end = min(max(ends[stage.name], start), whole.end)
        else:
            met = np.flatnonzero(stage.until(asked)[start:])
            end = start + int(met[0]) if met.size else None
        if end is None:
            gap = float(stage.until.gap(asked)[start:].min()) if stage.until else 0.0
            stages.append(StageScore(stage.name, start, whole.end, False, UNFINISHED + _bounded(gap), {}))
        else:
            stages.append(_finished(stage, Span(whole.tracks, start, end)))
            start = end
    broken = [int(rows.argmax()) for limit in plan.limits if (rows := limit(whole)[1:]).any()]
    return Score(
        stages=tuple(stages),
        steps=trajectory.steps,
        success=success,
        r_self=r_self(trajectory.log_probs),
        r_ext=r_ext(stage.cost for stage in stages),
        gap=gap,
        breach=min(broken, default=None),
    )
