"""What a run's method takes from a ranked group: the pairs, and the attempts to imitate."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from grape_vla import reward
from grape_vla.config import Config
from grape_vla.objectives import Weights
from grape_vla.pairs import anchors, pairs
from grape_vla.score import Score

PUBLISHED = Weights(r_self=0.01, r_ext=0.01, success=2)


class Lesson(NamedTuple):
    """By index in the group."""

    pairs: list[tuple[int, int]]
    anchors: list[int]


def _best_against_worst(group: Sequence[Score]) -> Lesson:
    """By the raw terms, as published."""
    raw = [reward.r_gcpg(PUBLISHED, each.r_self, each.r_ext, bool(each.success)) for each in group]
    made = pairs(raw, [each.success for each in group], margin=0)
    return Lesson(sorted(made, key=lambda pair: raw[pair[1]] - raw[pair[0]])[:1], anchors(group, raw))


def _random_pair(group: Sequence[Score], seed: int) -> Lesson:
    wins = [index for index, each in enumerate(group) if each.won]
    losses = [index for index, each in enumerate(group) if each.success is not None and not each.won]
    if not (wins and losses):
        return Lesson([], [])
    chosen, rejected = map(Random(seed).choice, (wins, losses))
    return Lesson([(chosen, rejected)], [chosen])


def _ranked(group: Sequence[Score], weights: Weights, config: Config) -> Lesson:
    match config.ablation:
        case "no-r-self":
            rewards = reward.rewards(group, weights.model_copy(update={"r_self": 0}))
        case "no-r-ext":
            rewards = reward.without_r_ext(group, weights)
        case "no-success":
            rewards = reward.without_success(group, weights)
        case _:
            rewards = reward.rewards(group, weights)
    return Lesson(pairs(rewards, [each.success for each in group]), anchors(group, rewards))


def lesson(group: Sequence[Score], weights: Weights, config: Config, seed: int) -> Lesson:
    """`seed` tells the group from others."""
    if config.method == "paper":
        taught = _best_against_worst(group)
    elif config.ablation == "random-pair":
        taught = _random_pair(group, seed)
    else:
        taught = _ranked(group, weights, config)
    if config.training.imitate == "wins":
        return Lesson(taught.pairs, [index for index, each in enumerate(group) if each.won])
    return taught
