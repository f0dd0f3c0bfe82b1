"""Judges a plan by how it ranks made-up motions, against a sentence's labels. It never reads the
plan's text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
from motions import STAGES, Motion

from grape_vla.costs import Role, Span, compile_expression
from grape_vla.objectives import Plan
from grape_vla.scoring import score
from grape_vla.trajectory import Floats
from grape_vla.writing.accounts import Reading

AGREES, OPPOSES = 0.9, 0.25
"""Shares of the pairs that the label and the plan both put in an order."""
_ORDERS = 0.1  # The least share of the label's pairs that the plan must put in an order.
_SAME_SIDE = 0.98  # With a number: the share of motions that both charge, or both don't.

Json = dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    right: bool
    inverted: bool
    why: str


def _readings(wish: Json, motions: Sequence[Motion]) -> Iterator[Floats]:
    """Each motion's badness, under each fair reading: over the stages as one, and summed over them."""
    sign, keypoints = 1 if wish["want"] == "low" else -1, motions[0].trajectory.tracks.positions
    for text in wish["any_of"]:
        expression = compile_expression(text, keypoints, Role.COST)
        for stages in wish["stages"]:
            at = range(5) if stages in ("always", ["always"]) else [STAGES.index(name) for name in stages]
            for spans in dict.fromkeys([((min(at), max(at)),), tuple((each, each) for each in at)]):
                values = sign * np.array(
                    [
                        [
                            expression(Span(m.trajectory.tracks, m.bounds[a], m.bounds[b + 1]))
                            for a, b in spans
                        ]
                        for m in motions
                    ],
                    float,
                )
                # Where the user gave no number, any threshold is fair.
                free = np.quantile(values, [0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95])
                given = free[0] if wish.get("number") is None else sign * wish["number"]
                for threshold in [given] if "number" in wish else free:
                    yield np.maximum(values - threshold, 0).sum(1)


def _parts(plan: Plan, groups: Sequence[Sequence[Reading]], motions: Sequence[Motion]) -> Iterator[Floats]:
    """What the plan charges each motion, with only one wish's costs and limits left in."""
    for group in groups:
        own = {
            (stage, each.expression, each.at_least, each.at_most) for each in group for stage in each.stages
        }
        stages = (
            replace(
                s,
                costs=tuple(
                    p for p in s.costs if (s.name, p.cost.expression, p.cost.at_least, p.cost.at_most) in own
                ),
            )
            for s in plan.stages
        )
        hard = {each.expression for each in group if each.hard}
        only = Plan(tuple(stages), tuple(limit for limit in plan.limits if limit.text in hard))
        scores = [score(each.trajectory, only) for each in motions]
        yield np.array([each.cost + (each.breach is not None) for each in scores])


def _agreement(ours: Floats, theirs: Floats) -> tuple[float, float]:
    a, b = (np.sign(np.round(each[:, None] - each, 9)) for each in (ours, theirs))
    both = np.count_nonzero(a * b)
    return (np.count_nonzero(a * b > 0) / both, both / np.count_nonzero(b)) if both else (0.5, 0.0)


def _matches(ours: Floats, theirs: Floats, numbered: bool) -> bool:
    agrees, orders = _agreement(ours, theirs)
    charged, wanted = ours > 1e-9, theirs > 1e-9
    same_side = np.mean(charged == wanted) >= _SAME_SIDE
    return agrees >= AGREES and orders >= _ORDERS and bool(same_side or not numbered)


def _opposes(ours: Floats, theirs: Floats) -> bool:
    agrees, orders = _agreement(ours, theirs)
    return agrees <= OPPOSES and orders >= _ORDERS


def judge(
    plan: Plan, readings: Sequence[Reading], wishes: Sequence[Json], motions: Sequence[Motion]
) -> Verdict:
    """`readings` tell which costs belong to one wish. Each wish must be labelled, and each label met."""
    groups = [list(group) for _, group in groupby((r for r in readings if r.expression), lambda r: r.wish)]
    parts = list(_parts(plan, groups, motions))
    met = [
        [
            any(_matches(part, reading, "number" in wish) for reading in _readings(wish, motions))
            for wish in wishes
        ]
        for part in parts
    ]
    unmet = [wish for column, wish in enumerate(wishes) if not any(row[column] for row in met)]
    unasked = [index for index, row in enumerate(met) if not any(row)]
    plain = [reading for wish in unmet for reading in _readings(wish | {"number": None}, motions)]
    faults = [f"nothing ranks as {wish['any_of'][0]}" for wish in unmet]
    faults += [f"{groups[index][0].expression} was not asked for" for index in unasked]
    inverted = any(_opposes(parts[index], reading) for index in unasked for reading in plain)
    return Verdict(not faults, inverted, "; ".join(faults))
