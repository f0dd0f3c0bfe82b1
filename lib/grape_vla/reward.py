"""R_GCPG, derived within a group of attempts from one start.

Raw terms don't mix: R_self grows with length, and R_ext spans orders of magnitude. So attempts are first
sorted by how far they got, and R_ext and R_self, scaled to 0–1, order those that got equally far.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from grape_vla.objectives import Weights
from grape_vla.score import Score

# Differences smaller than these are noise, and aren't stretched to the full scale.
_GAP_RESOLUTION = 0.005
_COST_SCALE = 0.05
_SELF_SCALE = 0.5  # Nats a step.

Standing = tuple[int, bool, bool, int]


@dataclass(frozen=True)
class Terms:
    """An attempt's three terms, on its group's scale."""

    r_self: float
    r_ext: float
    success: float

    def weighted(self, weights: Weights) -> "Terms":
        """These add up to the reward."""
        return Terms(weights.r_self * self.r_self, weights.r_ext * self.r_ext, weights.success * self.success)


def standing(score: Score) -> Standing:
    """How far an attempt got; greater is better. Only stages finished before a breach count."""
    if score.won:
        return len(score.stages), True, True, 0
    clean = score.breach is None
    last = score.steps if score.breach is None else score.breach
    credit = sum(stage.finished and stage.end <= last for stage in score.stages)
    return credit, clean, bool(score.success), 0 if score.success else -round(score.gap / _GAP_RESOLUTION)


def r_gcpg(weights: Weights, r_self: float, r_ext: float, success: float) -> float:
    return weights.r_self * r_self + weights.r_ext * r_ext + weights.success * success


def _scaled(value: float, among: Sequence[float], least_range: float) -> float:
    """1 for the greatest of `among`, down to 0 for the least."""
    return 1 - (max(among) - value) / max(max(among) - min(among), least_range)


def terms(group: Sequence[Score]) -> list[Terms]:
    """The success term is 1 for a win, 0 for the furthest of the rest, and 1 less for each place behind.

    Attempts whose outcome is unknown are ranked among themselves, from a half down.
    """
    known = iter(_terms([score for score in group if score.success is not None], 0))
    others = iter(_terms([score for score in group if score.success is None], 0.5))
    return [next(others if score.success is None else known) for score in group]


def _terms(group: Sequence[Score], furthest: float) -> list[Terms]:
    standings = [standing(score) for score in group]
    places = sorted({own for own, score in zip(standings, group, strict=True) if not score.won}, reverse=True)
    result = []
    for own, score in zip(standings, group, strict=True):
        peers = [peer for theirs, peer in zip(standings, group, strict=True) if theirs == own]
        likelihood = _scaled(score.r_self / score.steps, [p.r_self / p.steps for p in peers], _SELF_SCALE)
        thrift = _scaled(-score.cost, [-peer.cost for peer in peers], _COST_SCALE)
        result.append(Terms(likelihood, thrift, 1 if score.won else furthest - places.index(own)))
    return result


def without_success(group: Sequence[Score], weights: Weights) -> list[float]:
    """R_self and R_ext alone, each scaled over the whole group."""
    likelihoods, thrifts = [each.r_self / each.steps for each in group], [-each.cost for each in group]
    return [
        r_gcpg(weights, _scaled(own, likelihoods, _SELF_SCALE), _scaled(thrift, thrifts, _COST_SCALE), 0)
        for own, thrift in zip(likelihoods, thrifts, strict=True)
    ]


def without_r_ext(group: Sequence[Score], weights: Weights) -> list[float]:
    """R_self and whether it won. Stages and costs play no part, so failures stand level."""
    likelihoods = [each.r_self / each.steps for each in group]
    return [
        r_gcpg(weights, _scaled(own, likelihoods, _SELF_SCALE), 0, score.won)
        for own, score in zip(likelihoods, group, strict=True)
    ]


def rewards(group: Sequence[Score], weights: Weights) -> list[float]:
    return [r_gcpg(weights, each.r_self, each.r_ext, each.success) for each in terms(group)]


def preference(first: Score, second: Score) -> int:
    """1 if the objective prefers `first`, -1 if `second`, else 0. R_self doesn't compare across policies."""
    ours, theirs = ((standing(score), -round(score.cost, 3)) for score in (first, second))
    return (ours > theirs) - (ours < theirs)
