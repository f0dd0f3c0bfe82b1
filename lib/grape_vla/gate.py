"""Decides whether a candidate replaces its parent, from their attempts at the same fresh starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from grape_vla.evaluation import Z95, Estimate, Outcome, rate_difference


@dataclass(frozen=True)
class Decision:
    promoted: bool
    verdict: Literal["better", "inconclusive", "worse"]
    reason: str
    measure: Estimate
    """The share of starts where the objective prefers the candidate, less that for the parent."""


def _below(change: Estimate, floor: float) -> bool:
    """By more than one standard error."""
    assert change.value is not None and change.low is not None and change.high is not None
    return change.value < floor - (change.high - change.low) / (2 * Z95)


def decide(
    preferences: Sequence[int],
    candidate: Sequence[Outcome],
    parent: Sequence[Outcome],
    base: Sequence[Outcome],
    margin: float,
) -> Decision:
    """`preferences` holds, for each start, 1 if the objective prefers the candidate and -1 if the parent.

    Proof of a gain isn't required, or noise would stall a run. The base is checked as well as the parent,
    or small losses could add up.
    """
    measure = rate_difference(preferences)
    assert measure.low is not None and measure.high is not None
    tally = f"preferred on {preferences.count(1)} of the starts, its parent on {preferences.count(-1)}"
    doubts = [(measure.high < 0, tally)] if _below(measure, 0) else []
    for name, other in (("parent", parent), ("base", base)):
        changes: dict[str, list[int]] = {}
        for ours, theirs in zip(candidate, other, strict=True):
            changes.setdefault(ours.start.task, []).append(bool(ours.success) - bool(theirs.success))
        for task, changed in changes.items():
            change = rate_difference(changed)
            assert change.value is not None and change.high is not None
            if _below(change, -margin):
                fall = f"success on {task} is {-100 * change.value:.0f} points below its {name}'s"
                doubts.append((change.high < 0, fall))
    if doubts:
        proven, reason = max(doubts, key=lambda doubt: doubt[0])
        return Decision(False, "worse" if proven else "inconclusive", reason, measure)
    return Decision(True, "better" if measure.low > 0 else "inconclusive", tally, measure)
