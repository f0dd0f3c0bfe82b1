"""A plan: an objective made concrete for one task, with every expression checked and compiled."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from grape_vla.costs import Expression, ExpressionError, Role, compile_expression
from grape_vla.costs.english import say_condition, say_cost
from grape_vla.errors import GrapeError, unknown
from grape_vla.objectives.objective import Cost, Entry, Objective

Keypoints = Mapping[str, Collection[str]]
"""Each task's keypoints, for a whole suite."""


@dataclass(frozen=True)
class PlannedCost:
    cost: Cost
    expression: Expression

    def describe(self) -> dict[str, Any]:
        english = say_cost(self.expression.text, self.cost.at_least, self.cost.at_most, {})
        return self.cost.model_dump(exclude=set(Entry.model_fields)) | {"english": english}


@dataclass(frozen=True)
class PlannedStage:
    name: str
    until: Expression | None
    costs: tuple[PlannedCost, ...]


@dataclass(frozen=True)
class Plan:
    stages: tuple[PlannedStage, ...]
    limits: tuple[Expression, ...]

    def describe(self) -> dict[str, Any]:
        stages = [
            {
                "name": stage.name,
                "until": stage.until.text if stage.until else None,
                "english": say_condition(stage.until.text, {}) if stage.until else None,
                "costs": [planned.describe() for planned in stage.costs],
            }
            for stage in self.stages
        ]
        return {"stages": stages, "limits": [limit.text for limit in self.limits]}


def make_plans(objective: Objective, keypoints: Keypoints, tasks: Iterable[str]) -> dict[str, Plan]:
    """A plan for each of `tasks`."""
    # A stage's cost applies only where the stage does too.
    nested: list[tuple[Entry, ...]] = [(cost, stage) for stage in objective.stages for cost in stage.costs]
    alone = [(entry,) for entry in (*objective.stages, *objective.costs, *objective.limits)]
    every_keypoint = dict.fromkeys(name for names in keypoints.values() for name in names)
    for entry, *within in (*alone, *nested):
        # A misspelt selector would otherwise drop its entry in silence.
        for task in entry.tasks or ():
            if task not in keypoints:
                raise GrapeError(f"In {objective.name!r}: {unknown('task', task, keypoints)}")
        if entry.if_present is not None and entry.if_present not in every_keypoint:
            raise GrapeError(
                f"In {objective.name!r}: {unknown('keypoint', entry.if_present, every_keypoint)}"
            )
        if not any(all(each.applies(*task) for each in (entry, *within)) for task in keypoints.items()):
            raise GrapeError(
                f"In {objective.name!r}: no task fits {entry.model_dump(exclude_defaults=True)}."
            )
    return {task: _plan(objective, task, keypoints[task]) for task in tasks}


def _plan(objective: Objective, task: str, keypoints: Collection[str]) -> Plan:
    where = f"In {objective.name!r}, for the task {task!r}"

    def compiled(text: str, role: Role) -> Expression:
        try:
            return compile_expression(text, keypoints, role)
        except ExpressionError as error:
            hint = (
                "\nKeep an entry to some tasks with `if_present: KEYPOINT` or `tasks: [NAME]`. An objective "
                "with no `stages` takes those of `completion`, which need gripper, object and goal."
            )
            raise GrapeError(
                f"{where}: {error}{hint * error.reason.startswith('Unknown keypoint')}"
            ) from error

    def costs(entries: Iterable[Cost]) -> tuple[PlannedCost, ...]:
        wanted = (cost for cost in entries if cost.applies(task, keypoints))
        return tuple(PlannedCost(cost, compiled(cost.expression, Role.COST)) for cost in wanted)

    stages = [stage for stage in objective.stages if stage.applies(task, keypoints)]
    if not stages:
        raise GrapeError(f"{where}: there are no stages. Write or generate some for that task too.")
    for stage in stages[:-1]:
        if stage.until is None:
            raise GrapeError(f"{where}: the stage {stage.name!r} needs `until`, since another follows it.")
    throughout = costs(objective.costs)
    return Plan(
        tuple(
            PlannedStage(
                stage.name,
                None if stage.until is None else compiled(stage.until, Role.CONDITION),
                costs(stage.costs) + throughout,
            )
            for stage in stages
        ),
        tuple(
            compiled(each.never, Role.CONDITION) for each in objective.limits if each.applies(task, keypoints)
        ),
    )
