"""Why one attempt of a group outranks another."""

import math
from dataclasses import dataclass
from typing import Literal

from grape_vla.costs.english import amount, unit_of
from grape_vla.objectives.plan import Plan
from grape_vla.reward import Terms, standing
from grape_vla.score import Score, excess


@dataclass(frozen=True)
class Reason:
    term: Literal["success", "r_ext", "r_self"]
    english: str
    """Of the better attempt, which it calls "it"."""


def _got_further(better: Score, worse: Score) -> str:
    if (better.success is None) != (worse.success is None):
        return "One outcome is unknown, so the two aren't paired unless you say which is better."
    ours, theirs = standing(better)[0], standing(worse)[0]
    if better.breach is None and worse.breach is not None and (better.won or ours == theirs):
        return f"It kept the hard limits, and the other broke one at step {worse.breach + 1}."
    if better.success and not worse.success and (better.won or ours == theirs):
        return "It succeeded, and the other didn't."
    if ours != theirs:
        within = " before any hard limit was broken" * (better.breach is not None or worse.breach is not None)
        return f"It finished {ours} of {len(better.stages)} stages{within}, and the other {theirs}."
    both = "Both outcomes are unknown" if better.success is None else "Both failed"
    return f"{both}, and it came nearer to the end of the stage that it was in."


def _cost_less(plan: Plan, better: Score, worse: Score) -> str:
    """Names the cost on which it saved most, in the stage where it saved most."""
    stages = zip(plan.stages, better.stages, worse.stages, strict=True)
    stage, ours, theirs = max(stages, key=lambda each: each[2].cost - each[1].cost)
    if not (ours.finished and theirs.finished and stage.costs):
        return f"It got further in the stage “{stage.name}”."
    measured = []
    for cost in (planned.cost for planned in stage.costs):
        name = cost.name or cost.expression
        own, other = (math.nan if v is None else v for v in (ours.values[name], theirs.values[name]))
        unit = unit_of(cost.expression)
        said = f"“{name}” in the stage “{stage.name}”: {amount(own, unit)} against {amount(other, unit)}"
        measured.append((min(excess(other, cost), 1e9) - min(excess(own, cost), 1e9), said))
    return f"It did better on {max(measured)[1]}."


def reason(plan: Plan, better: tuple[Score, Terms], worse: tuple[Score, Terms]) -> Reason:
    """The terms are weighted."""
    (ours, our_terms), (theirs, their_terms) = better, worse
    if our_terms.success > their_terms.success:
        return Reason("success", _got_further(ours, theirs))
    if our_terms.r_ext - their_terms.r_ext > max(our_terms.r_self - their_terms.r_self, 0):
        return Reason("r_ext", _cost_less(plan, ours, theirs))
    return Reason("r_self", "The policy was surer of its actions, and the costs differ too little to decide.")
