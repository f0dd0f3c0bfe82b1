"""Sets a cost's weight, and any threshold that the user didn't give, from the policy's own rollouts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grape_vla.costs import Role, Span, compile_expression
from grape_vla.costs.english import amount
from grape_vla.objectives.objective import Cost
from grape_vla.score import Score
from grape_vla.writing.charges import Charge
from grape_vla.writing.scene import Scene
from grape_vla.writing.wishes import Refusal

AMBITION = 0.5
"""How far past the typical attempt a threshold is set, as a share of its value. Attempts that pass a
threshold all tie, so one that the policy already meets would teach nothing."""

_BAD_CHARGE = 0.6  # What the worst tenth of attempts are charged: far from ties, and from the bound.
_ENOUGH = 4
_SATURATED = 0.9  # The share of a bad attempt's charge that even a good one pays.


@dataclass(frozen=True)
class Calibrated:
    cost: Cost
    typical: float | None
    """The median attempt's value, in its worst stage."""
    warning: str | None


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _values(charge: Charge, scene: Scene, scores: Sequence[Score]) -> list[float]:
    """For each attempt that finished one of the stages, its worst."""
    expression = compile_expression(charge.expression, scene.task.keypoints, Role.COST)
    worst, found = max if charge.wish.want.low else min, []
    for rollout, scored in zip(scene.rollouts, scores, strict=True):
        spans = [each for each in scored.stages if each.finished and each.name in charge.stages]
        if spans:
            found.append(
                worst(float(expression(Span(rollout.tracks, each.start, each.end))) for each in spans)
            )
    return found


def calibrate(charge: Charge, scene: Scene, scores: Sequence[Score]) -> Calibrated:
    """`scores` holds the stages of the scene's rollouts."""
    wish, values, threshold = charge.wish, _values(charge, scene, scores), charge.threshold
    sign, resolution = (1 if wish.want.low else -1), wish.measure.resolution
    typical = float(np.median(values)) if len(values) >= _ENOUGH else None
    if threshold is None:
        if typical is None:
            raise Refusal(
                f"{wish.clause!r} gives no number, and only {len(values)} of the policy's {len(scores)} "
                f"attempts finished the stage {charge.stages[0]!r}, too few to take one from. Give a number."
            )
        threshold = _rounded(max(typical * (1 - sign * AMBITION), resolution if sign > 0 else 5 * resolution))
        threshold = min(threshold, 1) if wish.function == "opening" else threshold
    excesses = np.maximum(sign * (np.array(values or [threshold]) - threshold), 0)
    good, bad = np.quantile(excesses, [0.1, 0.9])
    weight = _rounded(_BAD_CHARGE / max(bad, 5 * resolution, 0.2 * threshold))
    warning, unit = None, wish.measure.unit
    if typical is None:
        warning = f"Too few of the policy's attempts finish {charge.stages[0]!r} to try it on."
    elif not excesses.any():
        closest = amount(sign * max(sign * value for value in values), unit)
        warning = f"It is constant: none of {len(values)} attempts breaks it (the worst has {closest})."
    elif good > _SATURATED * bad > 0:
        warning = f"It is saturated: the attempts break it alike (at about {amount(typical, unit)})."
    side = "at_most" if wish.want.low else "at_least"
    cost = Cost.model_validate({"expression": charge.expression, side: threshold, "weight": weight})
    return Calibrated(cost, typical, warning)
