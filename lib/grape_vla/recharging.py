"""New thresholds and weights change no measurement, so scores under them need no pass over the tracks."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from grape_vla.objectives import Objective, Weights
from grape_vla.objectives.objective import Cost
from grape_vla.score import Score, StageScore, r_ext, stage_cost


@dataclass(frozen=True)
class Place:
    """Of a cost in its objective."""

    stage: int | None
    """Null for one that is charged in every stage."""
    cost: int

    @property
    def name(self) -> str:
        return f"{self.stage}.{self.cost}"


def placed(objective: Objective) -> Iterator[tuple[Place, Cost]]:
    for stage, costs in (*enumerate(stage.costs for stage in objective.stages), (None, objective.costs)):
        for at, cost in enumerate(costs):
            yield Place(stage, at), cost


def measuring(objective: Objective) -> Objective:
    """Only what decides the measurements. Each cost is named after its place."""

    def bare(stage: int | None, costs: tuple[Cost, ...]) -> tuple[Cost, ...]:
        neutral = {"at_most": 0.0, "at_least": None, "weight": 1.0}
        return tuple(
            cost.model_copy(update=neutral | {"name": Place(stage, at).name}) for at, cost in enumerate(costs)
        )

    return Objective(
        name="draft",
        prompt="-",
        weights=Weights(),
        stages=tuple(
            stage.model_copy(update={"costs": bare(at, stage.costs)})
            for at, stage in enumerate(objective.stages)
        ),
        costs=bare(None, objective.costs),
        limits=tuple(limit.model_copy(update={"name": None}) for limit in objective.limits),
    )


def is_rechargeable(measured: Score) -> bool:
    """A score doesn't say which non-number a value was, and ∞ meets a threshold that NaN doesn't."""
    return all(None not in stage.values.values() for stage in measured.stages)


def recharged(measured: Score, costs: Mapping[str, Cost]) -> Score:
    """A score under `measuring(objective)`, charged with its real costs, which are keyed by place."""

    def charged(stage: StageScore) -> StageScore:
        cost = stage_cost((costs[name], math.nan if v is None else v) for name, v in stage.values.items())
        return StageScore(stage.name, stage.start, stage.end, True, cost, stage.values)

    stages = tuple(charged(stage) if stage.values else stage for stage in measured.stages)
    total = r_ext(stage.cost for stage in stages)
    return Score(
        stages, measured.steps, measured.success, measured.r_self, total, measured.gap, measured.breach
    )
