"""From a group's rewards to what training learns from."""

from collections.abc import Sequence
from itertools import permutations
from statistics import median

from grape_vla.score import Score

MIN_MARGIN = 0.06
"""Closer rewards are a tie. At the default weights, R_self alone can't make a pair."""


def pairs(
    rewards: Sequence[float], outcomes: Sequence[bool | None] = (), margin: float = MIN_MARGIN
) -> list[tuple[int, int]]:
    """Every (chosen, rejected) in the group, by index. An unknown outcome is paired only with another."""
    unknown = {index for index, outcome in enumerate(outcomes) if outcome is None}
    return [
        (a, b)
        for a, b in permutations(range(len(rewards)), 2)
        if rewards[a] - rewards[b] > margin and (a in unknown) == (b in unknown)
    ]


def anchors(group: Sequence[Score], rewards: Sequence[float]) -> list[int]:
    """The better half of the wins. To imitate the others would pull against the objective."""
    wins = [index for index, score in enumerate(group) if score.won]
    return [index for index in wins if rewards[index] >= median(rewards[win] for win in wins)]
