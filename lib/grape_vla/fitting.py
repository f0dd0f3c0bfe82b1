"""How often an objective agrees with a user's pair labels, and weights and thresholds that agree more."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from grape_vla.errors import GrapeError
from grape_vla.objectives import Objective, Plan
from grape_vla.objectives.objective import Cost
from grape_vla.reward import preference, standing
from grape_vla.score import Score, stage_cost
from grape_vla.trajectory import Floats

MIN_PAIRS = 8
FOLDS = 4
_DECISIVE = 0.03  # A difference in cost that a user would notice.
_STIFFNESS = 0.5  # How firmly each number is held to what it was, in labels' worth.

Refit = dict[Cost, Cost]


@dataclass(frozen=True)
class Judged:
    """A pair as the user ordered it, scored under the objective."""

    plan: Plan
    chosen: Score
    rejected: Score


@dataclass(frozen=True)
class Agreement:
    pairs: int
    agrees: int
    disagrees: int
    ties: int
    rate: float | None
    """Null with no labels. A tie is no agreement."""

    @classmethod
    def of(cls, preferences: Sequence[int]) -> "Agreement":
        agrees, total = preferences.count(1), len(preferences)
        return cls(
            total, agrees, preferences.count(-1), preferences.count(0), agrees / total if total else None
        )


def _measured(plan: Plan, scored: Score) -> list[list[tuple[Cost, float]]]:
    """For each finished stage, its costs with their values."""
    found = []
    for stage, result in zip(plan.stages, scored.stages, strict=True):
        if result.finished:
            values = (
                (each.cost, result.values[each.cost.name or each.cost.expression]) for each in stage.costs
            )
            found.append([(cost, np.nan if value is None else value) for cost, value in values])
    return found


def preferences(pairs: Sequence[Judged], refit: Refit | None = None) -> list[int]:
    def again(plan: Plan, scored: Score) -> Score:
        charges = (
            stage_cost(((refit or {}).get(c, c), v) for c, v in each) for each in _measured(plan, scored)
        )
        stages = tuple(replace(each, cost=next(charges)) if each.finished else each for each in scored.stages)
        return replace(scored, stages=stages)

    return [preference(again(each.plan, each.chosen), again(each.plan, each.rejected)) for each in pairs]


def _fit(pairs: Sequence[Judged]) -> Refit:
    """Bradley–Terry on the difference in cost. A weight stays positive and a bound stays on its side, so no
    fit can turn a cost into its opposite."""
    rows = [
        (2 * index + side, (2 * index + side, stage), cost, value)
        for index, pair in enumerate(pairs)
        for side, scored in enumerate((pair.chosen, pair.rejected))
        for stage, measured in enumerate(_measured(pair.plan, scored))
        for cost, value in measured
        if np.isfinite(value)
    ]
    if not rows:
        return {}
    costs = list(dict.fromkeys(row[2] for row in rows))
    stages = {key: number for number, key in enumerate(dict.fromkeys(row[1] for row in rows))}
    which, stage_of = (
        np.array([costs.index(row[2]) for row in rows]),
        np.array([stages[row[1]] for row in rows]),
    )
    values, attempt_of = np.array([row[3] for row in rows]), np.array([key[0] for key in stages])
    spread = np.array([values[which == index].std() for index in range(len(costs))])
    weights = np.array([cost.weight for cost in costs])
    lows = np.array([-np.inf if cost.at_least is None else cost.at_least for cost in costs])
    highs = np.array([np.inf if cost.at_most is None else cost.at_most for cost in costs])

    def numbers(changes: Floats) -> tuple[Floats, Floats, Floats]:
        """A change is a weight's logarithm, or how far a bound tightens, in spreads of its values."""
        heavier, tighter = changes.reshape(2, -1)
        shift = np.minimum(tighter * spread, (highs - lows) / 2)
        return weights * np.exp(heavier), lows + shift, highs - shift

    def loss(changes: Floats) -> float:
        weight, low, high = (each[which] for each in numbers(changes))
        owed = np.bincount(stage_of, weight * np.maximum(np.maximum(values - high, low - values), 0))
        chosen, rejected = np.bincount(attempt_of, owed / (1 + owed), 2 * len(pairs)).reshape(-1, 2).T
        return float(
            np.logaddexp(0, (chosen - rejected) / _DECISIVE).sum() + _STIFFNESS * np.log1p(changes**2).sum()
        )

    # A threshold that no attempt reaches has no slope, so the search also starts from among the values.
    middles = np.array([np.median(values[which == index]) for index in range(len(costs))])
    to_middle = np.minimum(highs - middles, middles - lows) / np.where(spread > 0, spread, np.inf)
    starts = (np.concatenate([0 * spread, tighter]) for tighter in (0 * spread, to_middle, to_middle + 2))
    bounds = [(-6.0, 6.0)] * len(costs) + [(None, None)] * len(costs)
    best = min((minimize(loss, start, bounds=bounds) for start in starts), key=lambda found: found.fun)
    refit = {}
    for cost, *found in zip(costs, *numbers(best.x), strict=True):
        named = zip(("weight", "at_least", "at_most"), found, strict=True)
        refit[cost] = cost.model_copy(update={key: float(f"{n:.3g}") for key, n in named if np.isfinite(n)})
    return refit if preferences(pairs, refit).count(1) > preferences(pairs).count(1) else {}


def _open_to_costs(pairs: Sequence[Judged]) -> list[Judged]:
    """Success, progress and hard limits come before any cost, and decide the rest."""
    return [each for each in pairs if standing(each.chosen) == standing(each.rejected)]


def fit(objective: Objective, pairs: Sequence[Judged]) -> tuple[Objective, Agreement, Agreement]:
    """The fitted objective; its agreement; and that of fits on pairs that they weren't shown."""
    if (usable := len(_open_to_costs(pairs))) < MIN_PAIRS:
        raise GrapeError(
            f"A fit needs {MIN_PAIRS} labelled pairs whose attempts got equally far, such as two successes. "
            f"There are {usable}, among {len(pairs)} labelled pairs."
        )
    unseen = []
    for fold in range(FOLDS):
        shown = [pair for index, pair in enumerate(pairs) if index % FOLDS != fold]
        unseen += preferences(pairs[fold::FOLDS], _fit(_open_to_costs(shown)))
    refit = _fit(_open_to_costs(pairs))

    def changed(costs: Sequence[Cost]) -> tuple[Cost, ...]:
        return tuple(refit.get(cost, cost) for cost in costs)

    stages = tuple(stage.model_copy(update={"costs": changed(stage.costs)}) for stage in objective.stages)
    fitted = objective.model_copy(update={"stages": stages, "costs": changed(objective.costs)})
    return fitted, Agreement.of(preferences(pairs, refit)), Agreement.of(unseen)
