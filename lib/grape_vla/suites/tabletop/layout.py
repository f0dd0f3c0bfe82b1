"""The tasks, and what a seed puts on the table for each."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from grape_vla.suites.tabletop.catalogue import CATALOGUES, Item

Spot = tuple[float, float]
"""x (across the table) and y (away from the robot), in metres."""

_EDGE, _DEPTH = 0.22, (0.55, 0.77)


@dataclass(frozen=True)
class Rules:
    instruction: str
    colour: str | None = None
    """If set, the scene has two objects and no obstacle, and this one must be moved."""
    slide: bool = False
    """The object must stay on the table."""


RULES = {
    "pick-place": Rules("pick up the puck and put it on the mat"),
    "slide": Rules("slide the puck to the mat", slide=True),
    "place-red": Rules("put the red puck on the mat", colour="red"),
    "place-blue": Rules("put the blue puck on the mat", colour="blue"),
}


@dataclass(frozen=True)
class Placed:
    item: Item
    colour: str
    spot: Spot


@dataclass(frozen=True)
class Layout:
    instruction: str
    target: Placed
    goal: Spot
    distractor: Placed | None = None
    obstacle: Spot | None = None


def _apart(count: int, rng: np.random.Generator) -> list[Spot]:
    """Spots anywhere on the table, with room for the open gripper between any two."""
    while True:
        spots = [(rng.uniform(-_EDGE, _EDGE), rng.uniform(*_DEPTH)) for _ in range(count)]
        if all(math.dist(a, b) > 0.11 for a, b in combinations(spots, 2)):
            return spots


def draw_layout(task: str, split: str, rng: np.random.Generator) -> Layout:
    rules, catalogue = RULES[task], CATALOGUES[split]
    item = catalogue.items[rng.integers(len(catalogue.items))]
    wordings = catalogue.slide if rules.slide else catalogue.place
    wording = wordings[rng.integers(len(wordings))]
    if rules.colour:
        # Both colours' tasks make the same draws, so a seed gives them the same scene.
        goal, *spots = _apart(3, rng)
        mine, other = spots if rules.colour == "red" else reversed(spots)
        return Layout(
            wording.format(f"{rules.colour} {item.noun}"),
            Placed(item, rules.colour, mine),
            goal,
            distractor=Placed(item, catalogue.rivals[rules.colour], other),
        )
    spot, goal = (
        (side * rng.uniform(0.12, _EDGE), rng.uniform(*_DEPTH)) for side in rng.permutation([-1, 1])
    )
    colour = catalogue.colours[rng.integers(len(catalogue.colours))]
    name = f"{colour} {item.noun}" if rng.random() < 0.5 else item.noun
    # The vase stands less than its own radius from the straight way to the goal.
    x, y = np.add(spot, rng.uniform(0.42, 0.58) * np.subtract(goal, spot))
    obstacle = (float(x), float(y) + rng.uniform(-0.015, 0.015))
    return Layout(wording.format(name), Placed(item, colour, spot), goal, obstacle=obstacle)
