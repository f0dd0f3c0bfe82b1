"""How each cost of a plan went over the course of one trajectory."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from grape_vla.costs import Span
from grape_vla.costs.english import say_cost, unit_of
from grape_vla.costs.expression import reduced
from grape_vla.objectives.objective import Cost
from grape_vla.objectives.plan import Plan, PlannedCost
from grape_vla.score import Score, StageScore, excess
from grape_vla.trajectory import Floats, Tracks

_RUNNING_POINTS = 200  # Each is a pass over the tracks.


@dataclass(frozen=True)
class Segment:
    """A cost within one stage. Step 0 is the initial scene."""

    stage: str
    steps: list[int]
    values: list[float | None]
    value: float | None
    """What the stage was judged on. Null if it wasn't finished, or that isn't a number."""
    violation: int | None
    """The step that best shows why it was charged. Null if it wasn't."""


@dataclass(frozen=True)
class Curve:
    name: str
    english: str
    unit: str
    at_least: float | None
    at_most: float | None
    running: bool
    """Whether the values are the cost's so far in the stage, or what it sums up at each step."""
    segments: list[Segment]


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _worst(reduction: str | None, values: Floats, cost: Cost, value: float) -> int:
    too_high = cost.at_most is not None and value > cost.at_most
    if reduction is None:
        return int(np.argmax(values > cost.at_most)) if too_high and cost.at_most is not None else -1
    if reduction in ("first", "last"):
        return 0 if reduction == "first" else -1
    highest = too_high if reduction == "mean" else reduction == "max"
    return int(np.argmax(values) if highest else np.argmin(values))


def _segment(planned: PlannedCost, stage: StageScore, tracks: Tracks, keypoints: Collection[str]) -> Segment:
    span = Span(tracks, stage.start, stage.end)
    reduction, inner = reduced(planned.expression, keypoints) or (None, None)
    if inner:
        steps = np.arange(stage.start, stage.end + 1) if reduction == "first" else np.flatnonzero(span.rows)
        values = np.asarray(inner(span), float)[steps]
    else:
        steps = np.unique(np.linspace(stage.start, stage.end, _RUNNING_POINTS).round().astype(int))
        values = np.array([planned.expression(Span(tracks, stage.start, end)) for end in steps], float)
    value = float(planned.expression(span))
    charged = stage.finished and excess(value, planned.cost) > 0
    return Segment(
        stage.name,
        steps.tolist(),
        list(map(_number, values)),
        _number(value) if stage.finished else None,
        int(steps[_worst(reduction, values, planned.cost, value)]) if charged else None,
    )


def curves(tracks: Tracks, plan: Plan, score: Score) -> list[Curve]:
    """A curve for each cost, with a segment for each of its stages that the attempt reached."""
    found: dict[Cost, Curve] = {}
    keypoints, reached = tracks.keypoints, True
    for stage, scored in zip(plan.stages, score.stages, strict=True):
        for planned in stage.costs:
            cost, text = planned.cost, planned.expression.text
            if cost not in found:
                english = say_cost(text, cost.at_least, cost.at_most, {})
                running = reduced(planned.expression, keypoints) is None
                found[cost] = Curve(
                    cost.name or text, english, unit_of(text), cost.at_least, cost.at_most, running, []
                )
            if reached:
                found[cost].segments.append(_segment(planned, scored, tracks, keypoints))
        reached = scored.finished
    return list(found.values())
