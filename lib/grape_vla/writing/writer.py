"""Writes an objective from a sentence, or refuses it with the reason."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grape_vla.costs.english import say_condition, say_cost
from grape_vla.models.asking import Asker, Fault
from grape_vla.models.chat import ChatModel, ModelError
from grape_vla.objectives.objective import MAX_ENTRIES, Cost, Limit, Objective, Stage
from grape_vla.scoring import score
from grape_vla.suites.suite import Task
from grape_vla.writing.accounts import Account, Reading, Written
from grape_vla.writing.charges import Charge, charges
from grape_vla.writing.clauses import tidy
from grape_vla.writing.meaning import check_consistent, is_further_wish, verify
from grape_vla.writing.probes import probe
from grape_vla.writing.scene import Scene
from grape_vla.writing.stages import Staging, write_stages
from grape_vla.writing.things import Absent, Things
from grape_vla.writing.thresholds import calibrate
from grape_vla.writing.wishes import REMARK, TASK, Refusal, Wish, read_wishes

_NO_COST = {TASK: "it is the task, and success comes first", REMARK: "it asks for nothing"}


@dataclass
class _Plan:
    scene: Scene
    staging: Staging
    costs: dict[str, list[Cost]] = field(default_factory=dict)
    limits: list[Limit] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)

    def add(self, charge: Charge, cost: Cost, **found: object) -> None:
        nouns, task = self.scene.task.shown_nouns, self.scene.task.name
        reading: dict[str, object] = {**found, "stages": charge.stages, "hard": charge.hard}
        if charge.hard:
            english = f"it must never be that {say_condition(charge.measure, nouns)}"
            reading |= {"expression": charge.measure, "english": english}
            if (limit := Limit(never=charge.measure, tasks=(task,))) not in self.limits:
                self.limits.append(limit)
        else:
            english = say_cost(cost.expression, cost.at_least, cost.at_most, nouns)
            reading |= cost.model_dump(include={"expression", "at_least", "at_most"}) | {"english": english}
            for stage in charge.stages:
                _merge(self.costs.setdefault(stage, []), cost)
        self.readings.append(Reading.model_validate(reading))

    def entries(self, room: int) -> tuple[list[Stage], list[Cost]]:
        """Its stages, and up to `room` costs that they all share, which a user can then edit in one place."""
        own, stages = (self.scene.task.name,), self.staging.stages
        first, *others = charged = [self.costs.get(each.name, []) for each in stages]
        shared = [cost for cost in first if others and all(cost in costs for costs in others)][:room]
        return [
            Stage(
                name=each.name, until=each.until, costs=tuple(c for c in costs if c not in shared), tasks=own
            )
            for each, costs in zip(stages, charged, strict=True)
        ], [cost.model_copy(update={"tasks": own}) for cost in shared]


def _merge(costs: list[Cost], new: Cost) -> None:
    """A wish that is said twice is charged once. Scores tell costs apart by name, or else by expression."""
    alike = [cost for cost in costs if cost.expression == new.expression]
    if not any((cost.at_least, cost.at_most) == (new.at_least, new.at_most) for cost in alike):
        costs.append(new.model_copy(update={"name": f"{new.expression} #{len(alike) + 1}"}) if alike else new)


def _merge_echoes(made: dict[Wish, list[Charge]]) -> None:
    """In "go slowly, under 0.3 m/s", the number says how slowly. The first wish must not set another."""

    def gist(charge: Charge) -> object:
        return charge.measure, charge.wish.word, charge.stages

    numbered = {gist(each[0]): each for wish, each in made.items() if wish.number}
    for wish, own in made.items():
        made[wish] = own if wish.number else numbered.get(gist(own[0]), own)


def _plan(asker: Asker, request: str, wishes: Sequence[Wish], scene: Scene) -> tuple[_Plan, dict[Wish, str]]:
    """Also gives the wishes about things that this task lacks, with the thing."""
    try:
        plan = _Plan(scene, write_stages(asker, scene))
    except Fault as fault:
        raise ModelError(
            f"{asker.model.name} wrote no stages that fit {scene.task.name!r}. {fault}"
        ) from None
    things, made, absent = Things(asker, scene, plan.staging), dict[Wish, list[Charge]](), {}
    for wish in (wish for wish in wishes if wish.function not in _NO_COST):
        try:
            made[wish] = charges(wish, things)
        except Absent as missing:
            absent[wish] = missing.thing
    _merge_echoes(made)
    check_consistent([charge for each in made.values() for charge in each])
    scores = [score(rollout, plan.staging.plan) for rollout in scene.rollouts]
    for number, wish in enumerate(wishes):
        for index, charge in enumerate(made.get(wish, ())):
            calibrated = calibrate(charge, scene, scores)
            probe(charge, calibrated.cost, scene.task.keypoints)
            if index == 0:
                verify(asker, request, charge, calibrated.cost, scene.task.shown_nouns)
            source = "rollouts" if charge.threshold is None else "prompt"
            warning = calibrated.warning if index == 0 else None
            plan.add(
                charge,
                calibrated.cost,
                clause=wish.clause,
                wish=number,
                threshold_from=source,
                typical=calibrated.typical,
                warning=warning,
            )
        if wish.function == TASK and is_further_wish(asker, request, wish.clause, scene.task):
            raise Refusal(
                f"{wish.clause!r} asks for more than the task, {scene.task.instruction!r}, but for nothing "
                "that can be measured from keypoints. Say it more plainly, or leave it out."
            )
        if wish not in made:
            warning = (
                "It may ask for something after all. If so, say that more plainly." if wish.doubted else None
            )
            why = _NO_COST.get(wish.function) or f"this task has no {absent[wish]}"
            plan.readings.append(
                Reading(clause=wish.clause, wish=number, english=f"no cost: {why}", warning=warning)
            )
    return plan, absent


def _wishes(asker: Asker, request: str, task: Task) -> list[Wish]:
    try:
        wishes = read_wishes(asker, request, lambda clause: is_further_wish(asker, request, clause, task))
    except Fault as fault:
        raise Refusal(f"{fault} Say it more plainly, with one wish to a clause, or leave it out.") from None
    if all(wish.function == REMARK for wish in wishes):
        raise Refusal(f"{request!r} asks for nothing that can be measured from keypoints.")
    return wishes


def write_objective(
    name: str,
    prompt: str,
    tasks: Sequence[Task],
    sample: Callable[[str], Scene],
    model: ChatModel,
    cache: Path | None = None,
    note: Callable[[str], None] = lambda text: None,
) -> Written:
    """`sample` rolls the policy out on the task of that name."""
    request, reader = tidy(prompt), Asker(model, cache)
    note("Reading the prompt")
    wishes = _wishes(reader, request, tasks[0])
    plans, accounts, absences = [], {}, []
    for task in tasks:
        note(f"Writing and checking the plan for {task.name}")
        asker = replace(reader, exchanges=list(reader.exchanges))
        plan, absent = _plan(asker, request, wishes, sample(task.name))
        plans.append(plan)
        absences.append(absent)
        accounts[task.name] = Account(readings=plan.readings, exchanges=asker.exchanges)
    for wish, thing in absences[0].items():
        if all(wish in absent for absent in absences):
            have = "; ".join(f"{plan.scene.task.name} has {plan.scene.things}" for plan in plans)
            raise Refusal(f"{wish.clause!r} is about the {thing}, which isn't in the scene: {have}.")
    entries = [plan.entries(MAX_ENTRIES // len(plans)) for plan in plans]
    stages = tuple(stage for own, _ in entries for stage in own)
    costs = tuple(cost for _, shared in entries for cost in shared)
    limits = tuple(limit for plan in plans for limit in plan.limits)
    return Written(
        objective=Objective(
            name=name,
            prompt=prompt.encode(errors="replace").decode(),
            stages=stages,
            costs=costs,
            limits=limits,
        ),
        accounts=accounts,
    )
